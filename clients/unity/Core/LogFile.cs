using System;
using System.IO;
using System.Linq;

namespace PieHost
{
    /// <summary>
    /// The engine's log, read from its file, which has compile errors too and outlasts a reload of scripts.
    /// </summary>
    static class LogFile
    {
        const int MaxBytes = 8 << 20;

        /// <summary>The answer to <c>engine_log_read</c>.</summary>
        public static Json Read(string source, string path, Json args)
        {
            var asked = (string)args["source"] ?? "active";
            if (asked != "active" && asked != source)
                return new Json
                {
                    ["found"] = false, ["content"] = $"There is no log \"{asked}\". The engine's is \"{source}\".",
                };
            if (!File.Exists(path))
                return new Json { ["found"] = false, ["content"] = "The engine keeps no log file." };
            using var file = new FileStream(
                path, FileMode.Open, FileAccess.Read, FileShare.ReadWrite | FileShare.Delete);
            var cut = file.Length > MaxBytes;
            if (cut) file.Seek(-MaxBytes, SeekOrigin.End);
            using var reader = new StreamReader(file);
            var wanted = (string)args["contains"] ?? "";
            var lines = reader.ReadToEnd().TrimEnd().Split('\n').Skip(cut ? 1 : 0)
                .Where(line => line.IndexOf(wanted, StringComparison.OrdinalIgnoreCase) >= 0).ToList();
            var earlier = Math.Max(0, lines.Count - (int)args["tailLines"].Or(200));
            return new Json
            {
                ["content"] = string.Join("\n", lines.Skip(earlier).Select(line => line.TrimEnd('\r'))),
                ["resolvedSource"] = source,
                ["path"] = path,
                ["truncated"] = cut || earlier > 0,
            };
        }
    }
}
