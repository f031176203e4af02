using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>
    /// One peer of a host. It attaches, answers pings and finds the host again, all off the main thread.
    /// Any thread may use it. Its events are raised on its own, so a handler must not block.
    /// </summary>
    sealed class Link : IDisposable
    {
        /// <summary>How long a call waits for a host that is away.</summary>
        static readonly TimeSpan Patience = TimeSpan.FromSeconds(20);
        static readonly TimeSpan AfterBreak = TimeSpan.FromSeconds(0.1), AfterRefusal = TimeSpan.FromSeconds(1);

        readonly object gate = new object();
        readonly Func<Address> locate;
        readonly Dictionary<string, Outgoing> pending = new Dictionary<string, Outgoing>();
        readonly ConcurrentDictionary<string, IncomingCall> serving = new();
        readonly CancellationTokenSource stopping = new CancellationTokenSource();
        Json hello;
        Connection connection;
        PieException refusal;
        Task running = Task.CompletedTask;

        /// <param name="locate">It is asked before each attempt, so a new port or token is picked up.</param>
        /// <param name="hello">The body of <c>hello</c>, without the token.</param>
        public Link(Func<Address> locate, Json hello)
        {
            this.locate = locate;
            this.hello = hello;
        }

        public event Action<IncomingCall> Called;
        public event Action Attached;
        public event Action Lost;

        /// <summary>There is no host, or it will not have this peer. It is raised once for each new reason.</summary>
        public event Action<PieException> Refused;

        /// <summary>The body of <c>welcome</c>, or null while it is not attached.</summary>
        public Json Welcome { get; private set; }

        /// <summary>The calls that it has yet to answer.</summary>
        public IEnumerable<IncomingCall> Serving => serving.Values;

        /// <summary>Forgets a call that has been answered, unless one that came again has taken its id.</summary>
        public void Release(IncomingCall call) =>
            ((ICollection<KeyValuePair<string, IncomingCall>>)serving).Remove(new(call.Id, call));

        public void Start() => running = Task.Run(KeepAsync);

        /// <summary>Sends <c>hello</c> again with these fields changed. Null removes one.</summary>
        public void UpdateHello(Json changes)
        {
            lock (gate)
            {
                hello = hello.With(changes).WithoutNulls();
                connection?.Send(new Json { ["kind"] = "hello", ["body"] = hello });
            }
        }

        /// <summary>Adds an event to the host's stream, if it is attached.</summary>
        public void Publish(string type, Json data)
        {
            var body = new Json { ["type"] = type, ["data"] = data };
            lock (gate)
            {
                if (Welcome != null) connection.Send(new Json { ["kind"] = "event", ["body"] = body });
            }
        }

        /// <summary>It fails with a <see cref="PieException"/>. Cancelling the token cancels the call.</summary>
        /// <param name="header">More of the header, such as <c>key</c>, <c>parent</c> or <c>stamp</c>.</param>
        /// <param name="onProgress">It is called on the link's thread.</param>
        public async Task<Json> CallAsync(
            string name, Json arguments = null, Json header = null, CancellationToken cancellation = default,
            Action<Json> onProgress = null)
        {
            cancellation.ThrowIfCancellationRequested();
            var id = Guid.NewGuid().ToString("N");
            var message = new Json { ["kind"] = "call", ["id"] = id, ["target"] = name, ["body"] = arguments };
            message["body"] = message["body"].Or(new Json());
            var call = new Outgoing { Message = message.With(header ?? Json.Null), OnProgress = onProgress };
            lock (gate)
            {
                if (stopping.IsCancellationRequested) throw Closed();
                if (Welcome != null) call.SendOn(connection);
                pending[id] = call;
            }
            using (cancellation.Register(() => Withdraw(id))) return await call.Answer.Task.ConfigureAwait(false);
        }

        /// <summary>Sends what is queued and closes. A claim stays, as it must across a reload of scripts.</summary>
        public void Dispose()
        {
            lock (gate)
            {
                stopping.Cancel();
                connection?.Close();
            }
            running.Wait(TimeSpan.FromSeconds(2));
        }

        void Withdraw(string id)
        {
            lock (gate)
            {
                if (Take(id) is not { } call) return;
                if (Welcome != null) connection.Send(new Json { ["kind"] = "cancel", ["id"] = id });
                call.Answer.SetCanceled();
            }
        }

        Outgoing Take(string id) => pending.TryGetValue(id, out var call) && pending.Remove(id) ? call : null;

        async Task KeepAsync()
        {
            string told = null;
            while (!stopping.IsCancellationRequested)
            {
                refusal = null;
                try
                {
                    await ConnectAsync(locate());
                }
                catch (Exception error)
                {
                    refusal = PieException.From(error);
                }
                if (refusal != null && refusal.Message != told) Refused?.Invoke(refusal);
                told = refusal?.Message;
                if (refusal?.Code == "CLAIM_RELEASED") break; // Only the user may ask for it again.
                var silence = new PieException("HOST_UNAVAILABLE", "The host does not answer. See `piehost logs`.");
                GiveUp(refusal ?? silence, refusal == null ? Patience : TimeSpan.Zero);
                await Task.WhenAny(Task.Delay(refusal == null ? AfterBreak : AfterRefusal, stopping.Token));
            }
            lock (gate) stopping.Cancel();
            GiveUp(Closed(), TimeSpan.Zero);
        }

        async Task ConnectAsync(Address address)
        {
            var opened = new Connection();
            lock (gate)
            {
                if (stopping.IsCancellationRequested) return;
                connection = opened;
                UpdateHello(new Json { ["token"] = address.Token });
            }
            try
            {
                await opened.RunAsync(address.Socket, Receive);
            }
            finally
            {
                Forget();
            }
        }

        void Forget()
        {
            lock (gate)
            {
                connection = null;
                if (Welcome == null) return;
                Welcome = null;
                foreach (var call in pending.Values) call.Waiting.Restart();
            }
            foreach (var call in Serving) call.Cancel();
            Lost?.Invoke();
        }

        void GiveUp(PieException why, TimeSpan after)
        {
            var unknown = new PieException("OUTCOME_UNKNOWN", $"The call may or may not have run. {why.Message}");
            lock (gate)
            {
                var overdue = pending.Where(each => each.Value.Waiting.Elapsed >= after).Select(each => each.Key);
                foreach (var call in overdue.ToArray().Select(Take))
                    call.Answer.SetException(call.Sent ? unknown : why);
            }
        }

        void Receive(Json message)
        {
            var id = (string)message["id"] ?? "";
            switch ((string)message["kind"])
            {
                case "ping":
                    connection.Send(new Json { ["kind"] = "ping" });
                    break;
                case "welcome":
                    lock (gate)
                    {
                        Welcome = message["body"];
                        foreach (var call in pending.Values) call.SendOn(connection);
                    }
                    Attached?.Invoke();
                    break;
                case "error" when (string)message["body"]["code"] == "NOT_ATTACHED":
                case "bye":
                    connection.Close();
                    break;
                case "error" when id == "":
                    refusal = PieException.FromWire(message["body"]);
                    connection.Close();
                    break;
                case "error":
                    lock (gate) Take(id)?.Answer.SetException(PieException.FromWire(message["body"]));
                    break;
                case "result":
                    lock (gate) Take(id)?.Answer.SetResult(message["body"]);
                    break;
                case "progress":
                    Outgoing waiting;
                    lock (gate) pending.TryGetValue(id, out waiting);
                    waiting?.OnProgress?.Invoke(message["body"]);
                    break;
                case "cancel":
                    if (serving.TryGetValue(id, out var cancelled)) cancelled.Cancel();
                    break;
                case "call":
                    var incoming = serving[id] = new IncomingCall(this, connection, message);
                    if (Called is { } serve) serve(incoming);
                    else incoming.Fail(new PieException("NOT_RUN", $"This peer does not serve {incoming.Target}."));
                    break;
            }
        }

        static PieException Closed() => new PieException("HOST_UNAVAILABLE", "The link to the host is closed.");

        sealed class Outgoing
        {
            public readonly TaskCompletionSource<Json> Answer = new(TaskCreationOptions.RunContinuationsAsynchronously);
            public readonly Stopwatch Waiting = Stopwatch.StartNew();
            public Json Message;
            public Action<Json> OnProgress;
            public bool Sent;

            public void SendOn(Connection connection)
            {
                if (Sent) Message["replay"] = "again";
                connection.Send(Message);
                Sent = true;
            }
        }
    }
}
