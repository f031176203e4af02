using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>
    /// <c>scene_watch</c>. A game has no event for a change, so it compares the scene with what a viewer has.
    /// </summary>
    sealed class Viewers
    {
        const int MaxViewers = 16, MaxInPage = 1000;
        const double MinPause = 0.05, PausePerScan = 9; // Watching takes at most a tenth of the main thread.

        readonly IEngine engine;
        readonly List<(string cursor, Dictionary<string, Json> objects)> viewers = new();
        readonly Stopwatch sinceScan = Stopwatch.StartNew();
        double scanSeconds;

        public Viewers(IEngine engine) => this.engine = engine;

        public async Task<Json> WatchAsync(IncomingCall call)
        {
            var cursor = (string)call.Arguments["cursor"];
            var known = viewers.Find(viewer => viewer.cursor == cursor).objects;
            viewers.RemoveAll(viewer => viewer.cursor == cursor);
            var (waited, limit) = (Stopwatch.StartNew(), (double)call.Arguments["waitSeconds"].Or(0));
            for (var floor = 0.0; ; floor = MinPause)
            {
                var rest = Math.Max(floor, PausePerScan * scanSeconds - sinceScan.Elapsed.TotalSeconds);
                var left = limit - waited.Elapsed.TotalSeconds;
                await Task.Delay(TimeSpan.FromSeconds(Math.Max(0, Math.Min(rest, left))), call.Cancellation);
                var has = known ?? new Dictionary<string, Json>();
                var now = known != null && engine.Unavailable != null ? has : Scan();
                var changed = now.Where(each => !(has.TryGetValue(each.Key, out var old) && old.Equals(each.Value)))
                    .ToList();
                var removed = has.Keys.Where(id => !now.ContainsKey(id)).ToList();
                if (known == null || changed.Count + removed.Count > 0 || waited.Elapsed.TotalSeconds >= limit)
                    return Update(has, changed, removed, reset: known == null);
            }
        }

        Dictionary<string, Json> Scan()
        {
            sinceScan.Restart();
            var objects = new Hierarchy(engine).OldestFirst.ToDictionary(
                item => item.Id, item => ObjectView.Own(item, engine).With(new Json { ["order"] = item.Order }));
            scanSeconds = sinceScan.Elapsed.TotalSeconds;
            return objects;
        }

        Json Update(
            Dictionary<string, Json> has, List<KeyValuePair<string, Json>> changed, List<string> removed, bool reset)
        {
            var page = changed.Take(MaxInPage).ToList();
            page.ForEach(each => has[each.Key] = each.Value);
            removed.ForEach(id => has.Remove(id));
            var cursor = Guid.NewGuid().ToString("N");
            viewers.Add((cursor, has));
            if (viewers.Count > MaxViewers) viewers.RemoveAt(0);
            return new Json
            {
                ["level"] = engine.Level,
                ["cursor"] = cursor,
                ["reset"] = reset,
                ["more"] = changed.Count > page.Count,
                ["objects"] = Json.Array(page.Select(each => each.Value)),
                ["moved"] = new Json(),
                ["removed"] = Json.Array(removed),
            };
        }
    }
}
