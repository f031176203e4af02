using System.Collections.Generic;
using System.Linq;

namespace PieHost
{
    /// <summary>An engine's object as the host's contract describes it, in glTF's axes.</summary>
    static class ObjectView
    {
        public const int MaxListed = 100;
        static readonly string[] Primitives = { "cube", "sphere", "capsule", "cylinder", "plane", "quad" };

        public static Json Ref(IEngineObject item) =>
            new Json { ["id"] = item.Id, ["name"] = item.Name, ["path"] = item.Path() };

        public static Json Found(IEngineObject item) =>
            Ref(item).With(new Json { ["worldPosition"] = item.WorldPosition.Mirrored.Rounded() });

        /// <summary>Its own fields, which depend on no other object.</summary>
        public static Json Own(IEngineObject item, IEngine engine) => new Json
        {
            ["id"] = item.Id,
            ["name"] = item.Name,
            ["parent"] = item.Parent?.Id,
            ["active"] = item.Active,
            ["tags"] = Tags(item),
            ["layer"] = item.Layer,
            ["position"] = item.Position.Mirrored.Rounded(),
            ["rotation"] = item.Rotation.Mirrored.ToEuler().Rounded(3),
            ["scale"] = item.Scale.Rounded(),
            ["components"] = Components(item, engine),
        }.WithoutNulls();

        public static Json Info(IEngineObject item, IEngine engine) =>
            Found(item).With(Own(item, engine)).With(new Json { ["childCount"] = item.Children.Count() });

        /// <summary>Its components by their types' names, with every member that an edit can set.</summary>
        public static Json EngineComponents(IEngineObject item, IEngine engine)
        {
            var all = new Json();
            foreach (var component in item.ByType())
            {
                var members = Members.Of(component.Value, engine);
                all[component.Key] = members.Read(component.Value, members.Names);
            }
            return all;
        }

        /// <summary>Of several with one type, the first.</summary>
        public static Dictionary<string, object> ByType(this IEngineObject item) =>
            item.Components.GroupBy(each => each.GetType().Name).ToDictionary(
                group => group.Key, group => group.First());

        public static Json Notes(IEngineObject item) => item.Notes == null ? new Json() : Json.Parse(item.Notes);

        public static Json Tags(IEngineObject item) =>
            Notes(item)["tags"].Or(item.Tag == null ? Json.Array() : Json.Array(item.Tag));

        public static Json Components(IEngineObject item, IEngine engine)
        {
            var all = new Json { ["data"] = Notes(item)["data"] };
            if (item.Mesh is { } mesh)
            {
                all["mesh"] = Primitives.Contains(mesh)
                    ? new Json { ["primitive"] = mesh }
                    : new Json { ["index"] = 0 };
                all["mesh"]["enabled"] = item.MeshEnabled;
                if (item.Material is { } material) all["material"] = Material(engine.ReadMaterial(material));
            }
            foreach (var component in item.ByType())
            {
                if (ComponentMapping.OfType(component.Key) is { } kind && !all.Has(kind.Name))
                    all[kind.Name] = kind.Get(component.Value, engine);
            }
            return all.WithoutNulls();
        }

        /// <summary>
        /// In the engine's space, around its own mesh and the visible ones under it. Null if there are none.
        /// </summary>
        public static Box? Bounds(IEngineObject item) => Around(
            item.Subtree().Where(each => each.Mesh != null && (each.Order == item.Order || IsVisible(each))));

        public static Box? Around(IEnumerable<IEngineObject> meshes) =>
            meshes.Aggregate((Box?)null, (all, each) => all?.With(each.MeshBounds) ?? each.MeshBounds);

        public static bool IsVisible(IEngineObject item) => item.Mesh != null && item.MeshEnabled && item.IsShown();

        static Json Material(Surface surface) => new Json
        {
            ["enabled"] = true,
            ["color"] = Colors.Hex(surface.Color),
            ["metallic"] = System.Math.Round(surface.Metallic, 5),
            ["roughness"] = System.Math.Round(surface.Roughness, 5),
            ["emissive"] = surface.Emissive.Take(3).Any(channel => channel > 0) ? Colors.Hex(surface.Emissive) : null,
        }.WithoutNulls();
    }
}
