using System;
using System.Linq;

namespace PieHost
{
    /// <summary>Maps one field of a host's component to a member of the Unity component.</summary>
    sealed class FieldMapping
    {
        readonly Func<Json, Json> read;
        readonly Func<Json, string, Json> write;

        /// <param name="members">Its member, under each name that it has had in Unity, with | between.</param>
        /// <param name="write">It is given the value, and where that is for an error.</param>
        FieldMapping(string name, Json initial, string members, Func<Json, Json> read, Func<Json, string, Json> write)
        {
            Name = name;
            Initial = initial ?? Json.Null;
            Members = members.Split('|');
            this.read = read;
            this.write = write;
        }

        public string Name { get; }

        /// <summary>What a new component gets, and what null resets it to. Null leaves Unity's own.</summary>
        public Json Initial { get; }

        public string[] Members { get; }

        public Json Read(Json native) => MemberIn(native) is { } member ? read(native[member]) : Initial;

        /// <summary>
        /// The member to set, in an object. A field that Unity lacks may only be given its initial value.
        /// </summary>
        public Json Write(Json value, Json native, string component)
        {
            var where = $"components.{component}.{Name}";
            if (value.Or(Initial).IsNull) return Json.Null;
            if (MemberIn(native) is { } member) return new Json { [member] = write(value.Or(Initial), where) };
            if (value.IsNull || value.Equals(Initial)) return Json.Null;
            throw new PieException("UNSUPPORTED", $"{where} has no counterpart in Unity. Leave it out.");
        }

        string MemberIn(Json native) => Members.FirstOrDefault(native.Has);

        public static FieldMapping Unsupported(string name, Json initial = null) =>
            new FieldMapping(name, initial, "", null, null);

        public static FieldMapping Flag(string name, bool initial, string member) =>
            Choice(name, initial, member, (true, true), (false, false));

        /// <summary>One of Unity's values that is not listed reads as the initial one.</summary>
        public static FieldMapping Choice(
            string name, Json initial, string member, params (Json ours, Json theirs)[] choices) =>
            new FieldMapping(
                name, initial, member,
                native => choices.FirstOrDefault(each => each.theirs.Equals(native)).ours ?? initial,
                (value, where) => choices.FirstOrDefault(each => each.ours.Equals(value)).theirs
                    ?? throw PieException.Invalid(
                        $"{where}: give one of {string.Join(", ", choices.Select(each => each.ours))}."));

        /// <summary>Unity's range may be narrower than the one that the host has checked.</summary>
        /// <param name="factor">Unity's value over the host's.</param>
        public static FieldMapping Number(
            string name, Json initial, string member, double min, double max, double factor = 1) =>
            new FieldMapping(
                name, initial, member,
                native => native.Kind == JsonKind.Number ? (double)native / factor : Json.Null,
                (value, where) => (double)value >= min && (double)value <= max
                    ? (double)value * factor
                    : throw PieException.Invalid($"{where}: give a number from {(Json)min} to {(Json)max}."));

        public static FieldMapping Color(string name, Json initial, string member) => new FieldMapping(
            name, initial, member,
            native => Colors.Hex("rgba".Select(channel => (double)native[channel.ToString()])),
            (value, _) => Json.Array(Colors.Parse(value).Select(channel => (Json)channel)));

        /// <param name="factors">Unity's value over the host's, along each axis.</param>
        public static FieldMapping Vector(string name, Json initial, string member, Vec factors) => new FieldMapping(
            name, initial, member,
            native => new Vec(
                (double)native["x"] / factors.X, (double)native["y"] / factors.Y,
                (double)native["z"] / factors.Z).Rounded(),
            (value, _) => Json.Array(
                (double)value[0] * factors.X, (double)value[1] * factors.Y, (double)value[2] * factors.Z));
    }
}
