using System;
using System.ComponentModel;
using System.Diagnostics;
using System.IO;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>
    /// One run of <c>piehost up --child</c>. It stops when its stdin closes, which any end of the game does.
    /// </summary>
    static class HostProcess
    {
        const int MaxStderrTail = 4000;
        static readonly TimeSpan StopLimit = TimeSpan.FromSeconds(30);

        /// <summary>Returns when the host has stopped, and throws if it failed.</summary>
        /// <param name="onPath">It is given the workspace's real path. .NET Standard cannot resolve links.</param>
        public static async Task RunAsync(
            string command, string arguments, string workspace, string state, Action<string> onPath,
            CancellationToken stop)
        {
            using var process = Start(command, arguments, workspace, state);
            var stderrTail = "";
            process.OutputDataReceived += (_, line) =>
            {
                if (PathIn(line.Data) is { } path) onPath(path);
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

        static Process Start(string command, string arguments, string workspace, string state)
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

        static string PathIn(string line)
        {
            try
            {
                return (string)Json.Parse(line ?? "")["projectPath"];
            }
            catch (Exception error) when (error is FormatException or InvalidCastException) // The rest is for people.
            {
                return null;
            }
        }
    }
}
