using System;
using System.Linq;

namespace PieHost
{
    /// <summary>One field of a host's component, and how it is kept in the members of Unity's.</summary>
    sealed class Field
    {
        readonly string[] members;
        readonly Func<Json, Json> read;
        readonly Func<Json, string, Json> write;

        /// <param name="members">Its member, under each name that it has had in Unity, with | between.</param>
        /// <param name="write">It is given the value, and where that is for an error.</param>
        Field(string name, Json initial, string members, Func<Json, Json> read, Func<Json, string, Json> write)
        {
            Name = name;
            Initial = initial ?? Json.Null;
            this.members = members.Split('|');
            this.read = read;
            this.write = write;
        }

        public string Name { get; }

        /// <summary>What a new component gets, and what null resets it to. Null leaves Unity's own.</summary>
        public Json Initial { get; }

        public string[] Members => members;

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

        string MemberIn(Json native) => members.FirstOrDefault(native.Has);

        public static Field Lacking(string name, Json initial = null) => new Field(name, initial, "", null, null);

        public static Field Flag(string name, bool initial, string member) =>
            Choice(name, initial, member, (true, true), (false, false));

        /// <summary>One of Unity's values that is not listed reads as the initial one.</summary>
        public static Field Choice(
            string name, Json initial, string member, params (Json ours, Json theirs)[] choices) =>
            new Field(
                name, initial, member,
                native => choices.FirstOrDefault(each => each.theirs.Equals(native)).ours ?? initial,
                (value, where) => choices.FirstOrDefault(each => each.ours.Equals(value)).theirs
                    ?? throw PieException.Invalid(
                        $"{where}: give one of {string.Join(", ", choices.Select(each => each.ours))}."));

        /// <param name="factor">Unity's value over the host's.</param>
        public static Field Number(
            string name, Json initial, string member, double least, double most, double factor = 1) =>
            new Field(
                name, initial, member,
                native => native.Kind == JsonKind.Number ? (double)native / factor : Json.Null,
                (value, where) => Within(value, least, most, where) * factor);

        public static Field Color(string name, Json initial, string member) => new Field(
            name, initial, member,
            native => Colors.Hex("rgba".Select(channel => (double)native[channel.ToString()])),
            (value, _) => Json.Array(Colors.Parse(value).Select(channel => (Json)channel)));

        /// <param name="factors">Unity's value over the host's, along each axis.</param>
        public static Field Vector(string name, Json initial, string member, Vec factors) => new Field(
            name, initial, member,
            native => new Vec(
                (double)native["x"] / factors.X, (double)native["y"] / factors.Y,
                (double)native["z"] / factors.Z).Rounded(),
            (value, where) =>
            {
                if (value.Kind != JsonKind.Array || value.Items.Count != 3)
                    throw PieException.Invalid($"{where}: give [x, y, z].");
                var given = value.Items.Select(each => Within(each, -1e15, 1e15, where)).ToArray();
                return Json.Array(given[0] * factors.X, given[1] * factors.Y, given[2] * factors.Z);
            });

        public static double Within(Json value, double least, double most, string where) =>
            value.Kind == JsonKind.Number && (double)value >= least && (double)value <= most
                ? (double)value
                : throw PieException.Invalid($"{where}: give a number from {(Json)least} to {(Json)most}.");
    }
}
