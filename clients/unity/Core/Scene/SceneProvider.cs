using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>The scene worker's capabilities, served from an engine.</summary>
    sealed class SceneProvider
    {
        readonly IEngine engine;
        readonly string world;
        readonly AtMostOnce once;

        public SceneProvider(IEngine engine, string world, AtMostOnce once)
        {
            this.engine = engine;
            this.world = world;
            this.once = once;
            Clock = new FrameClock(engine, world);
            var (viewers, runtime) = (new Viewers(engine), new RuntimeTree(engine, Clock));
            Task<Json> Now(Json result) => Task.FromResult(InWorld(result));
            Handlers = new Dictionary<string, Func<IncomingCall, Task<Json>>>
            {
                ["scene_query"] = call => Now(Queries.Query(new Hierarchy(engine), call.Arguments)),
                ["scene_object_inspect"] = call => Now(Queries.Inspect(new Hierarchy(engine), call.Arguments)),
                ["scene_object_edit"] = call => once.RunAsync(call, () => Task.FromResult(Edit(call))),
                ["scene_screenshot"] = async call =>
                    InWorld(await once.RunAsync(call, () => Screenshots.TakeAsync(new Hierarchy(engine), call))),
                ["scene_watch"] = async call => InWorld(await viewers.WatchAsync(call)),
                ["scene_runtime"] = call => Now(new Json { ["value"] = runtime.Use(call.Arguments) }),
                ["world_info"] = _ => Now(Clock.Info.With(new Json { ["summary"] = $"{engine.Name} has this world." })),
                ["frame_join"] = Clock.JoinAsync,
                ["frame_next"] = Clock.NextAsync,
                ["frame_wake"] = call => Task.FromResult(Clock.Wake(call)),
            };
        }

        public FrameClock Clock { get; }
        public IReadOnlyDictionary<string, Func<IncomingCall, Task<Json>>> Handlers { get; }

        public Json Claim => new Json
        {
            ["world"] = world,
            ["title"] = MessageText.Clip($"{engine.Name} ({engine.Level})", 190),
            ["provides"] = Json.Array(Handlers.Keys),
            ["lacks"] = Json.Array(
                "components.text", "components.button", "components.bar", "components.image",
                "components.animator", "components.morph", "components.environment", "components.particles",
                "prefabs", "frames.events", "ids that outlast closing the scene"),
            ["risks"] = new Json { ["scene_runtime"] = "high" },
            ["epoch"] = engine.Epoch,
            ["savedAt"] = engine.SavedAt,
            // A large project's scripts take long to reload. A game that is gone should not be waited for as long.
            ["patienceSeconds"] = world == Attachment.Authored ? 120 : 20,
        };

        public void EmptyTrash() => engine.Trash.Children.ToList().ForEach(engine.Destroy);

        Json Edit(IncomingCall call)
        {
            var undoable = world == Attachment.Authored;
            void Commit(Json result, Json changes) => once.Note(call, new Json
            {
                ["epoch"] = engine.Epoch,
                ["outcome"] = new Json { ["result"] = InWorld(result) },
                ["changes"] = undoable ? changes : null,
            });
            try
            {
                return InWorld(Edits.Apply(new Hierarchy(engine), call.Arguments, Commit));
            }
            finally
            {
                if (!undoable) EmptyTrash();
            }
        }

        Json InWorld(Json result) => result.With(new Json { ["world"] = world });
    }
}
