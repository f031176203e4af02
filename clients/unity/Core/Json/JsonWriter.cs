using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace PieHost
{
    /// <summary>Writes a <see cref="Json"/> as text.</summary>
    static class JsonWriter
    {
        static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

        public static StringBuilder Write(StringBuilder text, Json value, int depth = 0) => value.Kind switch
        {
            _ when depth > JsonReader.MaxDepth =>
                throw new ArgumentException($"JSON may be {JsonReader.MaxDepth} deep. Does a value contain itself?"),
            JsonKind.Null => text.Append("null"),
            JsonKind.Boolean => text.Append((bool)value ? "true" : "false"),
            JsonKind.Number => text.Append(value.IsWhole ? ((long)value).ToString(Invariant) : Exact((double)value)),
            JsonKind.String => Quote(text, (string)value),
            JsonKind.Array => Items(text.Append('['), value.Items, depth).Append(']'),
            _ => Members(text.Append('{'), value, depth).Append('}'),
        };

        static StringBuilder Items(StringBuilder text, IReadOnlyList<Json> items, int depth)
        {
            for (var at = 0; at < items.Count; at++) Write(text.Append(at == 0 ? "" : ","), items[at], depth + 1);
            return text;
        }

        static StringBuilder Members(StringBuilder text, Json map, int depth)
        {
            var separator = "";
            foreach (var member in map.Members)
            {
                Write(Quote(text.Append(separator), member.Key).Append(':'), member.Value, depth + 1);
                separator = ",";
            }
            return text;
        }

        // Before .NET Core 3, "R" loses the last bit of some numbers.
        static string Exact(double number)
        {
            var brief = number.ToString("R", Invariant);
            return double.Parse(brief, Invariant) == number ? brief : number.ToString("G17", Invariant);
        }

        static StringBuilder Quote(StringBuilder text, string value)
        {
            text.Append('"');
            for (var at = 0; at < value.Length; at++)
            {
                var unit = value[at];
                if (unit == '"' || unit == '\\') text.Append('\\').Append(unit);
                else if (unit == '\n') text.Append("\\n");
                else if (unit < ' ') text.Append("\\u").Append(((int)unit).ToString("x4", Invariant));
                else if (char.IsSurrogatePair(value, at)) text.Append(unit).Append(value[++at]);
                else text.Append(char.IsSurrogate(unit) ? '\uFFFD' : unit); // The host refuses half a pair.
            }
            return text.Append('"');
        }
    }
}
