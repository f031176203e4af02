using System;
using System.Collections.Generic;

namespace PieHost
{
    // What the game knows as of its last poll, and the events that tell it.
    public partial class Conversation
    {
        const int MaxItems = 500;

        readonly List<string> unfinished = new List<string>();
        readonly HashSet<string> aborted = new HashSet<string>();
        List<TimelineItem> items = new List<TimelineItem>();
        int binding; // It counts requests for a session, so that news of an earlier one can be dropped.
        string requestId;

        /// <summary>What is new in a reply's text. All that arrived since the last poll comes as one.</summary>
        public event Action<string> OnAssistantDelta;

        /// <summary>A whole reply, cut as an item's text is.</summary>
        public event Action<string> OnAssistantMessage;

        /// <summary>A tool call began. A tool of the game's may run before this.</summary>
        public event Action<TimelineItem> OnToolStart;

        /// <summary>A tool call ended, however it did.</summary>
        public event Action<TimelineItem> OnToolEnd;

        /// <summary>An item of any kind began or ended.</summary>
        public event Action<TimelineItem> OnTimelineItemChanged;

        /// <summary>A session's whole timeline, which replaces what was shown.</summary>
        public event Action<TimelineSnapshot> OnSessionChanged;

        /// <summary>The agent is doing something else now.</summary>
        public event Action<TimelineStatus> OnStatusChanged;

        /// <summary>Once for each send, even one that was refused or dropped.</summary>
        public event Action<Turn> OnTurnFinished;

        /// <summary>Once for each <see cref="NewSession"/> and <see cref="ResumeSession"/>.</summary>
        public event Action<SessionBinding> OnSessionBindingResult;

        /// <summary>
        /// A question or a confirmation, and later the same id with an outcome.
        /// With no handler when a turn is sent, the model is told that nobody is there.
        /// </summary>
        public event Action<TimelineAttention> OnAttention;

        /// <summary>With no handler, a character's errors go to the Runner's, and those to its log.</summary>
        public event Action<PieException> OnError;

        /// <summary>Null until it has a session, and again while a request for another is at work.</summary>
        public string SessionId { get; private set; }

        /// <summary>The session's name, or else the start of what the player first said.</summary>
        public string Title { get; private set; } = "";

        /// <summary>What the agent is doing.</summary>
        public TimelineStatus Status { get; private set; } = TimelineStatus.Idle;

        /// <summary>
        /// The timeline, the oldest first. A poll changes it, and a running reply has its text so far.
        /// </summary>
        public IReadOnlyList<TimelineItem> Items => items;

        /// <summary>From a send until its turn has finished.</summary>
        public bool IsBusy => unfinished.Count > 0 || Status.ClientTurnId != null;

        /// <summary>Save it with <see cref="SessionId"/>. In mid-turn, it is from before the turn.</summary>
        public string Position => Status.Position;

        internal void Bound(int number, string sessionId, PieException error)
        {
            if (number != binding || requestId == null) return;
            var result = new SessionBinding(requestId, sessionId, error);
            requestId = null;
            if (error != null && OnSessionBindingResult == null) Failed(error);
            Raise(OnSessionBindingResult, result);
        }

        internal void Changed(int number, object change)
        {
            if (number != binding) return;
            switch (change)
            {
                case TimelineSnapshot snapshot:
                    (SessionId, Title, Status) = (snapshot.SessionId, snapshot.Title, snapshot.Status);
                    items = new List<TimelineItem>(snapshot.Items);
                    Raise(OnSessionChanged, snapshot);
                    foreach (var attention in snapshot.Attention) Raise(OnAttention, attention);
                    break;
                case TimelineItem item:
                    Note(item);
                    break;
                case string title:
                    Title = title;
                    break;
                case TimelineStatus status:
                    Status = status;
                    Raise(OnStatusChanged, status);
                    break;
                case TimelineAttention attention:
                    Raise(OnAttention, attention);
                    break;
                case Turn turn:
                    Finish(turn);
                    break;
            }
        }

        void Note(TimelineItem item)
        {
            var at = items.FindLastIndex(each => each.ItemId == item.ItemId);
            if (at >= 0) items[at] = item;
            else items.Add(item);
            if (items.Count > MaxItems) items.RemoveAt(0);
            Raise(OnTimelineItemChanged, item);
            if (item.Kind == ItemKind.Tool) Raise(item.Status == ItemStatus.Running ? OnToolStart : OnToolEnd, item);
            if (item is { Kind: ItemKind.Assistant, Status: ItemStatus.Succeeded })
                Raise(OnAssistantMessage, item.Text);
        }

        internal void AppendDelta(int number, string itemId, string text)
        {
            var at = items.FindLastIndex(each => each.ItemId == itemId);
            if (number != binding || at < 0) return;
            items[at] = items[at].Grown(text);
            Raise(OnAssistantDelta, text);
        }

        /// <summary>A send's own answer says that its turn is over.</summary>
        internal void Answered(Turn turn, bool quietly)
        {
            if (unfinished.Remove(turn.ClientTurnId) && !quietly) Finish(turn);
        }

        void Finish(Turn turn)
        {
            unfinished.Remove(turn.ClientTurnId);
            aborted.Remove(turn.ClientTurnId);
            if (turn.Outcome == TurnOutcome.Failed)
            {
                var details = new Json { ["clientTurnId"] = turn.ClientTurnId };
                Failed(new PieException(turn.ErrorCode ?? "INTERNAL", turn.Error ?? "The turn failed.", details));
            }
            Raise(OnTurnFinished, turn);
        }

        internal void Failed(PieException error)
        {
            if (OnError != null) Raise(OnError, error);
            else if (runner == this) runner.Log($"{error.Code}: {error.Message}");
            else runner.Failed(new PieException(
                error.Code, error.Message, error.Details.With(new Json { ["character"] = Name })));
        }

        void Raise<T>(Action<T> handlers, T news)
        {
            foreach (Action<T> handler in handlers?.GetInvocationList() ?? Array.Empty<Delegate>())
            {
                try
                {
                    handler(news);
                }
                catch (Exception error)
                {
                    runner.Log($"A handler failed. {error}");
                }
            }
        }
    }
}
