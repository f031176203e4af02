using System;
using System.Collections.Generic;
using System.Text.Json;
using PieHost;

namespace Toy
{
    /// <summary>A left-handed engine in memory. Its public fields are what outlasts a reload.</summary>
    sealed class MemoryEngine : IEngine
    {
        internal static readonly JsonSerializerOptions Saving =
            new() { IncludeFields = true, IgnoreReadOnlyProperties = true };

        public string epoch = Guid.NewGuid().ToString("N");
        public long lastNumber = 2;
        public Node top = new() { number = 1 }, trash = new() { number = 2 };
        public List<Surface> materials = new();

        internal string unavailable;
        internal bool unsaved;

        public static MemoryEngine Load(string saved)
        {
            var engine = saved == null ? new MemoryEngine() : JsonSerializer.Deserialize<MemoryEngine>(saved, Saving);
            engine.Adopt(engine.top, null, renumber: false);
            engine.Adopt(engine.trash, null, renumber: false);
            return engine;
        }

        public string Save() => JsonSerializer.Serialize(this, Saving);

        Node Adopt(Node node, Node parent, bool renumber)
        {
            (node.engine, node.parent) = (this, parent);
            if (renumber) node.number = ++lastNumber;
            node.children.ForEach(child => Adopt(child, node, renumber));
            return node;
        }

        Node Place(Node node, Node parent)
        {
            Adopt(node, null, renumber: true).MoveTo(parent);
            return node;
        }

        static T Copy<T>(T value) => JsonSerializer.Deserialize<T>(JsonSerializer.Serialize(value, Saving), Saving);

        string IEngine.Name => "Toy 1.0";
        string IEngine.Level => "Sandbox";
        string IEngine.Epoch => epoch;
        double IEngine.SavedAt => 0;
        string IEngine.Unavailable => unavailable;
        double IEngine.Seconds => Environment.TickCount64 / 1000.0;
        IEnumerable<IEngineObject> IEngine.Roots => top.children;
        IEngineObject IEngine.Trash => trash;
        Type IEngine.ComponentBase => typeof(Component);
        IEngineObject IEngine.Create() => Place(new Node(), top);
        IEngineObject IEngine.Duplicate(IEngineObject original) => Place(Copy((Node)original), ((Node)original).parent);
        void IEngine.Destroy(IEngineObject item) => ((Node)item).MoveTo(null);
        void IEngine.MarkChanged() => unsaved = true;
        Surface IEngine.ReadMaterial(string material) => Copy(materials[int.Parse(material)]);
        byte[] IEngine.Render(RenderRequest request) => new RayCaster(this).Render(request);

        string IEngine.DeriveMaterial(string material, Surface surface)
        {
            materials.Add(surface);
            return $"{materials.Count - 1}";
        }
    }
}
