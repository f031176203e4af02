using System;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.IO;
using System.Linq;

namespace PieHost
{
    /// <summary>A host's WebSocket address and token.</summary>
    sealed class Address
    {
        public Uri Socket;
        public string Token;

        /// <summary>Where the project's folder is now, for a host on this machine.</summary>
        public string Project;
    }

    /// <summary>Finds running hosts by the entries that they leave in ~/.pie/instances.</summary>
    static class Discovery
    {
        const int Version = 1;

        static readonly StringComparison PathComparison =
            Path.DirectorySeparatorChar == '\\' ? StringComparison.OrdinalIgnoreCase : StringComparison.Ordinal;

        static readonly ConcurrentDictionary<(string, string), string> LastFound = new();

        public static string Home => Environment.GetEnvironmentVariable("PIE_HOME") is { Length: > 0 } home
            ? home
            : Path.Combine(Environment.GetFolderPath(Environment.SpecialFolder.UserProfile), ".pie");

        /// <summary>
        /// The host of this folder, or of the nearest one that contains it, unless a project lies between.
        /// </summary>
        public static Address Find(string project)
        {
            var folder = AsFolder(project);
            var outermost = ProjectAround(folder) ?? "";
            bool Serves(string host) =>
                host.StartsWith(outermost, PathComparison) && folder.StartsWith(host, PathComparison);
            return Innermost(project, Home, Serves) ?? throw new PieException(
                "HOST_NOT_FOUND", $"No host is running for {project}. Start one there with `piehost up`.");
        }

        /// <summary>The host of just this folder, among those of a state folder, or null.</summary>
        public static Address FindExactly(string project, string home) =>
            Innermost(project, home, host => host.Equals(AsFolder(project), PathComparison));

        /// <param name="serves">Whether the host of a folder will do.</param>
        static Address Innermost(string project, string home, Func<string, bool> serves)
        {
            var folder = Path.Combine(home, "instances");
            if (!Directory.Exists(folder)) return null;
            var entries = Directory.GetFiles(folder, "*.json").Select(Read).Where(each => each != null).ToList();
            var entry = entries.Where(each => serves(AsFolder((string)each["projectPath"])))
                .OrderByDescending(each => ((string)each["projectPath"]).Length).FirstOrDefault();
            // A host keeps its id when its project's folder is renamed.
            if (entry == null && !Directory.Exists(project) && LastFound.TryGetValue((project, home), out var id))
                entry = entries.Find(each => (string)each["instanceId"] == id);
            if (entry == null) return null;
            var path = (string)entry["projectPath"];
            LastFound[(project, home)] = LastFound[(path, home)] = (string)entry["instanceId"];
            if ((long)entry["version"] > Version)
                throw new PieException("UNSUPPORTED_VERSION", "The host is newer than this package. Update it.");
            var socket = new Uri($"ws://127.0.0.1:{entry["port"]}/ws");
            return new Address { Socket = socket, Token = (string)entry["token"], Project = path };
        }

        static string ProjectAround(string folder)
        {
            for (var each = new DirectoryInfo(folder); each != null; each = each.Parent)
            {
                var path = AsFolder(each.FullName);
                if (File.Exists(path + "pie.toml") || Directory.Exists(path + "pie/scenes")) return path;
            }
            return null;
        }

        static string AsFolder(string path) =>
            Path.GetFullPath(path).TrimEnd(Path.DirectorySeparatorChar) + Path.DirectorySeparatorChar;

        // A dead host's port may be another program's by now, which must not be sent the token.
        static Json Read(string path)
        {
            try
            {
                var entry = Json.Parse(File.ReadAllText(path));
                var alive = IsRunning((int)entry["pid"]) || IsRunning((int)entry["keeperPid"]);
                return alive && (string)entry["projectPath"] != null ? entry : null;
            }
            catch (Exception error)
                when (error is IOException or UnauthorizedAccessException or FormatException or InvalidCastException)
            {
                return null;
            }
        }

        static bool IsRunning(int pid)
        {
            try
            {
                Process.GetProcessById(pid).Dispose();
                return true;
            }
            catch (ArgumentException)
            {
                return false;
            }
            catch (NotSupportedException) // IL2CPP cannot tell.
            {
                return true;
            }
        }
    }
}
