using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Text.Json;
using System.Text.Json.Serialization;
using PieHost;
using Float3 = System.Numerics.Vector3;

namespace Toy
{
    /// <summary>
    /// An object in single precision and Unity's space. Its public fields are what outlasts a reload.
    /// </summary>
    sealed class Node : IEngineObject
    {
        public long number;
        public string name = "", notes, mesh, material;
        public bool active = true, meshEnabled = true;
        public int layer;
        public Float3 position, scale = Float3.One;
        public Quaternion rotation = Quaternion.Identity;
        public List<Node> children = new();

        internal MemoryEngine engine;
        internal Node parent;
        internal List<object> components = new();

        [JsonInclude]
        Dictionary<string, JsonElement> Scripts
        {
            get => components.ToDictionary(
                each => each.GetType().FullName, each => JsonSerializer.SerializeToElement(each, MemoryEngine.Saving));
            set => components =
                value.Select(each => each.Value.Deserialize(Type.GetType(each.Key), MemoryEngine.Saving)).ToList();
        }

        internal Matrix4x4 World => Matrix4x4.CreateScale(scale) * Matrix4x4.CreateFromQuaternion(rotation)
            * Matrix4x4.CreateTranslation(position) * (parent?.World ?? Matrix4x4.Identity);

        internal Float3 Extents => mesh switch
        {
            "capsule" => new Float3(0.5f, 1, 0.5f),
            "plane" => new Float3(0.5f, 0, 0.5f),
            "quad" => new Float3(0.5f, 0.5f, 0),
            _ => new Float3(0.5f),
        };

        internal void MoveTo(Node holder)
        {
            parent?.children.Remove(this);
            (parent = holder)?.children.Add(this);
        }

        string IEngineObject.Id => $"{engine.epoch[..6]}-{number}";
        long IEngineObject.Order => number;
        bool IEngineObject.Exists =>
            parent != null && (parent == engine.top || parent == engine.trash || ((IEngineObject)parent).Exists);
        object IEngineObject.Native => new { position, rotation };
        string IEngineObject.Name { get => name; set => name = value; }
        bool IEngineObject.Active { get => active; set => active = value; }
        int IEngineObject.Layer { get => layer; set => layer = value; }
        string IEngineObject.Tag => null;
        IEngineObject IEngineObject.Parent
        {
            get => parent == engine.top ? null : parent;
            set => MoveTo((Node)value ?? engine.top);
        }
        IEnumerable<IEngineObject> IEngineObject.Children => children;

        Json IEngineObject.Place
        {
            get => parent.children.IndexOf(this);
            set
            {
                parent.children.Remove(this);
                parent.children.Insert(Math.Min((int)value, parent.children.Count), this);
            }
        }

        Vec IEngineObject.Position { get => Widen(position); set => position = Narrow(value); }
        Vec IEngineObject.Scale { get => Widen(scale); set => scale = Narrow(value); }
        Quat IEngineObject.Rotation
        {
            get => new(rotation.X, rotation.Y, rotation.Z, rotation.W);
            set => rotation = Narrow(value);
        }
        Vec IEngineObject.WorldPosition => Widen(World.Translation);
        string IEngineObject.Notes { get => notes; set => notes = value; }
        string IEngineObject.Mesh { get => mesh; set => mesh = value; }
        bool IEngineObject.MeshEnabled { get => meshEnabled; set => meshEnabled = value; }
        string IEngineObject.Material { get => material; set => material = value; }

        Box IEngineObject.MeshBounds => Enumerable.Range(0, 8)
            .Select(corner => new Float3((corner & 1) * 2 - 1, (corner & 2) - 1, (corner & 4) / 2 - 1))
            .Select(signs => Widen(Float3.Transform(signs * Extents, World)))
            .Select(point => new Box(point, point)).Aggregate((all, each) => all.With(each));

        IEnumerable<object> IEngineObject.Components => components;

        object IEngineObject.Add(Type component)
        {
            components.Add(Activator.CreateInstance(component));
            return components[^1];
        }

        void IEngineObject.Remove(object component) => components.Remove(component);
        void IEngineObject.MarkChanged() { }

        internal static Vec Widen(Float3 v) => new(v.X, v.Y, v.Z);
        internal static Float3 Narrow(Vec v) => new((float)v.X, (float)v.Y, (float)v.Z);
        internal static Quaternion Narrow(Quat q) =>
            Quaternion.Normalize(new((float)q.X, (float)q.Y, (float)q.Z, (float)q.W));
    }
}
