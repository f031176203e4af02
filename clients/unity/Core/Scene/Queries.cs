using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace PieHost
{
    /// <summary><c>scene_query</c> and <c>scene_object_inspect</c>.</summary>
    static class Queries
    {
        const int MaxInPage = 500;
        static readonly string[] Transform = { "parent", "position", "rotation", "scale", "active" };

        public static Json Query(Hierarchy scene, Json args)
        {
            var matches = Matches(scene, args).OrderBy(item => item.Order).ToList();
            var after = LastSeen((string)args["cursor"]);
            var remaining = matches.FindAll(item => item.Order > after);
            var shown = remaining.Take((int)Math.Min((double)args["limit"].Or(20), MaxInPage)).ToList();
            var page = new Json
            {
                ["summary"] = $"Found {MessageText.Count(matches.Count, "object")}.",
                ["total"] = matches.Count,
                ["results"] = Json.Array(shown.Select(item => Match(scene, item, args))),
            };
            if (remaining.Count == shown.Count) return page;
            var cursor = shown.Last().Order.ToString(CultureInfo.InvariantCulture);
            page["cursor"] = cursor;
            page["truncated"] =
                $"{remaining.Count - shown.Count} more to come. Repeat the query with cursor \"{cursor}\".";
            return page;
        }

        public static Json Inspect(Hierarchy scene, Json args)
        {
            var item = scene.Resolve((string)args["target"]);
            var children = item.Children.OrderBy(child => child.Order).ToList();
            var info = ObjectView.Info(item, scene.Engine);
            info["summary"] = $"Found \"{item.Path()}\".";
            info["activeInHierarchy"] = item.IsShown();
            info["children"] = Json.Array(children.Take(ObjectView.MaxListed).Select(ObjectView.Ref));
            info["engineComponents"] = ObjectView.EngineComponents(item, scene.Engine);
            if (children.Count > ObjectView.MaxListed)
                info["truncated"] = $"Only the first {ObjectView.MaxListed} children are listed. "
                    + $"scene_query with path \"{item.Path()}/*\" pages through all.";
            return info.With(Bounds(item));
        }

        static Json Match(Hierarchy scene, IEngineObject item, Json args)
        {
            var match = ObjectView.Found(item);
            if (!args["near"].IsNull) match["distance"] = Math.Round(Distance(item, args["near"]), 5);
            if (args["include"].IsNull) return match;
            var parts = args["include"].Items.Select(part => (string)part).ToList();
            var own = ObjectView.Own(item, scene.Engine);
            var fields = parts.SelectMany(part => part == "transform" ? Transform : new[] { part });
            foreach (var field in fields.Where(own.Has)) match[field] = own[field];
            return parts.Contains("bounds") ? match.With(Bounds(item)) : match;
        }

        /// <summary>An object with the field <c>bounds</c>, or with none if there is no mesh.</summary>
        static Json Bounds(IEngineObject item) => ObjectView.Bounds(item)?.Mirrored is { } box
            ? new Json
            {
                ["bounds"] = new Json
                {
                    ["min"] = box.Min.Rounded(), ["max"] = box.Max.Rounded(),
                    ["center"] = box.Center.Rounded(), ["size"] = box.Size.Rounded(),
                },
            }
            : new Json();

        static IEnumerable<IEngineObject> Matches(Hierarchy scene, Json args)
        {
            var found = (string)args["path"] is { Length: > 0 } path ? AtPattern(scene, path) : scene.OldestFirst;
            if ((string)args["name"] is { Length: > 0 } name)
                found = found.Where(item => Fits(item.Name, name.Split('*')));
            if ((string)args["tag"] is { Length: > 0 } tag)
                found = found.Where(item => ObjectView.Tags(item).Items.Any(own => Fits((string)own, tag.Split('*'))));
            if (!args["layer"].IsNull) found = found.Where(item => item.Layer == (int)args["layer"]);
            if ((string)args["component"] is { } component)
                found = found.Where(item => ObjectView.Components(item, scene.Engine).Has(component));
            if (args["near"] is { IsNull: false } near)
                found = found.Where(item => Distance(item, near) <= (double)near["radius"]);
            return found;
        }

        /// <summary>Each name of the path may have a *, and ** stands for any number of names.</summary>
        static IEnumerable<IEngineObject> AtPattern(Hierarchy scene, string pattern)
        {
            var parts = (pattern.Trim('/') is { Length: > 0 } trimmed ? trimmed : "*").Split('/').ToList();
            if (parts.Last() == "**") parts.Add("*");
            var plain = parts.TakeWhile(part => !part.Contains("*")).ToList();
            var found = plain.Count > 0 ? scene.AtPath(string.Join("/", plain)).ToList() : new List<IEngineObject>();
            var below = plain.Count > 0 ? found.SelectMany(item => item.Children) : scene.Engine.Roots;
            foreach (var part in parts.Skip(plain.Count))
            {
                var candidates = part == "**"
                    ? below.SelectMany(item => item.Subtree()).GroupBy(item => item.Id).Select(same => same.First())
                    : below.Where(item => Fits(item.Name, part.Split('*')));
                found = candidates.ToList();
                below = part == "**" ? found : found.SelectMany(item => item.Children);
            }
            return found;
        }

        // Not a regex, which a pattern with many stars could keep busy on the main thread.
        static bool Fits(string name, string[] parts)
        {
            const StringComparison anyCase = StringComparison.OrdinalIgnoreCase;
            if (parts.Length == 1) return name.Equals(parts[0], anyCase);
            if (!name.StartsWith(parts[0], anyCase)) return false;
            var at = parts[0].Length;
            foreach (var part in parts.Skip(1).Take(parts.Length - 2))
            {
                at = name.IndexOf(part, at, anyCase);
                if (at < 0) return false;
                at += part.Length;
            }
            return name.Substring(at).EndsWith(parts.Last(), anyCase);
        }

        static double Distance(IEngineObject item, Json near) =>
            (item.WorldPosition.Mirrored - Vec.Of(near["position"])).Length;

        static long LastSeen(string cursor)
        {
            if (string.IsNullOrEmpty(cursor)) return long.MinValue;
            if (long.TryParse(cursor, NumberStyles.None, CultureInfo.InvariantCulture, out var order)) return order;
            throw PieException.Invalid(
                $"cursor: \"{MessageText.Clip(cursor)}\" is not a cursor. Give the last page's, or none.");
        }
    }
}
