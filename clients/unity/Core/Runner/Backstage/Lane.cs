using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>Work that is done one piece at a time, in order.</summary>
    sealed class Lane
    {
        readonly Queue<Func<Task>> waiting = new Queue<Func<Task>>();
        readonly Backstage backstage;
        readonly Action<PieException> report;

        public Lane(Backstage backstage, Action<PieException> report) =>
            (this.backstage, this.report) = (backstage, report);

        /// <summary>From any thread.</summary>
        public void Add(Func<Task> work) => backstage.Order(async () =>
        {
            waiting.Enqueue(work);
            if (waiting.Count > 1) return;
            for (; waiting.Count > 0; waiting.Dequeue()) await Backstage.Reporting(waiting.Peek(), report);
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
