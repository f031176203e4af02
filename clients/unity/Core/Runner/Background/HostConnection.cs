using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>
    /// The Runner's connection. A kernel is sent nothing until it has been set up, so a call is not left for the
    /// link to resend: it is cancelled when its kernel is lost, and its whole attempt begins again with the next.
    /// </summary>
    sealed class HostConnection : IDisposable
    {
        readonly BackgroundThread background;
        readonly Link link;
        readonly Action<PieException> report;
        readonly HashSet<string> reported = new HashSet<string>();
        CancellationTokenSource attachment; // Only the link's thread has it.
        CancellationToken kernel = new CancellationToken(canceled: true);
        bool stale, settingUp;

        public HostConnection(
            BackgroundThread background, Func<Address> locate, Json hello, Action<PieException> report)
        {
            (this.background, this.report, Name) = (background, report, (string)hello["name"]);
            link = new Link(locate, hello);
            link.Attached += Attached;
            link.Lost += Lost;
            link.Refused += error => background.Enqueue(() => ReportOnce(error));
            link.Called += call => background.Enqueue(() => Called(call));
        }

        public event Action<IncomingCall> Called;

        public string Name { get; }

        /// <summary>From any thread.</summary>
        public bool IsAttached => link.Welcome != null;

        public bool IsConnected => !kernel.IsCancellationRequested;
        public bool IsReady => IsConnected && !stale && !settingUp;
        public bool HasReported => reported.Count > 0;

        public async void Start(Func<CancellationToken, Task> setUp)
        {
            link.Start();
            while (true)
            {
                await background.Until(() => IsConnected && stale);
                (stale, settingUp) = (false, true);
                await BackgroundThread.Reporting(() => setUp(kernel), report);
                settingUp = false;
                background.NotifyAll();
            }
        }

        public void SetUpAgain()
        {
            stale = true;
            background.NotifyAll();
        }

        public void UpdateHello(Json changes) => link.UpdateHello(changes);

        /// <summary>Tells the game why there is no host, once for each reason until there is one again.</summary>
        public void ReportOnce(PieException error)
        {
            var transient = error.Code is "HOST_NOT_FOUND" or "HOST_ALREADY_RUNNING"; // One is starting or stopping.
            if (!transient && reported.Add(error.Message)) report(error);
        }

        /// <summary>Waits for a kernel, however long it takes. If that one is lost, the work begins again.</summary>
        public async Task<Json> Attempt(
            Func<CancellationToken, Task<Json>> work, CancellationToken cancellation = default, bool repeatable = true)
        {
            while (true)
            {
                while (!IsReady) await background.Until(() => IsReady, cancellation);
                using var either = CancellationTokenSource.CreateLinkedTokenSource(kernel, cancellation);
                try
                {
                    return await work(either.Token);
                }
                catch (OperationCanceledException) when (!cancellation.IsCancellationRequested)
                {
                    if (!repeatable)
                        throw new PieException(
                            "OUTCOME_UNKNOWN", "The host restarted in the middle of this. Try it again.");
                }
            }
        }

        /// <summary>One call, as part of an attempt or of setting up.</summary>
        public Task<Json> CallAsync(
            string name, Json arguments, CancellationToken cancellation, Json header = null,
            Action<Json> onProgress = null) => link.CallAsync(
                name, arguments, header, cancellation,
                progress => background.Enqueue(() => onProgress?.Invoke(progress)));

        public void Dispose() => link.Dispose();

        void Attached()
        {
            var token = (attachment = new CancellationTokenSource()).Token;
            background.Enqueue(() =>
            {
                kernel = token;
                reported.Clear();
                SetUpAgain();
            });
        }

        void Lost()
        {
            attachment.Cancel();
            link.UpdateHello(new Json { ["capabilities"] = null }); // The next kernel may have given the names away.
            background.Enqueue(background.NotifyAll);
        }
    }
}
