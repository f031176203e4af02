using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace PieHost
{
    /// <summary>
    /// <c>scene_runtime</c>: the public members of the scene's objects and of any type, by a path such as
    /// <c>scene.Player.Health.current</c> or <c>UnityEngine.Time.timeScale</c>. Values are in the engine's own space.
    /// </summary>
    sealed class RuntimeTree
    {
        const string NotFound = "RUNTIME_PATH_NOT_FOUND";
        const int MaxListed = 1000;

        readonly IEngine engine;
        readonly FrameClock clock;

        public RuntimeTree(IEngine engine, FrameClock clock)
        {
            this.engine = engine;
            this.clock = clock;
        }

        public Json Use(Json args)
        {
            var (op, path) = ((string)args["op"], (string)args["path"] ?? "");
            try
            {
                var node = Find(path, out var owner);
                return op switch
                {
                    "has" => true,
                    "members" => Json.Array(Names(node).Distinct().Take(MaxListed)),
                    "get" => Show(node),
                    _ => node is Methods methods
                        ? Show(Call(methods, owner, args["args"].Items, path))
                        : throw new PieException(
                            "RUNTIME_MEMBER_NOT_CALLABLE", $"\"{path}\" is not a method. Use `get`."),
                };
            }
            catch (PieException error) when (op == "has" && error.Code == NotFound)
            {
                return false;
            }
            catch (TargetInvocationException thrown)
            {
                var cause = thrown.InnerException;
                throw new PieException(
                    "RUNTIME_CALL_FAILED", $"\"{path}\" threw {cause.GetType().Name}: {cause.Message}");
            }
        }

        object Call(Methods methods, IEngineObject owner, IReadOnlyList<Json> arguments, string path)
        {
            try
            {
                return methods.Call(arguments, path);
            }
            finally
            {
                engine.MarkChanged();
                if (owner is { Exists: true }) owner.MarkChanged();
            }
        }

        /// <param name="owner">The scene's object that the path goes through, if any.</param>
        object Find(string path, out IEngineObject owner)
        {
            owner = null;
            object node = this;
            var steps = path == "" ? Array.Empty<string>() : path.Split('.');
            for (int at = 0, length; at < steps.Length; at += length)
            {
                // A type's full name has dots, and so may an object's.
                var dotted = node is RuntimeTree or Hierarchy;
                var next = node;
                length = dotted ? steps.Length - at : 1;
                while (length > 0 && !TryStep(node, string.Join(".", steps, at, length), out next)) length--;
                if (length == 0) throw Missing(node, string.Join(".", steps, 0, at), MessageText.Clip(steps[at]));
                node = next;
                owner = node as IEngineObject ?? owner;
            }
            return node;
        }

        PieException Missing(object node, string path, string name) => new PieException(NotFound, node == this
            ? $"There is no \"{name}\" with that path. Start with time, scene, or a type such as UnityEngine.Time."
            : $"\"{path}\" has no \"{name}\".{MessageText.Hint(name, Names(node))}");

        bool TryStep(object node, string name, out object next)
        {
            next = null;
            switch (node)
            {
                case null or Methods:
                    return false;
                case RuntimeTree _:
                    next = name switch
                    {
                        "time" => clock.Info,
                        "scene" => new Hierarchy(engine),
                        _ => Statics.Named(name),
                    };
                    return next != null;
                case Hierarchy scene:
                    var known = scene.Find(name) != null || scene.Named(name).Any() || scene.AtPath(name).Any();
                    return (next = known ? scene.Resolve(name) : null) != null;
                case IEngineObject item:
                    if (name == "gameObject") return (next = item.Native) != null;
                    return item.ByType().TryGetValue(name, out next)
                        || TryStep(ObjectView.Info(item, engine), name, out next);
                case Json { Kind: JsonKind.Array } list:
                    return TryStep(list.Items.ToList(), name, out next);
                case Json json:
                    return (next = json.Kind == JsonKind.Object && json.Has(name) ? json[name] : null) != null;
                case IList list when int.TryParse(name, out var index) && index >= 0 && index < list.Count:
                    next = list[index];
                    return true;
                case IDictionary map when map.Keys.Cast<object>()
                    .FirstOrDefault(each => each.ToString() == name) is { } key:
                    next = map[key];
                    return true;
                default:
                    var members = Reflected(node).Where(member => member.Name == name).ToList();
                    if (members.Count == 0) return false;
                    var owner = node is Statics ? null : node;
                    next = members[0] is MethodInfo
                        ? new Methods(owner, members.OfType<MethodInfo>())
                        : Members.Get(members[0], owner);
                    return true;
            }
        }

        IEnumerable<string> Names(object node) => node switch
        {
            null or Methods => Enumerable.Empty<string>(),
            RuntimeTree _ => new[] { "time", "scene" },
            Hierarchy scene => scene.OldestFirst.Select(item => item.Name),
            IEngineObject item => Names(ObjectView.Info(item, engine)).Append("gameObject").Concat(item.ByType().Keys),
            Json json => json.Kind == JsonKind.Object ? json.Members.Keys : Enumerable.Empty<string>(),
            _ => Reflected(node).Where(member => member is not MethodInfo { IsSpecialName: true })
                .Select(member => member.Name),
        };

        // No getter is run just to show an object, since some have effects.
        Json Show(object node, bool nested = false) => node switch
        {
            null => Json.Null,
            Json json => json,
            IEngineObject item => ObjectView.Info(item, engine),
            Methods methods => methods.ToString(),
            RuntimeTree or Hierarchy or Statics => Json.Array(Names(node).Distinct().Take(MaxListed)),
            ICollection items when !nested =>
                Json.Array(items.Cast<object>().Take(MaxListed).Select(each => Show(each, nested: true))),
            _ when PlainValues.IsPlain(node.GetType()) => PlainValues.ToJson(node),
            _ => new Json
            {
                ["type"] = node.GetType().FullName, ["text"] = MessageText.Clip(node.ToString() ?? "", 1000),
            },
        };

        static IEnumerable<MemberInfo> Reflected(object node) => (node is Statics statics
                ? statics.Type.GetMembers(BindingFlags.Public | BindingFlags.Static | BindingFlags.FlattenHierarchy)
                : node.GetType().GetMembers(BindingFlags.Public | BindingFlags.Instance))
            .Where(member => Members.IsReadable(member) || member is MethodInfo { ContainsGenericParameters: false });

        sealed class Statics
        {
            public Type Type { get; private set; }

            public static Statics Named(string name)
            {
                var types = Types.Named(name).Where(type => !type.ContainsGenericParameters).ToList();
                var type = types.Count == 1 ? types[0] : types.Find(each => each.FullName == name);
                if (type == null && types.Count > 0)
                    throw new PieException(
                        "AMBIGUOUS", $"Give one of {string.Join(", ", types.Select(each => each.FullName))}.");
                return type == null ? null : new Statics { Type = type };
            }
        }
    }
}
