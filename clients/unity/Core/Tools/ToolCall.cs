using System;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>One call of a tool.</summary>
    public sealed class ToolCall
    {
        readonly IncomingCall call;
        readonly Action<string, Json> keep;

        internal ToolCall(IncomingCall call, Action<string, Json> keep = null)
        {
            this.call = call;
            this.keep = keep;
        }

        public string Id => call.Id;
        public Json Arguments => call.Arguments;

        /// <summary>
        /// On whose behalf it runs: <c>role</c>, <c>origin</c>, <c>session</c>, <c>turn</c>, <c>world</c>.
        /// </summary>
        public Json Stamp => call.Stamp;

        /// <param name="fraction">From 0 to 1.</param>
        public void ReportProgress(double fraction, string message = null) =>
            call.Report(new Json { ["fraction"] = Math.Max(0, Math.Min(1, fraction)), ["message"] = message });

        /// <summary>Calls any of the host's capabilities, with the rights of this call's caller.</summary>
        public Task<Json> CallAsync(string name, Json arguments = null) => call.CallAsync(name, arguments);

        /// <summary>
        /// Call it on the main thread before a change, with what <see cref="ToolBase.UndoAsync"/> needs.
        /// </summary>
        /// <param name="subject">What is changed. An undo is refused while a later change to it stands.</param>
        public void Keep(string subject, Json value)
        {
            if (keep == null)
                throw new InvalidOperationException($"{call.Target} has no undo here. It needs SupportsUndo.");
            keep(subject, Json.Parse((value ?? Json.Null).ToString())); // The tool may go on to change its value.
        }
    }
}
