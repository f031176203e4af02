using System;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>Reads one session's timeline, and passes its changes on to the game.</summary>
    sealed class TimelineFollower
    {
        const int WaitSeconds = 600;
        static readonly TimeSpan AfterFailure = TimeSpan.FromSeconds(1);
        static readonly TimeSpan Pace = TimeSpan.FromMilliseconds(8); // So that the kernel merges deltas.

        readonly object gate = new object();
        readonly Pump pump;
        readonly Conversation conversation;
        readonly int binding;
        (string itemId, StringBuilder text) pendingDelta; // A delta that the game has yet to take.

        public TimelineFollower(Pump pump, Conversation conversation, int binding) =>
            (this.pump, this.conversation, this.binding) = (pump, conversation, binding);

        /// <param name="read">It calls <c>timeline_read</c> with these arguments.</param>
        public async Task FollowAsync(
            Json first, Func<Json, CancellationToken, Task<Json>> read, Action<PieException> report,
            CancellationToken stop)
        {
            Forward(first);
            var (cursor, told) = (first["cursor"], "");
            while (true)
            {
                try
                {
                    var changes = await read(new Json { ["cursor"] = cursor, ["waitSeconds"] = WaitSeconds }, stop);
                    stop.ThrowIfCancellationRequested();
                    (cursor, told) = (changes["cursor"], "");
                    Forward(changes);
                    await Task.Delay(Pace, stop);
                }
                catch (PieException error)
                {
                    if (error.Message != told) report(error);
                    told = error.Message;
                    await Task.Delay(AfterFailure, stop);
                }
            }
        }

        void Forward(Json changes)
        {
            foreach (var change in changes["changes"].Items)
            {
                var type = (string)change["type"];
                if (type == "delta") MergeDelta((string)change[type]["itemId"], (string)change[type]["text"]);
                else Tell(Read(type, change[type]));
            }
        }

        static object Read(string type, Json wire) => type switch
        {
            "snapshot" => new TimelineSnapshot(wire),
            "item" => new TimelineItem(wire),
            "title" => (string)wire,
            "status" => new TimelineStatus(wire),
            "attention" => new TimelineAttention(wire),
            "turn" => new Turn(wire),
            _ => (object)null,
        };

        void Tell(object change)
        {
            lock (gate) pendingDelta = default;
            pump.Post(() => conversation.Changed(binding, change));
        }

        void MergeDelta(string itemId, string more)
        {
            lock (gate)
            {
                if (pendingDelta.itemId != itemId)
                {
                    var text = new StringBuilder();
                    pendingDelta = (itemId, text);
                    pump.Post(() => conversation.AppendDelta(binding, itemId, Take(text)));
                }
                pendingDelta.text.Append(more);
            }
        }

        string Take(StringBuilder text)
        {
            lock (gate)
            {
                if (pendingDelta.text == text) pendingDelta = default;
                return text.ToString();
            }
        }
    }
}
