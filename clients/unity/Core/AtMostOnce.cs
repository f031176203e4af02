using System;
using System.Collections.Generic;
using System.Security.Cryptography;
using System.Text;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>
    /// Answers a call that comes again, after a reconnect or a reload of scripts, with its first outcome.
    /// </summary>
    sealed class AtMostOnce
    {
        readonly Journal journal;
        readonly Dictionary<string, Task> running = new Dictionary<string, Task>();

        public AtMostOnce(Journal journal) => this.journal = journal;

        /// <param name="run">It notes the call in the journal before it changes anything that it could not put
        /// back.</param>
        /// <param name="resumable">It can go on from its own notes, if it was interrupted.</param>
        public async Task<Json> RunAsync(IncomingCall call, Func<Task<Json>> run, bool resumable = false)
        {
            while (running.TryGetValue(call.Id, out var first)) await first;
            if (journal.Find(call.Id) is { } record)
            {
                if ((string)record["request"] != Fingerprint(call))
                    throw new PieException(
                        "IDEMPOTENCY_CONFLICT", "This key was used for another call. Use a new one.");
                if (record["outcome"].Has("result")) return record["outcome"]["result"];
                if (record["outcome"].Has("error")) throw PieException.FromWire(record["outcome"]["error"]);
                if (!resumable)
                    throw new PieException(
                        "OUTCOME_UNKNOWN",
                        $"{call.Target} was interrupted, and may have applied in part. Check before you repeat it.");
            }
            if (call.Replay == "recall") throw new PieException("NOT_RUN", $"{call.Target} was not run.");
            call.Cancellation.ThrowIfCancellationRequested();
            var ended = new TaskCompletionSource<bool>();
            running[call.Id] = ended.Task;
            try
            {
                var result = await run();
                Conclude(call, "result", result);
                return result;
            }
            catch (Exception error) when (!call.Cancellation.IsCancellationRequested)
            {
                Conclude(call, "error", PieException.From(error).ToWire());
                throw;
            }
            finally
            {
                running.Remove(call.Id);
                ended.SetResult(true);
            }
        }

        /// <summary>Adds these fields to the call's record.</summary>
        public void Note(IncomingCall call, Json fields) => journal.Note(call.Id, fields.With(new Json
        {
            ["name"] = call.Target, ["request"] = Fingerprint(call), ["turn"] = journal.TurnOf(call),
        }));

        void Conclude(IncomingCall call, string kind, Json body)
        {
            if (journal.Find(call.Id) is { } record && !record.Has("outcome"))
                Note(call, new Json { ["outcome"] = new Json { [kind] = body } });
        }

        static string Fingerprint(IncomingCall call)
        {
            using var hash = SHA256.Create();
            return Convert.ToBase64String(hash.ComputeHash(Encoding.UTF8.GetBytes($"{call.Target} {call.Arguments}")));
        }
    }
}
