using System.Collections.Generic;
using System.Linq;

namespace PieHost
{
    /// <summary>How a turn ended.</summary>
    public enum TurnOutcome { Unknown, Completed, Aborted, Failed }

    /// <summary>A turn that is over.</summary>
    public sealed class Turn
    {
        readonly Json wire;

        internal Turn(Json wire) => this.wire = wire;

        /// <summary>Null if it was dropped before the conversation had a session.</summary>
        public string SessionId => (string)wire["sessionId"];

        /// <summary>What <see cref="Conversation.SendChatMessage"/> returned.</summary>
        public string ClientTurnId => (string)wire["clientTurnId"];

        /// <summary>How it ended.</summary>
        public TurnOutcome Outcome => wire["outcome"].AsEnum<TurnOutcome>();

        /// <summary>Its last reply, or null.</summary>
        public string Text => (string)wire["text"];

        /// <summary>Why it failed, or null.</summary>
        public string Error => (string)wire["error"];

        /// <summary>The code of that error.</summary>
        public string ErrorCode => (string)wire["errorCode"];

        /// <summary>The host stopped during the turn.</summary>
        public bool Interrupted => wire["interrupted"].IsTrue;

        /// <summary>The one call of a turn that had to choose, even if its tool failed. Otherwise null.</summary>
        public ChosenAction Choice => wire["choice"].IsNull ? null : new ChosenAction(wire["choice"]);

        /// <summary>For a saved game.</summary>
        public string Position => (string)wire["position"];

        /// <summary>The messages that were still queued when it stopped or failed. No model saw them.</summary>
        public IReadOnlyList<string> Unsent => wire["unsent"].AsList(each => (string)each["text"]);

        /// <summary>One whose end the host will not tell: it failed to start, or else it was given up.</summary>
        internal static Turn Dropped(string sessionId, string id, PieException error = null) => new Turn(new Json
        {
            ["sessionId"] = sessionId,
            ["clientTurnId"] = id,
            ["outcome"] = error == null ? "aborted" : "failed",
            ["error"] = error?.Message,
            ["errorCode"] = error?.Code,
        });
    }

    /// <summary>
    /// A call that a turn may choose. A tool may be listed several times, with other values each time.
    /// </summary>
    public sealed class LegalAction
    {
        /// <param name="tool">The id of one of the conversation's tools.</param>
        public LegalAction(string tool) => Tool = tool;

        /// <summary>The tool's id.</summary>
        public string Tool { get; }

        /// <summary>By argument, what it may be: <c>Values = { ["to"] = new Json[] { "gate", "tower" } }</c>.</summary>
        public IDictionary<string, Json[]> Values { get; } = new Dictionary<string, Json[]>();

        internal Json ToWire() => new Json
        {
            ["tool"] = Tool,
            ["values"] = Json.Object(Values.ToDictionary(each => each.Key, each => Json.Array(each.Value))),
        };
    }

    /// <summary>The call that a turn chose.</summary>
    public sealed class ChosenAction
    {
        internal ChosenAction(Json wire) =>
            (Tool, Arguments, Result) = ((string)wire["tool"], wire["arguments"], wire["result"]);

        /// <summary>The tool's name in the host.</summary>
        public string Tool { get; }

        /// <summary>What it was given.</summary>
        public Json Arguments { get; }

        /// <summary>What it returned.</summary>
        public Json Result { get; }
    }
}
