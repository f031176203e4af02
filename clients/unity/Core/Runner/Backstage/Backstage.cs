using System;
using System.Collections.Concurrent;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>
    /// The Runner's own thread, which goes on while the game does not poll. All of this folder runs on it, and comes
    /// back to it after an await, so nothing here needs a lock. News goes to the game through the <see cref="Pump"/>.
    /// </summary>
    sealed class Backstage : SynchronizationContext
    {
        readonly BlockingCollection<Action> orders = new BlockingCollection<Action>();
        Thread thread;
        volatile bool ended;
        TaskCompletionSource<bool> change = NewChange();

        /// <summary>The thread lasts until <paramref name="main"/> is done.</summary>
        public void Start(Func<Task> main, Action<PieException> report)
        {
            Order(async () =>
            {
                await Reporting(main, report);
                ended = true;
            });
            thread = new Thread(() => Run(report)) { Name = "Pie Runner", IsBackground = true };
            thread.Start();
        }

        public void WaitForEnd() => thread.Join();

        /// <summary>From any thread. Orders are carried out in the order in which they were given.</summary>
        public void Order(Action order)
        {
            if (!ended) orders.Add(order);
        }

        public override void Post(SendOrPostCallback work, object state) => Order(() => work(state));

        public override SynchronizationContext CreateCopy() => this;

        /// <summary>Has everything that waits look again.</summary>
        public void Announce()
        {
            var announced = change;
            change = NewChange();
            announced.SetResult(true);
        }

        public async Task Until(Func<bool> condition, CancellationToken cancellation = default)
        {
            using var waking = cancellation.Register(() => Order(Announce));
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
            using var waking = limit.Token.Register(() => Order(Announce));
            await Until(() => condition() || limit.IsCancellationRequested, cancellation);
        }

        public static async void Spawn(Func<Task> work, Action<PieException> report) => await Reporting(work, report);

        /// <summary>No failure may get past this, since the game would never hear of it.</summary>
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
                var order = orders.Take();
                try
                {
                    order();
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
