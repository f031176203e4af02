using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>Work that is done one piece at a time, in order.</summary>
    sealed class SerialQueue
    {
        readonly Queue<Func<Task>> waiting = new Queue<Func<Task>>();
        readonly BackgroundThread background;
        readonly Action<PieException> report;

        public SerialQueue(BackgroundThread background, Action<PieException> report) =>
            (this.background, this.report) = (background, report);

        /// <summary>From any thread.</summary>
        public void Add(Func<Task> work) => background.Enqueue(async () =>
        {
            waiting.Enqueue(work);
            if (waiting.Count > 1) return;
            for (; waiting.Count > 0; waiting.Dequeue()) await BackgroundThread.Reporting(waiting.Peek(), report);
        });

        /// <summary>From any thread. Done when all that has been added so far is.</summary>
        public Task DrainAsync()
        {
            var drained = new TaskCompletionSource<bool>();
            Add(() => Task.FromResult(drained.TrySetResult(true)));
            return drained.Task;
        }
    }
}
