using System.Collections.Generic;
using System.Linq;

namespace PieHost
{
    /// <summary>The plan for undoing some edits: what it would change, and its conflicts.</summary>
    sealed class SceneUndo
    {
        readonly Hierarchy scene;
        readonly Dictionary<string, Json> present = new(), wanted = new();
        readonly Dictionary<string, string> paths = new(), conflicts = new();
        readonly Dictionary<string, Json> absent = new();

        /// <param name="records">The edits' records in the journal, oldest first.</param>
        public SceneUndo(Hierarchy scene, IEnumerable<Json> records)
        {
            this.scene = scene;
            var changes = records.SelectMany(record => record["changes"].Members);
            foreach (var history in changes.GroupBy(each => each.Key, each => each.Value))
                Rewind(history.Key, history.ToList());
            if (conflicts.Count == 0) CheckHierarchy();
        }

        public int Count => Changed.Count() + Absent;

        /// <summary>How many of the objects are already as they were before the edits.</summary>
        public int Absent => absent.Count;

        IEnumerable<string> Changed => wanted.Keys.Where(id => !ObjectState.Same(wanted[id], present[id]));

        /// <summary>In the direction in which the edits made them.</summary>
        public IEnumerable<Json> Differences =>
            Changed.Select(id => Difference(id, wanted[id], present[id])).Concat(absent.Select(
                each => Difference(each.Key, wanted[each.Key], each.Value).With(new Json { ["absent"] = true })));

        Json Difference(string id, Json before, Json after) => new Json
        {
            ["kind"] = "object",
            ["action"] = before.IsNull ? "created" : after.IsNull ? "deleted" : "changed",
            ["subject"] = paths[id],
            ["id"] = id,
            ["diff"] = Diff(before, after),
        };

        /// <param name="later">The records of other calls since, oldest first.</param>
        public IEnumerable<Json> Conflicts(IReadOnlyList<Json> later) => conflicts.Select(conflict =>
        {
            var laterCall = later.LastOrDefault(record => record["changes"].Has(conflict.Key));
            return new Json
            {
                ["subject"] = scene.Find(conflict.Key)?.Path() ?? paths[conflict.Key],
                ["message"] = laterCall == null ? $"{conflict.Value}, in the engine" : conflict.Value,
                ["callId"] = laterCall?["id"],
            };
        });

        /// <summary>
        /// Takes them back. <paramref name="commit"/> is given the undo's own changes, and may still refuse.
        /// </summary>
        public void Apply(System.Action<Json> commit)
        {
            var changes = new Json();
            foreach (var id in wanted.Keys)
                changes[id] = new Json { ["path"] = paths[id], ["before"] = present[id], ["after"] = wanted[id] };
            try
            {
                ObjectState.Restore(scene.Engine, wanted);
                commit(changes);
            }
            catch
            {
                ObjectState.Restore(scene.Engine, present);
                throw;
            }
        }

        void Rewind(string id, List<Json> changes)
        {
            var named = changes.SelectMany(change => new[] { change["before"], change["after"] })
                .Aggregate(Json.Null, (all, state) => ObjectState.Merged(all, state["components"]));
            var state = present[id] = ObjectState.Read(scene.Find(id), scene.Engine, named);
            paths[id] = (string)changes.Last()["path"];
            wanted[id] = state;
            var (first, last) = (changes[0]["before"], changes.Last()["after"]);
            if (ObjectState.Same(state, first))
            {
                if (!ObjectState.Same(state, last)) absent[id] = last;
                if (!state.IsNull) return;
            }
            foreach (var change in Enumerable.Reverse(changes))
            {
                if (!ObjectState.Same(state, change["after"]) && !(present[id].IsNull && first.IsNull))
                    conflicts[id] = present[id].IsNull ? "was deleted later" : "was changed later";
                state = ObjectState.Over(change["before"], state);
            }
            wanted[id] = state;
        }

        void CheckHierarchy()
        {
            var trashed = new HashSet<string>(scene.Engine.Trash.Subtree().Select(item => item.Id));
            foreach (var id in wanted.Keys)
            {
                if (wanted[id].IsNull)
                {
                    var strays = scene.Find(id)?.Children.Where(child => !wanted.ContainsKey(child.Id));
                    foreach (var child in strays ?? Enumerable.Empty<IEngineObject>())
                        conflicts[child.Id] = $"was put under \"{paths[id]}\" later";
                }
                else if (present[id].IsNull && !trashed.Contains(id)) conflicts[id] = "is gone for good";
                else if (ParentAfter(id) is { } parent && !ExistsAfter(parent))
                    conflicts[id] = "had a parent that was deleted later";
                else if (IsOwnAncestorAfter(id)) conflicts[id] = "has other ancestors now, which were moved later";
            }
        }

        bool ExistsAfter(string id) => wanted.TryGetValue(id, out var state) ? !state.IsNull : scene.Find(id) != null;

        string ParentAfter(string id) =>
            wanted.TryGetValue(id, out var state) ? (string)state["parent"] : scene.Find(id)?.Parent?.Id;

        bool IsOwnAncestorAfter(string id)
        {
            var seen = new HashSet<string>();
            while (id != null && seen.Add(id)) id = ParentAfter(id);
            return id != null;
        }

        static string Diff(Json before, Json after)
        {
            var (old, now) = (Lines(before).ToList(), Lines(after).ToList());
            return string.Join(
                "\n", old.Except(now).Select(line => $"-{line}").Concat(now.Except(old).Select(line => $"+{line}")));
        }

        static IEnumerable<string> Lines(Json state)
        {
            if (state.IsNull) return Enumerable.Empty<string>();
            var shown = state.With(new Json
            {
                ["position"] = Vec.Of(state["position"]).Mirrored.Rounded(),
                ["rotation"] = Quat.Of(state["rotation"]).Mirrored.ToEuler().Rounded(3),
                ["scale"] = Vec.Of(state["scale"]).Rounded(),
                ["place"] = null,
                ["components"] = null,
            });
            return shown.With(state["components"]).WithoutNulls().Members.Select(
                each => MessageText.Clip($"{each.Key}: {each.Value}", 1000));
        }
    }
}
