using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;

namespace PieHost
{
    /// <summary>
    /// Values that JSON can hold: numbers, text, enums, structs of public fields, and lists of those.
    /// </summary>
    static class PlainValues
    {
        const BindingFlags Instance = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;
        static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

        public static bool IsPlain(Type type, int depth = 0)
        {
            if (type.IsEnum || IsNumber(type) || type == typeof(bool) || type == typeof(string)) return true;
            if (depth > 4) return false; // A struct may hold a list of itself.
            if (ItemType(type) is { } item) return IsPlain(item, depth + 1);
            var fields = type.GetFields(Instance);
            return type.IsValueType && fields.Length > 0
                && fields.All(each => each.IsPublic && IsPlain(each.FieldType, depth + 1));
        }

        public static Json ToJson(object value) => value switch
        {
            null => Json.Null,
            string text => text,
            bool flag => flag,
            Enum choice => choice.ToString(),
            float single when float.IsNaN(single) || float.IsInfinity(single) => single.ToString(Invariant),
            double number when double.IsNaN(number) || double.IsInfinity(number) => number.ToString(Invariant),
            float single => double.Parse(single.ToString("R", Invariant), Invariant), // 0.1, not 0.10000000149.
            long whole => whole,
            IList list => Json.Array(list.Cast<object>().Select(ToJson)),
            _ when IsNumber(value.GetType()) => Convert.ToDouble(value, Invariant),
            _ => Json.Object(value.GetType().GetFields(Instance).Select(
                field => new KeyValuePair<string, Json>(field.Name, ToJson(field.GetValue(value))))),
        };

        /// <summary>
        /// A struct is an object or a list of its fields. Those left out are as in <paramref name="old"/>.
        /// </summary>
        public static object FromJson(Json json, Type type, string where, object old = null)
        {
            try
            {
                if (json.IsNull && !type.IsValueType) return null;
                if (type == typeof(string)) return (string)json;
                if (type == typeof(bool)) return (bool)json;
                if (type.IsEnum) return Choice((string)json ?? "", type, where);
                if (IsNumber(type)) return Number(json, type);
                if (!IsPlain(type)) throw new InvalidCastException($"JSON cannot stand for a {type.Name}.");
                return ItemType(type) is { } item ? List(json, type, item, where) : Struct(json, type, where, old);
            }
            catch (Exception error) when (error is InvalidCastException or OverflowException or FormatException)
            {
                throw PieException.Invalid($"{where}: {error.Message}");
            }
        }

        static object Number(Json json, Type type)
        {
            if (Type.GetTypeCode(type) < TypeCode.Single) return Convert.ChangeType((long)json, type, Invariant);
            var special = json.Kind == JsonKind.String && (string)json is "NaN" or "Infinity" or "-Infinity";
            return Convert.ChangeType(special ? (string)json : (object)(double)json, type, Invariant);
        }

        static object Choice(string name, Type type, string where)
        {
            try
            {
                return Enum.Parse(type, name, ignoreCase: true);
            }
            catch (ArgumentException)
            {
                var hint = MessageText.Hint(name, Enum.GetNames(type));
                throw PieException.Invalid($"{where}: \"{MessageText.Clip(name)}\" is not a {type.Name}.{hint}");
            }
        }

        static object List(Json json, Type type, Type item, string where)
        {
            var items = Array.CreateInstance(item, json.Items.Count);
            for (var at = 0; at < items.Length; at++) items.SetValue(FromJson(json[at], item, $"{where}[{at}]"), at);
            return type.IsArray ? items : Activator.CreateInstance(type, new object[] { items });
        }

        static object Struct(Json json, Type type, string where, object old)
        {
            var fields = type.GetFields(Instance).OrderBy(field => field.MetadataToken).ToList();
            var names = fields.ConvertAll(field => field.Name);
            var given = json.Kind == JsonKind.Array && json.Items.Count == fields.Count
                ? names.Zip(json.Items, (name, value) => new KeyValuePair<string, Json>(name, value))
                : json.Kind == JsonKind.Object
                    ? json.Members
                    : throw new InvalidCastException($"Give {string.Join(", ", names)}.");
            var made = old ?? Activator.CreateInstance(type);
            foreach (var member in given)
            {
                var field = fields.Find(each => each.Name == member.Key)
                    ?? throw PieException.NoSuchField(where, member.Key, names);
                field.SetValue(
                    made, FromJson(member.Value, field.FieldType, $"{where}.{field.Name}", field.GetValue(made)));
            }
            return made;
        }

        static bool IsNumber(Type type) =>
            !type.IsEnum && Type.GetTypeCode(type) is >= TypeCode.SByte and <= TypeCode.Decimal;

        public static Type ItemType(Type type) => type.IsArray && type.GetArrayRank() == 1
            ? type.GetElementType()
            : type.IsGenericType && type.GetGenericTypeDefinition() == typeof(List<>)
                ? type.GetGenericArguments()[0]
                : null;
    }
}
