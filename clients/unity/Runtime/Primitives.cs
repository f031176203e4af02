using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace PieHost
{
    /// <summary>Unity's primitives at the host's sizes, and the render pipeline's default material.</summary>
    static class Primitives
    {
        static readonly Dictionary<string, (PrimitiveType type, Vector3 scale)> Shapes = new()
        {
            ["cube"] = (PrimitiveType.Cube, Vector3.one),
            ["sphere"] = (PrimitiveType.Sphere, Vector3.one),
            ["capsule"] = (PrimitiveType.Capsule, Vector3.one),
            ["quad"] = (PrimitiveType.Quad, Vector3.one),
            ["cylinder"] = (PrimitiveType.Cylinder, new Vector3(1, 0.5f, 1)),
            ["plane"] = (PrimitiveType.Plane, new Vector3(0.1f, 1, 0.1f)),
        };

        static readonly Dictionary<string, Mesh> Meshes = new();
        static Material material;

        public static Material DefaultMaterial
        {
            get
            {
                if (!material) Load("cube");
                return material;
            }
        }

        /// <summary>Null unless the name is a primitive's.</summary>
        public static Mesh MeshOf(string name) =>
            !Shapes.ContainsKey(name) ? null : Meshes.TryGetValue(name, out var mesh) && mesh ? mesh : Load(name);

        // A resized copy is saved inside the scene, and comes back as another object.
        public static string NameOf(Mesh mesh) =>
            Shapes.Keys.FirstOrDefault(name => mesh == MeshOf(name) || mesh.name == $"Pie {name}");

        static Mesh Load(string name)
        {
            var (type, scale) = Shapes[name];
            var sample = GameObject.CreatePrimitive(type);
            var mesh = sample.GetComponent<MeshFilter>().sharedMesh;
            material = sample.GetComponent<Renderer>().sharedMaterial;
            Object.DestroyImmediate(sample);
            if (scale == Vector3.one) return Meshes[name] = mesh;
            mesh = Object.Instantiate(mesh);
            mesh.name = $"Pie {name}";
            mesh.vertices = mesh.vertices.Select(vertex => Vector3.Scale(vertex, scale)).ToArray();
            mesh.RecalculateBounds();
            return Meshes[name] = mesh;
        }
    }
}
