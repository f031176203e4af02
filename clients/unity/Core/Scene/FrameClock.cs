using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>A live clock for scripts, mods and trees, at 60 frames to a second of the engine's time.</summary>
    sealed class FrameClock
    {
        const int FramesASecond = 60;

        readonly IEngine engine;
        readonly string world;
        readonly Dictionary<string, Participant> participants = new Dictionary<string, Participant>();

        public FrameClock(IEngine engine, string world)
        {
            this.engine = engine;
            this.world = world;
        }

        long Frame => (long)(engine.Seconds * FramesASecond);

        public Json Info => new Json
        {
            ["world"] = world, ["level"] = engine.Level, ["frame"] = Frame, ["time"] = (double)Frame / FramesASecond,
            ["stepped"] = false,
        };

        public async Task<Json> JoinAsync(IncomingCall call)
        {
            var name = (string)call.Arguments["participant"];
            var joined = participants[name] = new Participant { Poses = new Poses(engine), Last = Frame };
            call.Report(new Json { ["data"] = Info });
            await Task.WhenAny(Task.Delay(Timeout.Infinite, call.Cancellation));
            if (participants.TryGetValue(name, out var present) && present == joined) participants.Remove(name);
            joined.Waiting?.TrySetException(NotJoined(name));
            throw new OperationCanceledException();
        }

        public async Task<Json> NextAsync(IncomingCall call)
        {
            var (who, args) = (Joined(call), call.Arguments);
            if (world == Attachment.Authored && args["watch"].Items.Count > 0)
                throw PieException.Invalid("Poses can be watched only in a running game.");
            who.Poses.Watch(args["watch"].Items);
            who.Poses.Set((string)args["poses"]);
            who.Waiting?.TrySetCanceled();
            if (who.LastSent != null && !args["seen"].IsNull && (long)args["seen"] < who.Last) return who.LastSent;
            who.Due = args["due"].IsNull ? long.MaxValue : (long)args["due"];
            var waiting = who.Waiting = new TaskCompletionSource<Json>();
            using (call.Cancellation.Register(() => waiting.TrySetCanceled()))
                return await waiting.Task.ConfigureAwait(false);
        }

        public Json Wake(IncomingCall call)
        {
            var who = Joined(call);
            who.WokenFor = Math.Min(who.WokenFor, Frame + 1);
            return Json.Null;
        }

        /// <summary>Gives the present frame to each participant that is due. It waits for none of them.</summary>
        public void Tick()
        {
            if (participants.Count == 0) return;
            var frame = Frame;
            foreach (var who in participants.Values.Where(each => each.IsDue(frame)).ToList())
            {
                (who.Last, who.WokenFor) = (frame, long.MaxValue);
                who.LastSent = new Json
                {
                    ["frame"] = frame, ["stepped"] = false, ["events"] = Json.Array(), ["poses"] = who.Poses.Changed(),
                };
                who.Waiting.TrySetResult(who.LastSent);
            }
        }

        Participant Joined(IncomingCall call)
        {
            var name = (string)call.Arguments["participant"];
            return participants.TryGetValue(name, out var who) ? who : throw NotJoined(name);
        }

        PieException NotJoined(string name) =>
            new PieException("WORLD_ENDED", $"\"{name}\" is not in the world \"{world}\". Call frame_join first.");

        sealed class Participant
        {
            public Poses Poses;
            public long Last, Due, WokenFor = long.MaxValue;
            public Json LastSent;
            public TaskCompletionSource<Json> Waiting;

            public bool IsDue(long frame) =>
                Waiting is { Task: { IsCompleted: false } } && frame > Last && frame >= Math.Min(Due, WokenFor);
        }
    }
}
