using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;

namespace PieHost
{
    /// <summary>
    /// One call of <c>scene_object_edit</c>. The host has checked and normalized each edit, as far as it can without
    /// the scene.
    /// </summary>
    sealed class Edits
    {
        const int MaxNewObjects = 20_000;
        static readonly TimeSpan MaxBatchTime = TimeSpan.FromSeconds(5);

        readonly Hierarchy scene;
        readonly Transaction transaction;
        readonly ComponentEdits components;
        readonly List<string> subjects = new List<string>(), made = new List<string>();
        readonly int maxObjects;

        Edits(Hierarchy scene)
        {
            this.scene = scene;
            transaction = new Transaction(scene);
            components = new ComponentEdits(scene.Engine, transaction);
            maxObjects = scene.Count + MaxNewObjects;
        }

        /// <summary>
        /// All or nothing. <paramref name="commit"/> is given the result and the changes, and may still refuse.
        /// </summary>
        public static Json Apply(Hierarchy scene, Json args, Action<Json, Json> commit)
        {
            var edits = new Edits(scene);
            try
            {
                var isBatch = !args["edits"].IsNull;
                var summary = isBatch ? edits.Batch(args) : edits.One(args);
                var changes = edits.transaction.Finish();
                var result = edits.Result(summary, changes, isBatch);
                commit(result, changes);
                return result;
            }
            catch
            {
                edits.transaction.RollBack();
                throw;
            }
        }

        string Batch(Json args)
        {
            var (batch, spent) = (args["edits"].Items, Stopwatch.StartNew());
            for (var at = 0; at < batch.Count; at++)
            {
                try
                {
                    if (spent.Elapsed > MaxBatchTime)
                        throw new PieException("TOO_LARGE", "This batch takes too long. Split it into smaller ones.");
                    One(batch[at]);
                }
                catch (PieException error)
                {
                    throw new PieException(
                        error.Code, $"edits[{at}]: {error.Message} No edit of the batch was applied.", error.Details);
                }
            }
            return $"Applied {MessageText.Count(batch.Count, "edit")}.";
        }

        string One(Json edit)
        {
            var action = (string)edit["action"];
            if (!edit["prefab"].IsNull)
                throw new PieException("UNSUPPORTED", "The host's prefabs cannot be used in Unity.");
            // Now, before a copy can share its name.
            var parent = (string)edit["parent"] is { Length: > 0 } wanted ? scene.Resolve(wanted) : null;
            if (action == "create") return $"Created \"{Set(Create(edit), edit, parent).Path()}\".";
            var target = scene.Resolve((string)edit["target"]);
            if (action == "destroy") return Destroy(target);
            if (action == "duplicate")
                return $"Duplicated \"{target.Name}\" as \"{Set(Duplicate(target, edit), edit, parent).Path()}\".";
            return $"Updated \"{Set(target, edit, parent).Path()}\".";
        }

        IEngineObject Create(Json edit)
        {
            bool Sets(string component) => !edit["components"][component].IsNull;
            var kind = (string)edit["primitive"] ?? new[] { "camera", "light" }.FirstOrDefault(Sets) ?? "object";
            return Adopt(scene.Engine.Create(), edit, char.ToUpperInvariant(kind[0]) + kind.Substring(1));
        }

        IEngineObject Duplicate(IEngineObject original, Json edit)
        {
            if (scene.Count + original.Subtree().Count > maxObjects)
                throw new PieException(
                    "TOO_LARGE", $"One call can add {MaxNewObjects} objects. Copy fewer at a time.");
            return Adopt(scene.Engine.Duplicate(original), edit, original.Name);
        }

        IEngineObject Adopt(IEngineObject item, Json edit, string defaultName)
        {
            item.Name = (string)edit["name"] ?? scene.FreeName(defaultName);
            item.Subtree().ForEach(transaction.Made);
            made.Add(item.Id);
            return item;
        }

