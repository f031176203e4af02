using System;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>What all of a Runner's conversations share.</summary>
    sealed class Crew
    {
        public const string Owner = "owner";
        const double LeavingSeconds = 2;

        Action<PieException> failed;
        Action<string> log;
        bool closing;

        /// <param name="stamp">Whose sessions they are. Null if the token is a player's, and so says it.</param>
        public Crew(IHost host, Json stamp)
        {
            (Host, Stamp) = (host, stamp);
            Pump = new Pump(error => log($"A tool or a handler failed. {error}"));
            var hello = new Json { ["name"] = Toolbox.RunnerPrefix + Guid.NewGuid().ToString("N").Substring(0, 8) };
            if (IsOwner) (hello["guest"], hello["facts"]) = (true, new Json { ["runtimeActive"] = true });
            Line = new Line(Backstage, host.Locate, hello, Report);
            Toolbox = new Toolbox(Line, Report);
            Setup = new Setup(Line, Toolbox, Report);
        }

        public IHost Host { get; }
        public Json Stamp { get; }
        public Pump Pump { get; }
        public Backstage Backstage { get; } = new Backstage();
        public Line Line { get; }
        public Toolbox Toolbox { get; }
        public Setup Setup { get; }
        public bool IsOwner => Stamp != null;
        public bool IsPaused { get; private set; }

        /// <summary>Both are called on the game's thread.</summary>
        public void Start(Action<PieException> onFailure, Action<string> onLog)
        {
            (failed, log) = (onFailure, onLog);
            Backstage.Start(RunAsync, Report);
        }

        public void SetPaused(bool paused)
        {
            IsPaused = paused;
            Backstage.Announce();
        }

        public void Close()
        {
            closing = true;
            Backstage.Announce();
        }

        void Report(PieException error) => Pump.Post(() => failed(error));

        async Task RunAsync()
        {
            using var left = new CancellationTokenSource();
            var keeping = Backstage.Reporting(() => Host.KeepAsync(Backstage, Line, left.Token), Report);
            Line.Start(Setup.RunAsync);
            if (IsOwner) Backstage.Spawn(() => Line.Attempt(LogNoticesAsync), Report);
            await Backstage.Until(() => closing);
            // In a host that stays, our turns would go on spending.
            await Backstage.Within(LeavingSeconds, () => !Line.IsConnected || Toolbox.Seats.Count == 0);
            left.Cancel();
            Line.Dispose();
            await keeping;
        }

        // A player is told only the kind of a failure. The game's author finds its cause here.
        async Task<Json> LogNoticesAsync(CancellationToken kernel)
        {
            var read = await Line.AskAsync("events_read", new Json(), kernel);
            var wanted = new Json { ["waitSeconds"] = 600, ["types"] = Json.Array((Json)"notice") };
            while (true)
            {
                wanted["cursor"] = read["cursor"];
                read = await Line.AskAsync("events_read", wanted, kernel);
                foreach (var notice in read["events"].Items)
                {
                    if ((string)notice["data"]["message"] is { } message) Pump.Post(() => log(message));
                }
            }
        }
    }
}
