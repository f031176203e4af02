using System;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>Carries work to the main thread. What that work awaits comes back to the main thread too.</summary>
    sealed class Pump : SynchronizationContext
    {
        readonly ConcurrentQueue<Action> queue = new ConcurrentQueue<Action>();
        readonly Action<Exception> onError;

        /// <param name="onError">It is given what posted work throws, and the faults that calls fail with.</param>
        public Pump(Action<Exception> onError) => this.onError = onError;

        /// <summary>How long a call waits for the main thread before it fails with ENGINE_BUSY.</summary>
        public TimeSpan Patience { get; set; } = TimeSpan.FromSeconds(5);

        public void Post(Action work) => queue.Enqueue(work);

        public override void Post(SendOrPostCallback work, object state) => Post(() => work(state));

        public override SynchronizationContext CreateCopy() => this;

        /// <summary>Call it on the main thread, every frame. What is posted meanwhile waits for the next.</summary>
        public void Run(TimeSpan budget)
        {
            if (queue.IsEmpty) return;
            var (outer, spent) = (Current, Stopwatch.StartNew());
            SetSynchronizationContext(this);
            try
            {
                for (var left = queue.Count; left > 0 && queue.TryDequeue(out var work); left--)
                {
                    Guard(work);
                    if (spent.Elapsed > budget) break;
                }
            }
            finally
            {
                SetSynchronizationContext(outer);
            }
        }

        /// <summary>
        /// Answers the call from the main thread, or with ENGINE_BUSY if that does not take it in time.
        /// </summary>
        /// <param name="patient">It waits for as long as it takes.</param>
        public void Serve(IncomingCall call, Func<IncomingCall, Task<Json>> handler, bool patient = false)
        {
            var timer = patient
                ? null
                : new Timer(_ => call.TryRefuse(Busy(call)), null, Patience, Timeout.InfiniteTimeSpan);
            Post(() =>
            {
                timer?.Dispose();
                Answer(call, handler);
            });
        }

        /// <summary>Starts the call on this thread, unless it has been cancelled or refused.</summary>
        public async void Answer(IncomingCall call, Func<IncomingCall, Task<Json>> handler)
        {
            if (!call.TryStart()) return;
            try
            {
                call.Succeed(await handler(call).ConfigureAwait(false));
            }
            catch (Exception error)
            {
                call.Fail(PieException.From(error));
                if (error is not (PieException or OperationCanceledException)) Post(() => onError(error));
            }
        }

        void Guard(Action work)
        {
            try
            {
                work();
            }
            catch (Exception error)
            {
                onError(error);
            }
        }

        static PieException Busy(IncomingCall call) => new PieException(
            "ENGINE_BUSY",
            $"{call.Target} was not run: the engine's main thread is busy. It may be importing, compiling, paused or "
            + "showing a dialog. Try again.");
    }
}
