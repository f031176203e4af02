using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>What all of a Runner's conversations share, and what each new kernel is told of it.</summary>
    sealed class RunnerState
    {
        public const string Owner = "owner";
        const double CloseSeconds = 5;

        readonly Queue<Json> skills = new Queue<Json>();
        Action<PieException> failed;
        Action<string> log;
        bool closing;
        (CancellationToken kernel, Json cursor) eventsFrom;
        (CancellationToken toldTo, Json values) config;

        /// <param name="stamp">Whose sessions they are. Null if the token is a player's, and so says it.</param>
        public RunnerState(IHost host, Json stamp)
        {
            (Host, Stamp) = (host, stamp);
            Pump = new Pump(error => log($"A tool or a handler failed. {error}"));
            var hello = new Json { ["name"] = "game_" + Guid.NewGuid().ToString("N").Substring(0, 8) };
            if (IsOwner) (hello["guest"], hello["facts"]) = (true, new Json { ["runtimeActive"] = true });
            Connection = new HostConnection(Background, host.Locate, hello, Report);
            Tools = new ToolRegistry(Connection, Report);
        }

        public IHost Host { get; }
        public Json Stamp { get; }
        public Pump Pump { get; }
        public BackgroundThread Background { get; } = new BackgroundThread();
        public HostConnection Connection { get; }
        public ToolRegistry Tools { get; }
        public bool IsOwner => Stamp != null;
        public bool IsPaused { get; private set; }

        /// <summary>The recordings that are open, each with whom to tell if it times out.</summary>
        public Dictionary<string, Action<PieException>> Recordings { get; } =
            new Dictionary<string, Action<PieException>>();

        /// <summary>Recordings that have been ended here, which the host may not know yet.</summary>
        public HashSet<string> Ending { get; } = new HashSet<string>();

        /// <summary>Both are called on the game's thread.</summary>
        public void Start(Action<PieException> onFailure, Action<string> onLog)
        {
            (failed, log) = (onFailure, onLog);
            Background.Start(RunAsync, Report);
        }

        public void Configure(Json values)
        {
            config = (default, values);
            Connection.SetUpAgain();
        }

        public void Install(Json skill)
        {
            skills.Enqueue(skill);
            Connection.SetUpAgain();
        }

        public void SetPaused(bool paused)
        {
            IsPaused = paused;
            Background.NotifyAll();
        }

        public void Close()
        {
            closing = true;
            Background.NotifyAll();
        }

        void Report(PieException error) => Pump.Post(() => failed(error));

        async Task RunAsync()
        {
            using var left = new CancellationTokenSource();
            var keeping = BackgroundThread.Reporting(() => Host.KeepAsync(Background, Connection, left.Token), Report);
            Connection.Start(SetUpAsync);
            BackgroundThread.Spawn(() => Connection.Attempt(FollowEventsAsync), Report);
            await Background.Until(() => closing);
            // In a host that stays, our turns would go on spending.
            await Background.Within(CloseSeconds, () => !Connection.IsConnected || Tools.Drivers.Count == 0);
            left.Cancel();
            Connection.Dispose();
            await keeping;
        }

        // The cursor comes first, since setting up may itself cause a notice.
        async Task SetUpAsync(CancellationToken kernel)
        {
            if (eventsFrom.kernel != kernel)
                eventsFrom = (kernel, (await Connection.CallAsync("events_read", new Json(), kernel))["cursor"]);
            if (config.values != null && config.toldTo != kernel)
            {
                config.toldTo = kernel;
                await TellAsync("set_config", config.values, kernel);
            }
            for (; skills.Count > 0; skills.Dequeue()) await TellAsync("skills_install", skills.Peek(), kernel);
            await Tools.OfferAsync(kernel);
        }

        async Task TellAsync(string name, Json arguments, CancellationToken kernel)
        {
            try
            {
                await Connection.CallAsync(name, arguments, kernel);
            }
            catch (PieException error)
            {
                Report(error);
            }
        }

        async Task<Json> FollowEventsAsync(CancellationToken kernel)
        {
            var types = Json.Array((Json)"notice", (Json)"recording_timed_out");
            var wanted = new Json { ["cursor"] = eventsFrom.cursor, ["waitSeconds"] = 600, ["types"] = types };
            while (true)
            {
                var read = await Connection.CallAsync("events_read", wanted, kernel);
                wanted["cursor"] = read["cursor"];
                foreach (var each in read["events"].Items) Take((string)each["type"], each["data"]);
            }
        }

        // A player is told only the kind of a failure. The game's author finds its cause in the log.
        void Take(string type, Json data)
        {
            var (message, recording) = ((string)data["message"], (string)data["recordingId"] ?? "");
            if (type == "notice")
                Pump.Post(() => log(message));
            else if (Recordings.TryGetValue(recording, out var report) && Recordings.Remove(recording))
                report(new PieException((string)data["code"], message));
        }
    }
}
