using System;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>
    /// A call that this peer is serving. Whichever threads race to start and answer it, it gets one answer.
    /// </summary>
    sealed class IncomingCall
    {
        const int Waiting = 0, Started = 1, Answered = 2;

        // The kernel drops a peer that leaves a cancel unanswered for 2 seconds.
        static readonly TimeSpan CancelGrace = TimeSpan.FromSeconds(1);

        readonly Link link;
        readonly Connection connection;
        readonly Json message;
        readonly CancellationTokenSource cancellation = new CancellationTokenSource();
        int state = Waiting;

        public IncomingCall(Link link, Connection connection, Json message)
        {
            this.link = link;
            this.connection = connection;
            this.message = message;
        }

        public string Id => (string)message["id"];
        public string Target => (string)message["target"];
        public string Step => (string)message["step"];
        public string Replay => (string)message["replay"];
        public Json Stamp => message["stamp"];
        public Json Arguments => message["body"];
        public CancellationToken Cancellation => cancellation.Token;

        /// <summary>False if it was cancelled or refused first. Then it must not run.</summary>
        public bool TryStart() => Interlocked.CompareExchange(ref state, Started, Waiting) == Waiting;

        /// <summary>Fails it, unless it has started.</summary>
        public bool TryRefuse(PieException why)
        {
            if (!TryStart()) return false;
            Fail(why);
            return true;
        }

        public void Succeed(Json result) => Answer("result", result);

        public void Fail(PieException error) => Answer("error", error.ToWire());

        public void Report(Json progress)
        {
            if (Volatile.Read(ref state) != Answered) Send("progress", progress);
        }

        /// <summary>A nested call, which has this one's rights and ends with it.</summary>
        public Task<Json> CallAsync(string name, Json arguments) =>
            link.CallAsync(name, arguments, new Json { ["parent"] = Id }, Cancellation);

        public void Cancel()
        {
            if (TryRefuse(new PieException("CANCELLED", $"{Target} was cancelled before it started."))) return;
            Task.Run(cancellation.Cancel); // It runs the user's callbacks, which must not hold up pings.
            Task.Delay(CancelGrace).ContinueWith(_ => Fail(new PieException(
                "OUTCOME_UNKNOWN", $"{Target} was cancelled, but has not stopped. Check before you repeat it.")));
        }

        void Answer(string kind, Json body)
        {
            if (Interlocked.Exchange(ref state, Answered) == Answered) return;
            link.Release(this);
            try
            {
                Send(kind, body);
            }
            catch (Exception unsendable) when (unsendable is PieException or ArgumentException)
            {
                Send("error", PieException.From(unsendable).ToWire());
            }
        }

        void Send(string kind, Json body) =>
            connection.Send(new Json { ["kind"] = kind, ["id"] = Id, ["body"] = body });
    }
}
