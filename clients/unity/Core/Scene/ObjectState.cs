using System;
using System.Collections.Generic;
using System.Linq;

namespace PieHost
{
    /// <summary>
    /// An object's state as JSON, in the engine's own terms, so that it can be journaled and put back exactly.
    /// Null is the state of an object that does not exist.
    /// </summary>
    static class ObjectState
    {
        /// <summary>
        /// Many properties follow from other objects, as a body's position does, and would show changes that nobody
        /// made. So a state has a component's fields, what the host's components use, and the members in
        /// <paramref name="also"/>, which has the shape of its <c>components</c>.
        /// </summary>
        public static Json Read(IEngineObject item, IEngine engine, Json also)
        {
            if (item == null) return Json.Null;
            var components = new Json();
            foreach (var component in item.ByType())
            {
                var members = Members.Of(component.Value, engine);
                var used = ComponentMapping.OfType(component.Key)?.UsedMembers ?? new[] { "enabled" };
                components[component.Key] =
                    members.Read(component.Value, members.Fields.Union(used).Union(also[component.Key].Members.Keys));
            }
            return new Json
            {
                ["name"] = item.Name,
                ["parent"] = item.Parent?.Id,
                ["place"] = item.Place,
                ["active"] = item.Active,
                ["layer"] = item.Layer,
                ["position"] = item.Position.ToJson(),
                ["rotation"] = item.Rotation.ToJson(),
                ["scale"] = item.Scale.ToJson(),
                ["notes"] = item.Notes,
                ["mesh"] = item.Mesh,
                ["meshEnabled"] = item.Mesh == null ? Json.Null : item.MeshEnabled,
                ["material"] = item.Mesh == null ? null : item.Material,
                ["components"] = components,
            };
        }

        /// <summary>Siblings' order does not count, nor does a member that only one of them has.</summary>
        public static bool Same(Json a, Json b)
        {
            if (a.IsNull || b.IsNull) return a.IsNull && b.IsNull;
            var (ours, theirs) = (a["components"], b["components"]);
            return a.Members.All(each => each.Key is "place" or "components" || Close(each.Value, b[each.Key]))
                && ours.Members.Count == theirs.Members.Count
                && ours.Members.All(type => theirs.Has(type.Key) && type.Value.Members.All(
                    each => !theirs[type.Key].Has(each.Key) || Close(each.Value, theirs[type.Key][each.Key])));
        }

        /// <summary>The components of both, with the second's members on top.</summary>
        public static Json Merged(Json first, Json second) => Json.Object(first.With(second).Members.Select(
            type => new KeyValuePair<string, Json>(type.Key, first[type.Key].With(second[type.Key]))));

        /// <summary><paramref name="state"/>, with the members that only <paramref name="under"/> has.</summary>
        public static Json Over(Json state, Json under)
        {
            if (state.IsNull) return state;
            var kept = Merged(under["components"], state["components"]).Members.Where(
                type => state["components"].Has(type.Key));
            return state.With(new Json { ["components"] = Json.Object(kept) });
        }

        /// <summary>Gives these objects these states, taking them out of the trash or putting them in it.</summary>
        public static void Restore(IEngine engine, IReadOnlyDictionary<string, Json> states)
        {
            var all = engine.Roots.Append(engine.Trash).SelectMany(root => root.Subtree()).ToDictionary(
                item => item.Id);
            var living = states.Where(each => !each.Value.IsNull)
                .Select(each => (item: all[each.Key], state: each.Value)).ToList();
            var moved = living.FindAll(each => each.item.Parent?.Id != (string)each.state["parent"]);
            foreach (var (item, _) in moved) item.Parent = null; // First, or two that trade places would form a cycle.
            foreach (var (item, state) in moved.OrderBy(each => each.item.Order))
            {
                if ((string)state["parent"] is { } parent) item.Parent = all[parent];
                item.Place = state["place"];
            }
            foreach (var id in states.Keys.Where(id => states[id].IsNull && all.ContainsKey(id)))
            {
                if (!all[id].IsWithin(engine.Trash)) all[id].Parent = engine.Trash;
            }
            foreach (var (item, state) in living) Write(item, engine, state);
        }

        // Only what differs is set, so that Unity does not record the rest as a prefab's overrides.
        static void Write(IEngineObject item, IEngine engine, Json state)
        {
            var now = Read(item, engine, Json.Null);
            bool Differs(string key) => !now[key].Equals(state[key]);
            if (Differs("name")) item.Name = (string)state["name"];
            if (Differs("active")) item.Active = (bool)state["active"];
            if (Differs("layer")) item.Layer = (int)state["layer"];
            if (Differs("position")) item.Position = Vec.Of(state["position"]);
            if (Differs("rotation")) item.Rotation = Quat.Of(state["rotation"]);
            if (Differs("scale")) item.Scale = Vec.Of(state["scale"]);
            if (Differs("notes")) item.Notes = (string)state["notes"];
            if (Differs("mesh")) item.Mesh = (string)state["mesh"];
            if (item.Mesh != null && Differs("meshEnabled")) item.MeshEnabled = (bool)state["meshEnabled"];
            if (item.Mesh != null && Differs("material")) item.Material = (string)state["material"];
            foreach (var extra in item.ByType().Reverse().Where(each => !state["components"].Has(each.Key)))
                item.Remove(extra.Value);
            foreach (var type in state["components"].Members)
            {
                var component = ComponentEdits.Ensure(item, engine, type.Key);
                var members = Members.Of(component, engine);
                // The script may have lost a field since.
                members.Write(
                    component, Json.Object(type.Value.Members.Where(each => members.Names.Contains(each.Key))));
            }
            item.MarkChanged();
        }

        // An engine need not give back the last bit of what it was given: Unity normalises a rotation.
        static bool Close(Json a, Json b) => a.Kind == b.Kind && a.Kind switch
        {
            JsonKind.Number when !(a.IsWhole && b.IsWhole) =>
                Math.Abs((double)a - (double)b) <= 3e-7 * Math.Max(1, Math.Abs((double)a)),
            JsonKind.Array => a.Items.Count == b.Items.Count && a.Items.Zip(b.Items, Close).All(same => same),
            _ => a.Equals(b),
        };
    }
}
