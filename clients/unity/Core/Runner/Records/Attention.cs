using System.Collections.Generic;

namespace PieHost
{
    /// <summary>Why something no longer waits for the player.</summary>
    public enum AttentionOutcome { Unknown, Answered, Cancelled }

    /// <summary>Something waits for the player's answer or, with an outcome, no longer does.</summary>
    public sealed class TimelineAttention
    {
        internal TimelineAttention(Json wire)
        {
            (AttentionId, Title, Reason) = ((string)wire["attentionId"], (string)wire["title"], (string)wire["reason"]);
            if (!wire["question"].IsNull) Question = new QuestionRequest(wire["question"]);
            if (!wire["confirmation"].IsNull) Confirmation = new Confirmation(wire["confirmation"]);
            if (!wire["outcome"].IsNull) Outcome = wire["outcome"].AsEnum<AttentionOutcome>();
        }

        /// <summary>Give it to <see cref="Conversation.Answer"/> or <see cref="Conversation.Confirm"/>.</summary>
        public string AttentionId { get; }

        /// <summary>One line for the player.</summary>
        public string Title { get; }

        /// <summary>What to answer, or null.</summary>
        public QuestionRequest Question { get; }

        /// <summary>What to allow or refuse, or null.</summary>
        public Confirmation Confirmation { get; }

        /// <summary>Null while it waits.</summary>
        public AttentionOutcome? Outcome { get; }

        /// <summary>
        /// Why it was cancelled: <c>skipped</c>, <c>timeout</c>, <c>unattended</c> or <c>aborted</c>.
        /// </summary>
        public string Reason { get; }
    }

    /// <summary>Questions that are answered together.</summary>
    public sealed class QuestionRequest
    {
        internal QuestionRequest(Json wire)
        {
            Questions = wire["questions"].AsList(each => new Question(each));
            (AllowReview, TimeoutSeconds) = (wire["allowReview"].IsTrue, (double)wire["timeoutSeconds"]);
        }

        /// <summary>In the order to ask them.</summary>
        public IReadOnlyList<Question> Questions { get; }

        /// <summary>The player may go back over the answers.</summary>
        public bool AllowReview { get; }

        /// <summary>For all of them. Then they count as skipped.</summary>
        public double TimeoutSeconds { get; }
    }

    /// <summary>One question for the player.</summary>
    public sealed class Question
    {
        readonly Json wire;

        internal Question(Json wire) => this.wire = wire;

        /// <summary>The key of its answer.</summary>
        public string Id => (string)wire["id"];

        /// <summary>What is asked.</summary>
        public string Text => (string)wire["question"];

        /// <summary>Answers to choose from.</summary>
        public IReadOnlyList<string> Options => wire["options"].AsList(each => (string)each);

        /// <summary>An answer need not be one of the options.</summary>
        public bool AllowOther => wire["allowOther"].IsTrue;

        /// <summary>A hint for the empty answer field, or null.</summary>
        public string Placeholder => (string)wire["placeholder"];
    }

    /// <summary>The model wants to make a risky call.</summary>
    public sealed class Confirmation
    {
        readonly Json wire;

        internal Confirmation(Json wire) => this.wire = wire;

        /// <summary>The session whose turn made the call.</summary>
        public string SessionId => (string)wire["sessionId"];

        /// <summary>The tool's name in the host.</summary>
        public string Name => (string)wire["name"];

        /// <summary>What people call the tool.</summary>
        public string DisplayName => (string)wire["displayName"];

        /// <summary>This call's.</summary>
        public ToolRiskLevel Risk => wire["risk"].AsEnum<ToolRiskLevel>();

        /// <summary>What the tool would be given.</summary>
        public Json Arguments => wire["arguments"];

        /// <summary>What it would do, in one sentence. Like the next two, it is null unless the tool tells.</summary>
        public string Summary => (string)wire["preview"]["summary"];

        /// <summary>The command that it would run.</summary>
        public string Command => (string)wire["preview"]["command"];

        /// <summary>The change that it would make.</summary>
        public string Diff => (string)wire["preview"]["diff"];
    }
}
