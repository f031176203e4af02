// Components with the names and members of Unity's, and a project's own scripts.
using System;
using System.Collections.Generic;

namespace Toy
{
    public struct Vector3 { public float x, y, z; }
    public struct Color { public float r, g, b, a; }
    public enum LightType { Spot, Directional, Point }
    public enum CameraClearFlags { Skybox, SolidColor }

    public abstract class Component { public string tag { get; set; } }
    public abstract class Behaviour : Component { public bool enabled { get; set; } = true; }

    public sealed class Light : Behaviour
    {
        public LightType type { get; set; } = LightType.Point;
        public Color color { get; set; }
        public float intensity { get; set; } = 1;
        public float range { get; set; } = 10;
        public float spotAngle { get; set; } = 30;
        public float innerSpotAngle { get; set; } = 21.8f;
        public float shadowStrength { get; set; } = 1;
    }

    public sealed class Camera : Behaviour
    {
        public bool orthographic { get; set; }
        public float fieldOfView { get; set; } = 60;
        public float orthographicSize { get; set; } = 5;
        public float nearClipPlane { get; set; } = 0.3f;
        public float farClipPlane { get; set; } = 1000;
        public Color backgroundColor { get; set; }
        public CameraClearFlags clearFlags { get; set; }
    }

    public sealed class Rigidbody : Component
    {
        public bool isKinematic { get; set; }
        public float mass { get; set; } = 1;
        public bool useGravity { get; set; } = true;
        public float linearDamping { get; set; }
        [Obsolete("It is linearDamping now.")] public float drag { get; set; }
        public float angularDrag { get; set; } = 0.05f;
        public bool freezeRotation { get; set; }
        public Vector3 velocity { get; set; }
        public Vector3 angularVelocity { get; set; }
    }

    public abstract class Collider : Behaviour
    {
        public bool isTrigger { get; set; }
        public Vector3 center { get; set; }
    }

    public sealed class BoxCollider : Collider { public Vector3 size { get; set; } = new() { x = 1, y = 1, z = 1 }; }
    public sealed class SphereCollider : Collider { public float radius { get; set; } = 0.5f; }

    public sealed class CharacterController : Collider
    {
        public float radius { get; set; } = 0.5f;
        public float height { get; set; } = 2;
        public float stepOffset { get; set; } = 0.3f;
        public float slopeLimit { get; set; } = 45;
    }

    public enum Team { Red, Blue }

    public sealed class Health : Behaviour
    {
        public int max = 100;
        public Team team;
        public Vector3 spawn;
        public List<string> drops = new();
        float armor;

        public float Armor
        {
            get => armor;
            set => armor = value >= 0 ? value : throw new ArgumentException("Armor cannot be negative.");
        }

        public int Damage(int amount, bool doubled = false) => max -= doubled ? 2 * amount : amount;
        public void Explode() => throw new InvalidOperationException("Boom.");
    }

    /// <summary>Setting it has the scripts reloaded, with that very edit applied and its answer never sent.</summary>
    public sealed class Tripwire : Behaviour
    {
        public bool Pulled
        {
            get => false;
            set
            {
                if (value) Editor.BeginReload();
            }
        }
    }
}
