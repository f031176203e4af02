using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>Finds the workspace's host on this machine, and starts one whenever there is none.</summary>
    sealed class LocalHost : IHost
    {
        const double PollSeconds = 0.25, MaxWaitSeconds = 30;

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
                        throw new PieException("HOST_UNAVAILABLE", $"The workspace {workspace} is gone. Put it back.");
                    if (!connection.IsConnected)
                        await HostProcess.RunAsync(
                            command, arguments, workspace, state, real => workspace = real, left);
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
    }
}
