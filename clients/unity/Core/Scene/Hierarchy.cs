using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace PieHost
{
    /// <summary>
    /// The scene's objects by id, name and path. One is made for each call, as the user edits between them.
    /// </summary>
    sealed class Hierarchy
    {
        const int MaxStemLength = 190;
        static readonly Regex Numbered = new Regex(@"(?<=\S) [0-9]+\z");

        readonly Dictionary<string, IEngineObject> byId = new Dictionary<string, IEngineObject>();
        readonly Dictionary<string, HashSet<string>> byName =
            new Dictionary<string, HashSet<string>>(StringComparer.OrdinalIgnoreCase);

        /// <summary>For a name's stem, a number below which none is free.</summary>
        readonly Dictionary<string, int> searchFrom = new(StringComparer.OrdinalIgnoreCase);

        public Hierarchy(IEngine engine)
        {
            if (engine.Unavailable is { } why) throw new PieException("ENGINE_BUSY", why);
            Engine = engine;
            foreach (var item in engine.Roots.SelectMany(root => root.Subtree())) Add(item);
        }

        public IEngine Engine { get; }
        public int Count => byId.Count;
        public IEnumerable<IEngineObject> OldestFirst => byId.Values.OrderBy(item => item.Order);

        public IEngineObject Find(string id) => byId.TryGetValue(id, out var item) ? item : null;

        public void Add(IEngineObject item)
        {
            byId[item.Id] = item;
            if (!byName.TryGetValue(item.Name, out var ids)) byName[item.Name] = ids = new HashSet<string>();
            ids.Add(item.Id);
        }

        public void Remove(IEngineObject item)
        {
            byId.Remove(item.Id);
            if (byName.TryGetValue(item.Name, out var ids)) ids.Remove(item.Id);
            var stem = Numbered.Replace(item.Name, "");
            if (searchFrom.TryGetValue(stem, out var from)
                && int.TryParse(item.Name.Substring(stem.Length), out var freed))
                searchFrom[stem] = Math.Max(2, Math.Min(from, freed));
        }

        /// <summary>The one object with this id, path or name. Case matters only where it tells two apart.</summary>
        public IEngineObject Resolve(string target)
        {
            if (Find(target) is { } known) return known;
            var isPath = target.Contains("/");
            var alike = (isPath ? AtPath(target) : Named(target)).ToList();
            var exact = alike.FindAll(item => (isPath ? item.Path() : item.Name) == target.TrimStart('/'));
            var matches = exact.Count > 0 ? exact : alike;
            return matches.Count == 1
                ? matches[0]
                : throw (matches.Count == 0 ? NotFound(target) : Ambiguous(target, matches));
        }

        public IEnumerable<IEngineObject> Named(string name) =>
            (byName.TryGetValue(name, out var ids) ? ids : Enumerable.Empty<string>())
            .Select(Find).Where(item => item != null).OrderBy(item => item.Order);

        public IEnumerable<IEngineObject> AtPath(string path) => Named(path.Split('/').Last())
            .Where(item => item.Path().Equals(path.TrimStart('/'), StringComparison.OrdinalIgnoreCase));

        /// <summary>The name, or else it with the lowest free number from 2: "Cube", "Cube 2", "Cube 3".</summary>
        public string FreeName(string wanted)
        {
            if (!Named(wanted).Any()) return wanted;
            var stem = Numbered.Replace(wanted, "");
            stem = stem.Substring(0, Math.Min(stem.Length, MaxStemLength));
            var number = searchFrom.TryGetValue(stem, out var last) ? last : 2;
            while (Named($"{stem} {number}").Any()) number++;
            searchFrom[stem] = number;
            return $"{stem} {number}";
        }

        PieException NotFound(string target)
        {
            var name = target.Split('/').Last();
            var hint = Named(name).FirstOrDefault() is { } namesake
                ? $" Did you mean \"{namesake.Path()}\"?"
                : MessageText.DidYouMean(name, byId.Values.Select(item => item.Name));
            var advice = hint ?? " It may have been deleted. scene_query lists what there is.";
            return new PieException("NOT_FOUND", $"No object is \"{MessageText.Clip(target, 1000)}\".{advice}");
        }

        static PieException Ambiguous(string target, List<IEngineObject> matches)
        {
            var listed = string.Join(", ", matches.Take(10).Select(item => $"{item.Id} (/{item.Path()})"));
            return new PieException(
                "AMBIGUOUS",
                $"{matches.Count} objects match \"{target}\". Give the id of one: {listed}.",
                new Json { ["candidates"] = Json.Array(matches.Take(10).Select(ObjectView.Ref)) });
        }
    }

    /// <summary>An object's path, ancestors and descendants.</summary>
    static class HierarchyExtensions
    {
        public static string Path(this IEngineObject item) =>
            string.Join("/", item.Lineage().Reverse().Select(each => each.Name));

        /// <summary>It, and then its ancestors.</summary>
        public static IEnumerable<IEngineObject> Lineage(this IEngineObject item)
        {
            for (; item != null; item = item.Parent) yield return item;
        }

        public static bool IsWithin(this IEngineObject item, IEngineObject other) =>
            item.Lineage().Any(each => each.Order == other.Order);

        public static bool IsShown(this IEngineObject item) => item.Lineage().All(each => each.Active);

        /// <summary>It and all under it, parents first.</summary>
        public static List<IEngineObject> Subtree(this IEngineObject item)
        {
            var found = new List<IEngineObject> { item };
            for (var at = 0; at < found.Count; at++) found.AddRange(found[at].Children);
            return found;
        }
    }
}
