using System;
using System.Collections.Generic;
using System.Linq;
using static PieHost.FieldMapping;

namespace PieHost
{
    /// <summary>Maps one of the host's components to the Unity component that stands for it.</summary>
    sealed class ComponentMapping
    {
        static readonly Vec Same = new Vec(1, 1, 1), Mirror = new Vec(1, 1, -1);
        static readonly Json Still = Json.Array(0, 0, 0);
        static readonly FieldMapping Enabled = Flag("enabled", true, "enabled");

        public static readonly ComponentMapping[] All =
        {
            new ComponentMapping(
                "light", "Light",
                Choice("type", "point", "type", ("point", "Point"), ("spot", "Spot"), ("directional", "Directional")),
                Color("color", "#ffffff", "color"),
                Number("intensity", 1, "intensity", 0, 1e9),
                Number("range", null, "range", 1e-6, 1e6),
                Number("outerAngle", 45, "spotAngle", 0.5, 90, factor: 2),
                Number("innerAngle", 0, "innerSpotAngle", 0, 90, factor: 2)),
            new ComponentMapping(
                "camera", "Camera",
                Choice("projection", "perspective", "orthographic", ("perspective", false), ("orthographic", true)),
                Number("fov", 60, "fieldOfView", 0.001, 179),
                Number("height", 10, "orthographicSize", 1e-9, 1e15, factor: 0.5),
                Number("near", 0.1, "nearClipPlane", 0, 1e15),
                Number("far", 1000, "farClipPlane", 0, 1e15),
                Color("background", null, "backgroundColor"),
                Unsupported("aspect"), Unsupported("follow"), Unsupported("distance"), Unsupported("lookHeight"),
                Unsupported("smoothing"), Unsupported("orbit"), Unsupported("sensitivity"),
                Unsupported("shoulder", 0), Unsupported("firstPerson"), Unsupported("lockPointer")),
            new ComponentMapping(
                "rigidBody", "Rigidbody",
                Choice("type", "dynamic", "isKinematic", ("dynamic", false), ("kinematic", true)),
                Number("mass", 1, "mass", 1e-7, 1e9),
                Choice("gravityScale", 1, "useGravity", (1, true), (0, false)),
                Number("linearDamping", 0, "linearDamping|drag", 0, 1e6),
                Number("angularDamping", 0.05, "angularDamping|angularDrag", 0, 1e6),
                Flag("lockRotation", false, "freezeRotation"),
                Vector("velocity", Still, "linearVelocity|velocity", Mirror),
                Vector("angularVelocity", Still, "angularVelocity", Mirror * (-1 / Quat.Degrees))),
            Collider("box", "BoxCollider"),
            Collider("sphere", "SphereCollider"),
            Collider("capsule", "CapsuleCollider"),
            Collider("mesh", "MeshCollider"),
            new ComponentMapping(
                "characterController", "CharacterController",
                Number("radius", 0.5, "radius", 1e-6, 1e6),
                Number("height", 2, "height", 1e-6, 1e6),
                Number("stepHeight", 0.3, "stepOffset", 0, 1e6),
                Number("maxSlope", 45, "slopeLimit", 0, 90),
                Unsupported("keys", false), Unsupported("speed", 5), Unsupported("jumpSpeed", 5),
                Unsupported("velocity", Still), Unsupported("grounded", false), Unsupported("faceMovement"),
                Unsupported("faceAim", false)),
        };

        readonly FieldMapping[] fields;

        ComponentMapping(string name, string typeName, params FieldMapping[] fields)
        {
            Name = name;
            TypeName = typeName;
            this.fields = fields.Prepend(Enabled).ToArray();
        }

        static ComponentMapping Collider(string shape, string typeName) => new ComponentMapping(
            "collider", typeName,
            Unsupported("shape", shape),
            Flag("trigger", false, "isTrigger"),
            Vector("center", null, "center", Mirror),
            Vector("size", null, "size", Same),
            Unsupported("friction", 0.5), Unsupported("restitution", 0), Unsupported("ignoreLayers", Json.Array()));

        public string Name { get; }
        public string TypeName { get; }

        public IEnumerable<string> UsedMembers => fields.SelectMany(field => field.Members).Append("clearFlags");

        public Json Initial =>
            Json.Object(fields.Select(field => new KeyValuePair<string, Json>(field.Name, field.Initial)));

        public static ComponentMapping OfType(string typeName) => Array.Find(All, each => each.TypeName == typeName);

        public Json Get(object component, IEngine engine)
        {
            var native = Members.Of(component, engine).Read(component, UsedMembers);
            var values = new Json();
            foreach (var field in fields) values[field.Name] = field.Read(native);
            if (Name == "camera")
            {
                values[(bool)native["orthographic"] ? "fov" : "height"] = null;
                if ((string)native["clearFlags"] == "Skybox") values["background"] = null;
            }
            return values.WithoutNulls();
        }

        public void Set(object component, IEngine engine, Json given)
        {
            var native = Members.Of(component, engine).Read(component, UsedMembers);
            var members = fields.Where(field => given.Has(field.Name))
                .Aggregate(new Json(), (all, field) => all.With(field.Write(given[field.Name], native, Name)));
            if (given.Has("background")) members["clearFlags"] = given["background"].IsNull ? "Skybox" : "SolidColor";
            RequireBelow(members, native, "innerSpotAngle", "spotAngle", "`innerAngle` must be less than `outerAngle`");
            RequireBelow(members, native, "nearClipPlane", "farClipPlane", "`far` must be more than `near`");
            Members.Of(component, engine).Write(component, members);
        }

        void RequireBelow(Json members, Json native, string low, string high, string rule)
        {
            var after = native.With(members);
            if ((members.Has(low) || members.Has(high)) && (double)after[low] >= (double)after[high])
                throw PieException.Invalid($"components.{Name}: {rule}.");
        }
    }
}
