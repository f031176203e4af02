using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>Finds the workspace's host on this machine, and starts one whenever there is none.</summary>
    sealed class LocalHost : IHost
    {
        const double PollSeconds = 0.25, MaxWaitSeconds = 30;
        const int MaxStderrTail = 4000;
        static readonly TimeSpan StopLimit = TimeSpan.FromSeconds(30);

        // A dead host's pid may be another program's by now. If the host is only slow, ours does not start.
        const int MaxPollsOfASilentHost = 40;

        readonly string state, command, arguments;
        volatile string workspace;
        volatile bool hadHost;

        public LocalHost(string workspace, string state, IEnumerable<string> workers, string command)
        {
            this.workspace = Path.GetFullPath(workspace);
            this.state = Path.GetFullPath(state ?? Discovery.Home);
            this.command = command;
            var names = workers?.ToArray();
            if (names?.FirstOrDefault(name => !Regex.IsMatch(name, @"\A\w+\z")) is { } wrong)
                throw new ArgumentException($"\"{wrong}\" is not a worker's name, as \"llm\" is.", nameof(workers));
            arguments = names == null ? "up --child" : $"up --child --workers={string.Join(",", names)}";
        }

        public Address Locate()
        {
            var address = Discovery.FindExactly(workspace, state)
                ?? throw new PieException("HOST_NOT_FOUND", $"No host is running for {workspace}.");
            (workspace, hadHost) = (address.Project, true); // It may have been renamed.
            return address;
        }

        public async Task KeepAsync(BackgroundThread background, HostConnection connection, CancellationToken left)
        {
            for (var failures = 0; ;)
            {
                await background.Until(() => !connection.IsConnected, left);
                try
                {
                    for (var polls = 0; polls < MaxPollsOfASilentHost && !connection.IsConnected; polls++)
                    {
                        if (Discovery.FindExactly(workspace, state) == null) break;
                        await background.Within(PollSeconds, () => connection.IsConnected, left);
                    }
                    left.ThrowIfCancellationRequested();
                    // To make it again would start an empty project in the place of the game's.
                    if (!connection.IsConnected && hadHost && !Directory.Exists(workspace))
                        throw Unavailable($"The workspace {workspace} is gone. Put it back.");
                    if (!connection.IsConnected) await RunChildAsync(left);
                    failures = 0;
                }
                catch (Exception error) when (!left.IsCancellationRequested)
                {
                    connection.ReportOnce(PieException.From(error));
                    failures++;
                }
                var seconds = Math.Min(PollSeconds * Math.Pow(2, failures), MaxWaitSeconds);
                await Task.Delay(TimeSpan.FromSeconds(seconds), left);
            }
        }

        /// <summary>
        /// One run of <c>piehost up --child</c>, which stops when its stdin closes, as at any end of the game.
        /// Returns when it has stopped, and throws if it failed.
        /// </summary>
        async Task RunChildAsync(CancellationToken stop)
        {
            using var process = StartChild();
            var stderrTail = "";
            process.OutputDataReceived += (_, line) =>
            {
                // It prints the real path, and .NET Standard cannot resolve links. Its other lines are for people.
                if (Json.TryParse(line.Data ?? "") is { Kind: JsonKind.Object } entry && entry.Has("projectPath"))
                    workspace = (string)entry["projectPath"];
            };
            process.ErrorDataReceived += (_, line) =>
            {
                var words = $"{stderrTail}{line.Data}\n";
                stderrTail = words.Substring(Math.Max(0, words.Length - MaxStderrTail));
            };
            process.BeginOutputReadLine();
            process.BeginErrorReadLine();
            var exit = Task.Factory.StartNew(process.WaitForExit, TaskCreationOptions.LongRunning);
            using var stopping = CancellationTokenSource.CreateLinkedTokenSource(stop);
            await Task.WhenAny(exit, Task.Delay(Timeout.Infinite, stopping.Token));
            stopping.Cancel();
            process.StandardInput.Dispose();
            if (await Task.WhenAny(exit, Task.Delay(StopLimit)) != exit) process.Kill();
            stop.ThrowIfCancellationRequested();
            if (process.ExitCode == 0) return;
            var told = Regex.Match(stderrTail, "^([A-Z_]{4,}): (.+)", RegexOptions.Multiline | RegexOptions.Singleline);
            throw told.Success
                ? new PieException(told.Groups[1].Value, told.Groups[2].Value.Trim())
                : Unavailable($"{command} ended with status {process.ExitCode}. {stderrTail}".Trim());
        }

        Process StartChild()
        {
            var start = new ProcessStartInfo(command, arguments)
            {
                WorkingDirectory = workspace, // As an argument it would need quoting, which differs by runtime.
                Environment = { ["PIE_HOME"] = state, ["PYTHONIOENCODING"] = "utf-8" },
                UseShellExecute = false,
                CreateNoWindow = true,
                RedirectStandardInput = true,
                RedirectStandardOutput = true,
                RedirectStandardError = true,
                StandardErrorEncoding = Encoding.UTF8,
            };
            try
            {
                Directory.CreateDirectory(workspace);
                return Process.Start(start);
            }
            catch (Exception error) when (error is IOException or UnauthorizedAccessException)
            {
                throw Unavailable($"The workspace {workspace} cannot be made. {error.Message}");
            }
            catch (Exception error) when (error is Win32Exception or NotSupportedException or InvalidOperationException)
            {
                throw Unavailable(
                    $"\"{command}\" cannot be started. Give the Runner the path of piehost, or a remote host. "
                    + error.Message);
            }
        }

        static PieException Unavailable(string why) => new PieException("HOST_UNAVAILABLE", why);
    }
}