        string Destroy(IEngineObject target)
        {
            var doomed = target.Subtree();
            doomed.ForEach(item => transaction.Touch(item));
            target.Parent = scene.Engine.Trash;
            doomed.ForEach(scene.Remove);
            var below = doomed.Count > 1 ? $" and {MessageText.Count(doomed.Count - 1, "object")} under it" : "";
            return $"Destroyed \"{target.Name}\"{below}.";
        }

        IEngineObject Set(IEngineObject item, Json edit, IEngineObject parent)
        {
            transaction.Touch(item);
            if (parent != null && parent.IsWithin(item))
                throw PieException.Invalid($"\"{item.Name}\" cannot be put under itself, or under what is under it.");
            if (edit.Has("parent")) item.Parent = parent;
            if ((string)edit["name"] is { } name)
            {
                scene.Remove(item);
                item.Name = name;
                scene.Add(item);
            }
            if (!edit["position"].IsNull) item.Position = Vec.Of(edit["position"]).Mirrored;
            if (!edit["rotation"].IsNull) item.Rotation = Quat.FromEuler(Vec.Of(edit["rotation"])).Mirrored;
            if (!edit["scale"].IsNull) item.Scale = Vec.Of(edit["scale"]);
            if (!edit["active"].IsNull) item.Active = (bool)edit["active"];
            if (!edit["layer"].IsNull) item.Layer = (int)edit["layer"];
            if (edit["tags"] is { IsNull: false } tags)
                ComponentEdits.Note(item, "tags", tags.Items.Count == 0 && item.Tag == null ? null : tags);
            subjects.Add(item.Id);
            var edits = ComponentsOf(edit);
            if (!edit["remove"].IsNull) CheckCleared(item, edit["remove"], edits);
            subjects.AddRange(components.Apply(item, edits).Select(mesh => mesh.Id));
            return item;
        }

        /// <summary>The host has made <c>remove</c> into nulls. Clearing a field must not add its component.</summary>
        void CheckCleared(IEngineObject item, Json paths, Json edits)
        {
            var present = ObjectView.Components(item, scene.Engine).Members.Keys.Concat(item.ByType().Keys);
            foreach (var name in paths.Items.Select(path => ((string)path).Split('.')[0]).Except(present))
            {
                if (name != "material" && !edits[name].IsNull && edits[name].Members.Values.All(value => value.IsNull))
                    throw PieException.Invalid($"remove: \"{item.Name}\" has no {MessageText.Clip(name)}.");
            }
        }

        Json Result(string summary, Json changes, bool isBatch)
        {
            int Tally(bool was, bool now) =>
                changes.Members.Values.Count(each => each["before"].IsNull != was && each["after"].IsNull != now);
            var objects = subjects.Distinct().Select(scene.Find).Where(item => item != null).ToList();
            var listed = objects.Take(ObjectView.MaxListed).Select(item => ObjectView.Info(item, scene.Engine));
            return new Json
            {
                ["summary"] = summary,
                ["objects"] = Json.Array(listed),
                ["created"] = Tally(was: false, now: true),
                ["updated"] = Tally(was: true, now: true),
                ["destroyed"] = Tally(was: true, now: false),
                ["createdIds"] = isBatch ? Json.Array(made.Where(id => scene.Find(id) != null)) : null,
                ["truncated"] = objects.Count > ObjectView.MaxListed
                    ? $"{ObjectView.MaxListed} of {objects.Count} objects are listed. scene_query finds the rest."
                    : null,
            }.WithoutNulls();
        }

        /// <summary>Its <c>components</c>, with <c>primitive</c> and <c>color</c> written out.</summary>
        static Json ComponentsOf(Json edit)
        {
            var all = new Json().With(edit["components"]);
            foreach (var (component, field) in new[] { ("mesh", "primitive"), ("material", "color") })
            {
                if (!edit[field].IsNull) all[component] = all[component].With(new Json { [field] = edit[field] });
            }
            return all;
        }
    }
}
