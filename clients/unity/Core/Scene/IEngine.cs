using System;
using System.Collections.Generic;

namespace PieHost
{
    /// <summary>
    /// All that the core needs of an engine, which it uses on the main thread only.
    /// Everything here is in Unity's space: left-handed, Y up, with cameras and lights facing +Z.
    /// </summary>
    interface IEngine
    {
        /// <summary>Such as "Unity 6000.0.1f1".</summary>
        string Name { get; }
        string Level { get; }

        /// <summary>It changes whenever unsaved work is lost, and not on a reload of scripts.</summary>
        string Epoch { get; }

        /// <summary>When what this epoch began with was saved, in Unix seconds.</summary>
        double SavedAt { get; }

        /// <summary>Why the scene cannot be used just now, or null.</summary>
        string Unavailable { get; }

        /// <summary>The world's clock.</summary>
        double Seconds { get; }

        IEnumerable<IEngineObject> Roots { get; }

        /// <summary>
        /// The parent of destroyed objects, which is never shown or saved, and is not among the roots.
        /// An undo takes them back from it, with their ids, their scripts and every reference to them.
        /// </summary>
        IEngineObject Trash { get; }

        /// <summary>The type that every component derives from.</summary>
        Type ComponentBase { get; }

        IEngineObject Create();
        IEngineObject Duplicate(IEngineObject original);
        void Destroy(IEngineObject item);

        /// <summary>A tool or a script may have changed anything, so there is something to save.</summary>
        void MarkChanged();

        Surface ReadMaterial(string material);

        /// <summary>
        /// A new material, like the one given but for these values. Materials are shared, so none is changed.
        /// </summary>
        string DeriveMaterial(string material, Surface surface);

        /// <summary>A PNG.</summary>
        byte[] Render(RenderRequest request);
    }

    /// <summary>One object of the engine's scene.</summary>
    interface IEngineObject
    {
        /// <summary>It outlasts renaming and a reload of scripts, and never goes to another object.</summary>
        string Id { get; }

        /// <summary>Above 0, unique in the scene, and lower for older objects.</summary>
        long Order { get; }

        /// <summary>False once it has been destroyed for good.</summary>
        bool Exists { get; }

        /// <summary>The engine's own object, for <c>scene_runtime</c>.</summary>
        object Native { get; }

        string Name { get; set; }
        bool Active { get; set; }
        int Layer { get; set; }

        /// <summary>Setting it keeps the local transform.</summary>
        IEngineObject Parent { get; set; }
        IEnumerable<IEngineObject> Children { get; }

        /// <summary>Where it is among its siblings, in any form that the engine can put back.</summary>
        Json Place { get; set; }

        Vec Position { get; set; }
        Quat Rotation { get; set; }
        Vec Scale { get; set; }
        Vec WorldPosition { get; }

        /// <summary>Text that is saved with it, for what the engine has no place for. Null if there is none.</summary>
        string Notes { get; set; }

        /// <summary>Its one tag of the engine's own, or null.</summary>
        string Tag { get; }

        /// <summary>Null, a primitive's name, or the engine's handle for any other mesh.</summary>
        string Mesh { get; set; }
        bool MeshEnabled { get; set; }

        /// <summary>The engine's handle, or null for the default material.</summary>
        string Material { get; set; }

        /// <summary>Its own mesh's box along the world's axes.</summary>
        Box MeshBounds { get; }

        /// <summary>All but those that the members above stand for.</summary>
        IEnumerable<object> Components { get; }

        /// <summary>Null if the engine refuses.</summary>
        object Add(Type component);
        void Remove(object component);

        /// <summary>It or its components have changed, so there is something to save.</summary>
        void MarkChanged();
    }

    /// <summary>A material's values. Colours are sRGB red, green, blue and alpha, from 0 to 1.</summary>
    sealed class Surface
    {
        public double[] Color = { 1, 1, 1, 1 }, Emissive = { 0, 0, 0, 1 };
        public double Metallic, Roughness = 0.6;
    }

    /// <summary>A picture to take: through <see cref="Camera"/> if there is one, and otherwise from the pose.</summary>
    sealed class RenderRequest
    {
        public int Width, Height;
        public IEngineObject Camera;
        public Vec Position;
        public Quat Rotation;
        public double FieldOfView, Near, Far;
    }
}
