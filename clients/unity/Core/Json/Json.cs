using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace PieHost
{
    public enum JsonKind { Null, Boolean, Number, String, Array, Object }

    /// <summary>
    /// A JSON value. <c>new Json { ["a"] = 1 }</c> is an object, and <see cref="Array"/> makes an array.
    /// A member that is missing reads as <see cref="Null"/>, and a cast to the wrong type throws.
    /// </summary>
    public sealed class Json : IEquatable<Json>
    {
        public static readonly Json Null = new Json(JsonKind.Null, null);

        // A whole number is held as a long, so that ids and seeds beyond 2^53 stay exact.
        readonly object value;

        public Json() : this(JsonKind.Object, new Dictionary<string, Json>()) { }

        Json(JsonKind kind, object value)
        {
            Kind = kind;
            this.value = value;
        }

        public JsonKind Kind { get; }
        public bool IsNull => Kind == JsonKind.Null;

        /// <summary>An array's items. Null has none.</summary>
        public IReadOnlyList<Json> Items => IsNull ? System.Array.Empty<Json>() : As<Json[]>("an array");

        /// <summary>An object's members. Null has none.</summary>
        public IReadOnlyDictionary<string, Json> Members => IsNull ? new Dictionary<string, Json>() : Map;

        Dictionary<string, Json> Map => As<Dictionary<string, Json>>("an object");

        public Json this[string key]
        {
            get => !IsNull && Map.TryGetValue(key, out var member) ? member : Null;
            set => Map[key] = value ?? Null;
        }

        public Json this[int index] => Items[index];

        public bool Has(string key) => !IsNull && Map.ContainsKey(key);

        public static Json Array(params Json[] items) => Array(items.AsEnumerable());

        public static Json Array(IEnumerable<Json> items) =>
            new Json(JsonKind.Array, items.Select(item => item ?? Null).ToArray());

        public static Json Array(IEnumerable<string> items) => Array(items.Select(item => (Json)item));

        /// <exception cref="FormatException">It says what is wrong, and where.</exception>
        public static Json Parse(string text) => JsonReader.Read(text);

        public override string ToString() => JsonWriter.Write(new StringBuilder(), this).ToString();

        /// <summary>C#'s null, if the text is not JSON.</summary>
        internal static Json TryParse(string text)
        {
            try
            {
                return Parse(text);
            }
            catch (FormatException)
            {
                return null;
            }
        }

        internal static Json Object(IEnumerable<KeyValuePair<string, Json>> members)
        {
            var made = new Json();
            foreach (var member in members) made[member.Key] = member.Value;
            return made;
        }

        /// <summary>A copy of this object, with the other's members on top.</summary>
        internal Json With(Json other) => Object(Members.Concat(other.Members));

        internal Json WithoutNulls() => Object(Members.Where(member => !member.Value.IsNull));

        internal Json Or(Json fallback) => IsNull ? fallback : this;

        internal bool IsWhole => value is long;
        internal bool IsTrue => value is true;

        internal T AsEnum<T>() where T : struct => Enum.TryParse((string)this, true, out T named) ? named : default;

        internal IReadOnlyList<T> AsList<T>(Func<Json, T> read) => Items.Select(read).ToArray();

        internal static Json NameOf(Enum choice) => choice?.ToString().ToLowerInvariant();

        public static implicit operator Json(string text) => text == null ? Null : new Json(JsonKind.String, text);
        public static implicit operator Json(bool flag) => new Json(JsonKind.Boolean, flag);
        public static implicit operator Json(long number) => new Json(JsonKind.Number, number);

        public static implicit operator Json(double number)
        {
            if (double.IsNaN(number) || double.IsInfinity(number))
                throw new ArgumentException("JSON cannot hold NaN or infinity.");
            var whole = Math.Abs(number) < 1e15 && Math.Floor(number) == number;
            return whole ? (Json)(long)number : new Json(JsonKind.Number, number);
        }

        /// <summary>Null gives null.</summary>
        public static explicit operator string(Json json) => json.IsNull ? null : json.As<string>("text");
        public static explicit operator bool(Json json) => json.As<bool>("true or false");
        public static explicit operator long(Json json) => json.As<long>("a whole number");
        public static explicit operator int(Json json) => checked((int)(long)json);
        public static explicit operator float(Json json) => (float)(double)json;

        public static explicit operator double(Json json) =>
            json.value is long whole ? whole : json.As<double>("a number");

        T As<T>(string wanted) => value is T typed
            ? typed
            : throw new InvalidCastException($"Expected {wanted}, but got {MessageText.Clip(ToString())}.");

        public bool Equals(Json other) => other != null && Kind == other.Kind && Kind switch
        {
            JsonKind.Array => Items.SequenceEqual(other.Items),
            JsonKind.Object => Map.Count == other.Map.Count
                && Map.All(member => other.Has(member.Key) && member.Value.Equals(other[member.Key])),
            _ => Equals(value, other.value),
        };

        public override bool Equals(object other) => Equals(other as Json);

        public override int GetHashCode() => value is IConvertible ? value.GetHashCode() : (int)Kind;
    }
}
