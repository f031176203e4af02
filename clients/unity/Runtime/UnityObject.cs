using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using UnityEngine.SceneManagement;
using Object = UnityEngine.Object;

namespace PieHost
{
    /// <summary>A GameObject, for the core.</summary>
    sealed class UnityObject : IEngineObject
    {
        static readonly Type[] Implied =
        {
            typeof(Transform), typeof(MeshFilter), typeof(MeshRenderer), typeof(SkinnedMeshRenderer), typeof(PieNotes),
        };

        readonly UnityWorld world;
        readonly GameObject item;

        public UnityObject(UnityWorld world, GameObject item)
        {
            this.world = world;
            this.item = item;
            Order = world.Memory.NumberOf(item);
        }

        public string Id => $"{world.Epoch.Substring(0, 6)}-{Order}";
        public long Order { get; }
        public bool Exists => item;
        public object Native => item;
        public string Name { get => item.name; set => item.name = value; }
        public bool Active { get => item.activeSelf; set => item.SetActive(value); }
        public int Layer { get => item.layer; set => item.layer = value; }
        public string Tag => item.CompareTag("Untagged") ? null : item.tag;

        Transform Transform => item.transform;
        Renderer Renderer => item.GetComponent<Renderer>();

        public IEngineObject Parent
        {
            get => Transform.parent ? new UnityObject(world, Transform.parent.gameObject) : null;
            set
            {
                var parent = ((GameObject)value?.Native)?.transform;
                var wasTrashed = this.IsWithin(world.Trash);
                MarkChanged();
                Transform.SetParent(parent, worldPositionStays: false);
                if (Transform.parent != parent)
                    throw new PieException(
                        "UNSUPPORTED",
                        $"Unity will not move or destroy \"{Name}\". If it is in a prefab, set `active` to false.");
                if (wasTrashed == this.IsWithin(world.Trash)) return;
                foreach (var each in item.GetComponentsInChildren<Transform>(includeInactive: true))
                    world.SetFlags(each.gameObject, wasTrashed ? HideFlags.None : world.Memory.trash.hideFlags);
                if (wasTrashed && !parent) SceneManager.MoveGameObjectToScene(item, SceneManager.GetActiveScene());
            }
        }

        public IEnumerable<IEngineObject> Children =>
            Transform.Cast<Transform>().Select(child => new UnityObject(world, child.gameObject));

        public Json Place
        {
            get => new Json { ["scene"] = item.scene.path, ["index"] = Transform.GetSiblingIndex() };
            set
            {
                var scene = SceneManager.GetSceneByPath((string)value["scene"] ?? "");
                if (!Transform.parent && scene.isLoaded) SceneManager.MoveGameObjectToScene(item, scene);
                Transform.SetSiblingIndex((int)value["index"]);
            }
        }

        public Vec Position
        {
            get => Transform.localPosition.ToVec();
            set => Transform.localPosition = value.ToUnity();
        }

        public Quat Rotation
        {
            get => Transform.localRotation.ToQuat();
            set => Transform.localRotation = value.ToUnity();
        }

        public Vec Scale { get => Transform.localScale.ToVec(); set => Transform.localScale = value.ToUnity(); }
        public Vec WorldPosition => Transform.position.ToVec();

        public string Notes
        {
            get => item.TryGetComponent(out PieNotes notes) ? notes.Text : null;
            set
            {
                if (value != null) Ensure<PieNotes>().Text = value;
                else if (item.TryGetComponent(out PieNotes notes)) Remove(notes);
            }
        }

        // The renderer stays when its mesh goes, so that an undo finds all of its materials and settings.
        public string Mesh
        {
            get
            {
                var mesh = Renderer is SkinnedMeshRenderer skin && skin ? skin.sharedMesh
                    : Renderer && item.TryGetComponent(out MeshFilter filter) ? filter.sharedMesh : null;
                return mesh ? Primitives.NameOf(mesh) ?? world.HandleOf(mesh) : null;
            }
            set
            {
                var mesh = value == null ? null : Primitives.MeshOf(value) ?? world.Find<Mesh>(value);
                if (Renderer is SkinnedMeshRenderer skin && skin) skin.sharedMesh = mesh;
                else if (mesh || Renderer) Ensure<MeshFilter>().sharedMesh = mesh;
                if (mesh && !Renderer) Ensure<MeshRenderer>().sharedMaterial = Primitives.DefaultMaterial;
            }
        }

        public bool MeshEnabled { get => Renderer.enabled; set => Renderer.enabled = value; }

        public string Material
        {
            get => Renderer.sharedMaterial is var material && material && material != Primitives.DefaultMaterial
                ? world.HandleOf(material)
                : null;
            set => Renderer.sharedMaterial = world.MaterialOf(value);
        }

        public Box MeshBounds => new Box(Renderer.bounds.min.ToVec(), Renderer.bounds.max.ToVec());

        // A component whose script is missing is null.
        public IEnumerable<object> Components =>
            item.GetComponents<Component>().Where(each => each && !IsImplied(each.GetType()));

        public object Add(Type component) => IsImplied(component)
            ? throw PieException.Invalid($"A {component.Name} is set by `position`, `mesh`, `tags` and the like.")
            : item.AddComponent(component) is var added && added ? added : null;

        public void Remove(object component) => Object.DestroyImmediate((Component)component);
        public void MarkChanged() => world.MarkChanged(item);

        static bool IsImplied(Type component) => Implied.Any(type => type.IsAssignableFrom(component));

        T Ensure<T>() where T : Component => item.TryGetComponent(out T present) ? present : item.AddComponent<T>();
    }

    /// <summary>Converts between the core's vectors and quaternions and Unity's.</summary>
    static class UnityGeometry
    {
        public static Vec ToVec(this Vector3 v) => new Vec(v.x, v.y, v.z);
        public static Quat ToQuat(this Quaternion q) => new Quat(q.x, q.y, q.z, q.w);
        public static Vector3 ToUnity(this Vec v) => new Vector3((float)v.X, (float)v.Y, (float)v.Z);
        public static Quaternion ToUnity(this Quat q) => new Quaternion((float)q.X, (float)q.Y, (float)q.Z, (float)q.W);
    }
}
