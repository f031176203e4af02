using System;
using System.Collections.Concurrent;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>
    /// The Runner's own thread, which goes on while the game does not poll. All of this folder runs on it, and comes
    /// back to it after an await, so nothing here needs a lock. The game is reached through the <see cref="Pump"/>.
    /// </summary>
    sealed class BackgroundThread : SynchronizationContext
    {
        readonly BlockingCollection<Action> queue = new BlockingCollection<Action>();
        Thread thread;
        volatile bool ended;
        TaskCompletionSource<bool> change = NewChange();

        /// <summary>The thread lasts until <paramref name="main"/> is done.</summary>
        public void Start(Func<Task> main, Action<PieException> report)
        {
            Enqueue(async () =>
            {
                await Reporting(main, report);
                ended = true;
            });
            thread = new Thread(() => Run(report)) { Name = "Pie Runner", IsBackground = true };
            thread.Start();
        }

        public void WaitForEnd() => thread.Join();

        /// <summary>From any thread. Actions run in the order in which they were queued.</summary>
        public void Enqueue(Action action)
        {
            if (!ended) queue.Add(action);
        }

        public override void Post(SendOrPostCallback work, object state) => Enqueue(() => work(state));

        public override SynchronizationContext CreateCopy() => this;

        /// <summary>Wakes every wait, so that it checks its condition again.</summary>
        public void NotifyAll()
        {
            var announced = change;
            change = NewChange();
            announced.SetResult(true);
        }

        public async Task Until(Func<bool> condition, CancellationToken cancellation = default)
        {
            using var waking = cancellation.Register(() => Enqueue(NotifyAll));
            while (!condition())
            {
                cancellation.ThrowIfCancellationRequested();
                await change.Task;
            }
        }

        /// <summary>As <see cref="Until"/>, but it gives up quietly.</summary>
        public async Task Within(double seconds, Func<bool> condition, CancellationToken cancellation = default)
        {
            using var limit = new CancellationTokenSource(TimeSpan.FromSeconds(seconds));
            using var waking = limit.Token.Register(() => Enqueue(NotifyAll));
            await Until(() => condition() || limit.IsCancellationRequested, cancellation);
        }

        public static async void Spawn(Func<Task> work, Action<PieException> report) => await Reporting(work, report);

        /// <summary>Runs the work and reports its failure, which the game would otherwise never hear of.</summary>
        public static async Task Reporting(Func<Task> work, Action<PieException> report)
        {
            try
            {
                await work();
            }
            catch (OperationCanceledException)
            {
                // Whoever cancelled it knows.
            }
            catch (Exception error)
            {
                report(PieException.From(error));
            }
        }

        void Run(Action<PieException> report)
        {
            SetSynchronizationContext(this);
            while (!ended)
            {
                var action = queue.Take();
                try
                {
                    action();
                }
                catch (Exception error)
                {
                    report(PieException.From(error));
                }
            }
        }

        static TaskCompletionSource<bool> NewChange() =>
            new TaskCompletionSource<bool>(TaskCreationOptions.RunContinuationsAsynchronously);
    }
}
