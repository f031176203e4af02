using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>
    /// An engine's claim on one world of a project's host. Use it on the main thread: make it, say what it offers,
    /// start it, update it every frame, and dispose of it before scripts reload.
    /// </summary>
    sealed class Attachment : IDisposable
    {
        public const string Authored = "authored", Play = "play";

        readonly IEngine engine;
        readonly string world;
        readonly Link link;
        readonly Journal journal;
        readonly SceneProvider scene;
        readonly ProjectTools tools;
        readonly UndoHandler undo;
        readonly Dictionary<string, Action<IncomingCall>> rpcs = new Dictionary<string, Action<IncomingCall>>();
        readonly List<Json> capabilities = new List<Json>();
        readonly List<string> problems = new List<string>();
        readonly CancellationTokenSource stopping = new CancellationTokenSource();

        /// <param name="onError">It is given faults in the project's tools, for the engine's console.</param>
        public Attachment(IEngine engine, string world, string project, string journalPath, Action<Exception> onError)
        {
            this.engine = engine;
            this.world = world;
            Pump = new Pump(onError);
            journal = new Journal(journalPath);
            var once = new AtMostOnce(journal);
            scene = new SceneProvider(engine, world, once);
            tools = new ProjectTools(engine, journal, once);
            undo = new UndoHandler(engine, journal, once, tools);
            link = new Link(
                () => Discovery.Find(project),
                new Json { ["name"] = world == Authored ? "unity" : "unity_game", ["guest"] = true });
            link.Called += Route;
            link.Refused += why => Pump.Post(() => Refused?.Invoke(why));
            if (world == Play) link.Attached += () => InBackground(EnterPlayAsync);
        }

        /// <summary>
        /// On the main thread: why it is not attached. It goes on trying, except after CLAIM_RELEASED.
        /// </summary>
        public event Action<PieException> Refused;

        public Pump Pump { get; }

        /// <summary>The project's tool and action classes.</summary>
        public void OfferClasses()
        {
            var lease = new ActionLease(link);
            problems.AddRange(tools.Discover().Concat(lease.Discover()));
            capabilities.AddRange(tools.Capabilities);
            InBackground(() => lease.KeepAsync(world == Play ? Play : null, stopping.Token));
        }

        /// <summary>It is read off the main thread, since a log is most wanted when that is stuck.</summary>
        public void OfferLog(string source, string path) => Offer("engine_log_read", 30, call =>
            Task.Run(() => Pump.Answer(call, _ => Task.FromResult(LogFile.Read(source, path, call.Arguments)))));

        /// <param name="refresh">If it reloads scripts, the host calls it again afterwards.</param>
        public void OfferRefresh(Func<CancellationToken, Task<Json>> refresh) =>
            Offer("engine_refresh", 600, call => Pump.Serve(call, _ => refresh(call.Cancellation)));

        public void Start()
        {
            var facts = new Json { ["playModeActive"] = world == Play, ["runtimeActive"] = world == Play };
            link.UpdateHello(new Json
            {
                ["capabilities"] = Json.Array(capabilities), ["problems"] = Json.Array(problems), ["facts"] = facts,
            });
            Reclaim();
            link.Start();
        }

        /// <summary>Call it when the engine's level or epoch has changed.</summary>
        public void Reclaim()
        {
            if (journal.Forget(record => record.Has("epoch") && (string)record["epoch"] != engine.Epoch))
                scene.EmptyTrash();
            link.UpdateHello(new Json { ["claim"] = scene.Claim });
        }

        public void Update()
        {
            Pump.Run(budget: TimeSpan.FromMilliseconds(8));
            scene.Clock.Tick();
        }

        /// <summary>Gives the world back to the host, and closes.</summary>
        public void Detach()
        {
            var ended = new PieException("WORLD_ENDED", $"{engine.Name} no longer has the world \"{world}\".");
            foreach (var call in link.Serving.Where(each => scene.Handlers.ContainsKey(each.Target))) call.Fail(ended);
            if (world == Play) link.Publish("world_ended", scene.Clock.Info);
            link.UpdateHello(new Json { ["claim"] = null, ["capabilities"] = null, ["facts"] = null });
            Dispose();
        }

        /// <summary>Closes, and keeps the claim. Calls wait for the next attachment.</summary>
        public void Dispose()
        {
            link.Dispose();
            stopping.Cancel();
        }

        void Offer(string name, double timeout, Action<IncomingCall> serve)
        {
            rpcs[name] = serve;
            capabilities.Add(new Json
            {
                ["name"] = name, ["kind"] = "rpc", ["readOnly"] = true, ["timeoutSeconds"] = timeout,
                ["inputSchema"] = new Json { ["type"] = "object", ["additionalProperties"] = true },
            });
        }

        void Route(IncomingCall call)
        {
            if (call.Step is "diff" or "undo") Pump.Serve(call, undo.ServeAsync);
            else if (rpcs.TryGetValue(call.Target, out var serve)) serve(call);
            else if (!scene.Handlers.TryGetValue(call.Target, out var handler)) Pump.Serve(call, tools.ServeAsync);
            // To a participant an error is the end of its world, so it waits out a long frame or a pause.
            else Pump.Serve(call, handler, patient: call.Target is "frame_next" or "frame_wake");
        }

        /// <summary>The host's mods and trees start in a game when they are told of it.</summary>
        async Task EnterPlayAsync()
        {
            link.Publish("world_started", scene.Clock.Info);
            var names = (await link.CallAsync("manifest"))["capabilities"].Items.Select(each => (string)each["name"]);
            foreach (var name in names.Where(each => each.EndsWith("_enter_world", StringComparison.Ordinal)))
                await link.CallAsync(
                    name, null, new Json { ["stamp"] = new Json { ["world"] = Play } }, stopping.Token);
        }

        void InBackground(Func<Task> work) => Pump.Post(async () =>
        {
            try
            {
                await work();
            }
            catch (Exception) when (stopping.IsCancellationRequested)
            {
                // Any other is thrown on the pump, which reports it.
            }
        });
    }
}
