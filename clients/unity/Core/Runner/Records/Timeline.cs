using System;
using System.Collections.Generic;

namespace PieHost
{
    /// <summary>Whose an item is. Here and in the other enums, Unknown is a value from a newer host.</summary>
    public enum ItemKind { Unknown, User, Assistant, Tool }

    /// <summary>How far an item has come.</summary>
    public enum ItemStatus { Unknown, Running, Succeeded, Failed, Aborted }

    /// <summary>What the agent is doing.</summary>
    public enum TurnPhase { Unknown, Idle, Thinking, Replying, Tool, Asking, Retrying, Finishing, Compacting }

    /// <summary>
    /// A message or a tool call, as a player may see it. It never changes: a later one takes its place.
    /// </summary>
    public sealed class TimelineItem
    {
        readonly Json wire;

        internal TimelineItem(Json wire, string text = null) =>
            (this.wire, Text) = (wire, text ?? (string)wire["text"] ?? "");

        /// <summary>The version of this record.</summary>
        public int SchemaVersion => (int)wire["schemaVersion"];

        /// <summary>The session that it is in.</summary>
        public string SessionId => (string)wire["sessionId"];

        /// <summary>Its turn. Null if another program wrote that.</summary>
        public string ClientTurnId => (string)wire["clientTurnId"];

        /// <summary>The same in every change and snapshot.</summary>
        public string ItemId => (string)wire["itemId"];

        /// <summary>Whose it is.</summary>
        public ItemKind Kind => wire["kind"].AsEnum<ItemKind>();

        /// <summary>How far it has come.</summary>
        public ItemStatus Status => wire["status"].AsEnum<ItemStatus>();

        /// <summary>When it began.</summary>
        public DateTimeOffset StartedAt => Time("startedAt");

        /// <summary>When it began or ended, whichever was last.</summary>
        public DateTimeOffset UpdatedAt => Time("updatedAt");

        /// <summary>Null while it runs.</summary>
        public DateTimeOffset? CompletedAt => wire["completedAt"].IsNull ? (DateTimeOffset?)null : Time("completedAt");

        /// <summary>A message's text. A finished one's is cut at 12,000 characters.</summary>
        public string Text { get; }

        /// <summary>One line.</summary>
        public string Summary => (string)wire["summary"] ?? "";

        /// <summary>A tool's: the model's id for the call.</summary>
        public string ToolCallId => (string)wire["toolCallId"];

        /// <summary>A tool's name in the host.</summary>
        public string ToolName => (string)wire["toolName"];

        /// <summary>A tool's arguments. Like the next two, it is cut at 4,000 characters.</summary>
        public string ArgsJson => (string)wire["argsJson"];

        /// <summary>A tool's result, as the model read it.</summary>
        public string ResultText => (string)wire["resultText"];

        /// <summary>What else a tool gave.</summary>
        public string DetailsJson => (string)wire["detailsJson"];

        /// <summary>It failed.</summary>
        public bool IsError => wire["isError"].IsTrue;

        /// <summary>One of its texts was cut.</summary>
        public bool IsTruncated => wire["isTruncated"].IsTrue;

        internal TimelineItem Grown(string more) => new TimelineItem(wire, Text + more);

        DateTimeOffset Time(string key) => DateTimeOffset.FromUnixTimeMilliseconds((long)wire[key]);
    }

    /// <summary>Where a session stands.</summary>
    public sealed class TimelineStatus
    {
        internal static readonly TimelineStatus Idle = new TimelineStatus(new Json { ["phase"] = "idle" });

        internal TimelineStatus(Json wire) => (Phase, ClientTurnId, Position) =
            (wire["phase"].AsEnum<TurnPhase>(), (string)wire["clientTurnId"], (string)wire["position"]);

        /// <summary>What the agent is doing.</summary>
        public TurnPhase Phase { get; }

        /// <summary>The running turn's, or null.</summary>
        public string ClientTurnId { get; }

        /// <summary>For a saved game.</summary>
        public string Position { get; }
    }

    /// <summary>A session's latest 50 turns, in 500 items at most.</summary>
    public sealed class TimelineSnapshot
    {
        internal TimelineSnapshot(Json wire)
        {
            (SessionId, Title, HasEarlier) =
                ((string)wire["sessionId"], (string)wire["title"], wire["hasEarlier"].IsTrue);
            Items = wire["items"].AsList(each => new TimelineItem(each));
            Status = new TimelineStatus(wire["status"]);
            Attention = wire["attention"].AsList(each => new TimelineAttention(each));
        }

        /// <summary>Which session it is.</summary>
        public string SessionId { get; }

        /// <summary>The session's name, or else the start of what the player first said.</summary>
        public string Title { get; }

        /// <summary>The oldest first.</summary>
        public IReadOnlyList<TimelineItem> Items { get; }

        /// <summary>There were more than it holds.</summary>
        public bool HasEarlier { get; }

        /// <summary>Where the session stands.</summary>
        public TimelineStatus Status { get; }

        /// <summary>What waits for the player's answer.</summary>
        public IReadOnlyList<TimelineAttention> Attention { get; }
    }

    /// <summary>What became of one request for a session. It has a session or an error.</summary>
    public sealed class SessionBinding
    {
        internal SessionBinding(string requestId, string sessionId, PieException error) =>
            (RequestId, SessionId, Error) = (requestId, sessionId, error);

        /// <summary>
        /// What <see cref="Conversation.NewSession"/> or <see cref="Conversation.ResumeSession"/> returned.
        /// </summary>
        public string RequestId { get; }

        /// <summary>The session that the conversation has now.</summary>
        public string SessionId { get; }

        /// <summary>Why it has none. The code is SUPERSEDED if a later request came before the result.</summary>
        public PieException Error { get; }
    }
}
