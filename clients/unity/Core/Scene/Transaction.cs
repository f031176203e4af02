using System.Collections.Generic;

namespace PieHost
{
    /// <summary>One call's changes to the scene. Call <c>Touch</c> on each object before changing it.</summary>
    sealed class Transaction
    {
        readonly Hierarchy scene;
        readonly Dictionary<string, Json> before = new Dictionary<string, Json>();
        readonly Json named = new Json(), paths = new Json(); // By id.

        public Transaction(Hierarchy scene) => this.scene = scene;

        public void Made(IEngineObject item)
        {
            before[item.Id] = Json.Null;
            scene.Add(item);
        }

        /// <param name="members">Members of its components that are about to change, by type.</param>
        public void Touch(IEngineObject item, Json members = null)
        {
            var id = item.Id;
            if (before.TryGetValue(id, out var first) && members == null) return;
            named[id] = ObjectState.Merged(named[id], members ?? Json.Null);
            if (first is { IsNull: true }) return; // This call made it.
            var now = ObjectState.Read(item, scene.Engine, named[id]);
            before[id] = first == null ? now : ObjectState.Over(first, now);
            paths[id] = item.Path();
        }

        /// <summary>
        /// By id: the <c>path</c>, <c>before</c> and <c>after</c> of each object that is not as it was.
        /// </summary>
        public Json Finish()
        {
            var changes = new Json();
            foreach (var id in before.Keys)
            {
                var item = scene.Find(id);
                var after = ObjectState.Read(item, scene.Engine, named[id]);
                // One that was made and destroyed is kept, for it may be in the trash under one that comes back.
                if (!after.IsNull && ObjectState.Same(before[id], after)) continue;
                item?.MarkChanged();
                var path = item?.Path() ?? (string)paths[id] ?? id;
                changes[id] = new Json { ["path"] = path, ["before"] = before[id], ["after"] = after };
            }
            return changes;
        }

        public void RollBack()
        {
            if (before.Count > 0) ObjectState.Restore(scene.Engine, before);
        }
    }
}
