using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace PieHost
{
    /// <summary>Adds, changes and removes components: the host's by its names, and any other by its type's.</summary>
    sealed class ComponentEdits
    {
        const int MaxDataBytes = 64 << 10;

        readonly IEngine engine;
        readonly Transaction transaction;

        public ComponentEdits(IEngine engine, Transaction transaction)
        {
            this.engine = engine;
            this.transaction = transaction;
        }

        /// <summary>Returns the objects that took the material, which for a group are the meshes under it.</summary>
        public List<IEngineObject> Apply(IEngineObject item, Json edits)
        {
            var painted = new List<IEngineObject>();
            foreach (var edit in edits.Members.OrderBy(each => each.Key != "mesh"))
            {
                var (name, fields) = (edit.Key, edit.Value);
                if (name == "mesh") SetMesh(item, fields);
                else if (name == "material") painted = Paint(item, fields);
                else if (name == "data") SetData(item, fields);
                else if (name is "text" or "skin" or "source")
                    throw new PieException("UNSUPPORTED", $"components.{name} has no counterpart in Unity.");
                else if (ComponentMapping.All.Any(each => each.Name == name)) SetMapped(item, name, fields);
                else SetMembers(item, name, fields);
            }
            return painted;
        }

        public static void Note(IEngineObject item, string key, Json value)
        {
            var notes = ObjectView.Notes(item).With(new Json { [key] = value }).WithoutNulls();
            item.Notes = notes.Members.Count == 0 ? null : notes.ToString();
        }

        /// <summary>Its component of this type, which is added if it has none.</summary>
        public static object Ensure(IEngineObject item, IEngine engine, string typeName)
        {
            if (item.ByType().TryGetValue(typeName, out var present)) return present;
            var type = TypeNamed(typeName, engine);
            return item.Components.FirstOrDefault(each => each.GetType() == type) ?? item.Add(type)
                ?? throw PieException.Invalid(
                    $"The engine will not add a {typeName} to \"{item.Name}\". Its log says why.");
        }

        static Type TypeNamed(string name, IEngine engine)
        {
            var types = Types.Named(name).Where(type => Types.IsConcrete(type, engine.ComponentBase)).ToList();
            if (types.Count > 1)
                throw new PieException(
                    "AMBIGUOUS", $"components: give one of {string.Join(", ", types.Select(type => type.FullName))}.");
            var known = ComponentMapping.All.Select(each => each.Name).Union(new[] { "mesh", "material", "data" })
                .Concat(Types.Deriving(engine.ComponentBase).Select(type => type.Name));
            return types.FirstOrDefault() ?? throw PieException.Invalid(
                $"components: there is no component \"{MessageText.Clip(name)}\".{MessageText.Hint(name, known)}");
        }

        static void SetMesh(IEngineObject item, Json fields)
        {
            if (fields.IsNull) item.Mesh = null;
            else if ((string)fields["primitive"] is { } shape) item.Mesh = shape;
            else if (item.Mesh == null) throw PieException.Invalid("components.mesh: give it a `primitive`.");
            if (fields.Has("enabled")) item.MeshEnabled = (bool)fields["enabled"].Or(true);
        }

        List<IEngineObject> Paint(IEngineObject item, Json fields)
        {
            if (fields["enabled"].Equals(false))
                throw new PieException("UNSUPPORTED", "Unity cannot switch a material off. Remove it instead.");
            var meshes = item.Mesh != null
                ? new List<IEngineObject> { item }
                : item.Subtree().FindAll(each => each.Mesh != null);
            if (meshes.Count == 0 && !fields.IsNull)
                throw PieException.Invalid(
                    $"\"{item.Name}\" has no mesh to colour, and nothing under it has. Give it a `primitive` too.");
            foreach (var sharing in meshes.GroupBy(mesh => mesh.Material).ToList())
            {
                var material = fields.IsNull
                    ? null
                    : engine.DeriveMaterial(sharing.Key, Repainted(sharing.Key, fields));
                foreach (var mesh in sharing)
                {
                    transaction.Touch(mesh);
                    mesh.Material = material;
                }
            }
            return meshes;
        }

        Surface Repainted(string material, Json fields)
        {
            var (surface, plain) = (material == null ? new Surface() : engine.ReadMaterial(material), new Surface());
            T Value<T>(string name, T old, T initial, Func<Json, T> parse) =>
                !fields.Has(name) ? old : fields[name].IsNull ? initial : parse(fields[name]);
            surface.Color = Value("color", surface.Color, plain.Color, Colors.Parse);
            surface.Emissive = Value("emissive", surface.Emissive, plain.Emissive, Colors.Parse);
            surface.Metallic = Value("metallic", surface.Metallic, plain.Metallic, value => (double)value);
            surface.Roughness = Value("roughness", surface.Roughness, plain.Roughness, value => (double)value);
            return surface;
        }

        static void SetData(IEngineObject item, Json fields)
        {
            var data = fields.IsNull ? fields : ObjectView.Notes(item)["data"].With(fields).WithoutNulls();
            if (Encoding.UTF8.GetByteCount(data.ToString()) > MaxDataBytes)
                throw PieException.Invalid($"components.data: it may take {MaxDataBytes >> 10} KiB as JSON.");
            Note(item, "data", data);
        }

        void SetMapped(IEngineObject item, string name, Json fields)
        {
            var present = item.ByType().Keys.Select(ComponentMapping.OfType).FirstOrDefault(each => each?.Name == name);
            var wanted = fields.IsNull ? null : name == "collider"
                ? Collider(item, fields["shape"], present)
                : ComponentMapping.All.First(each => each.Name == name);
            if (present != null && present != wanted) SetMembers(item, present.TypeName, Json.Null);
            if (wanted == null) return;
            var given = (present == wanted ? Json.Null : wanted.Initial).With(fields);
            if (name == "collider") given["shape"] = null;
            wanted.Set(Ensure(item, engine, wanted.TypeName), engine, given);
        }

        static ComponentMapping Collider(IEngineObject item, Json shape, ComponentMapping present)
        {
            if (shape.IsNull && present != null) return present;
            if (shape.IsNull || shape.Equals("auto"))
                shape = item.Mesh switch { null or "cube" => "box", "sphere" or "capsule" => item.Mesh, _ => "mesh" };
            return ComponentMapping.All.FirstOrDefault(each => each.Initial["shape"].Equals(shape))
                ?? throw PieException.Invalid("components.collider.shape: Unity has box, sphere, capsule, mesh.");
        }

        void SetMembers(IEngineObject item, string typeName, Json fields)
        {
            if (fields.IsNull)
            {
                var name = item.ByType().ContainsKey(typeName) ? typeName : TypeNamed(typeName, engine).Name;
                if (!item.ByType().TryGetValue(name, out var doomed)) return;
                transaction.Touch(item, new Json { [name] = ObjectView.EngineComponents(item, engine)[name] });
                item.Remove(doomed);
                if (item.Components.Contains(doomed))
                    throw PieException.Invalid(
                        $"The engine will not remove the {name}. Another component may need it.");
                return;
            }
            var component = Ensure(item, engine, typeName);
            transaction.Touch(item, new Json { [component.GetType().Name] = fields });
            Members.Of(component, engine).Write(component, fields);
        }
    }
}
