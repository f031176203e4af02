using System;
using System.Globalization;
using System.Text;

namespace PieHost
{
    /// <summary>Writes a <see cref="Json"/> as text.</summary>
    static class JsonWriter
    {
        static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

        public static string Write(Json value)
        {
            var text = new StringBuilder();
            Write(text, value, 0);
            return text.ToString();
        }

        static void Write(StringBuilder text, Json value, int depth)
        {
            if (depth > JsonReader.MaxDepth)
                throw new ArgumentException($"JSON may be {JsonReader.MaxDepth} deep. Does a value contain itself?");
            var separator = "";
            switch (value.Kind)
            {
                case JsonKind.Null:
                    text.Append("null");
                    break;
                case JsonKind.Boolean:
                    text.Append((bool)value ? "true" : "false");
                    break;
                case JsonKind.Number:
                    text.Append(value.IsWhole ? ((long)value).ToString(Invariant) : Exact((double)value));
                    break;
                case JsonKind.String:
                    Quote(text, (string)value);
                    break;
                case JsonKind.Array:
                    text.Append('[');
                    foreach (var item in value.Items)
                    {
                        Write(text.Append(separator), item, depth + 1);
                        separator = ",";
                    }
                    text.Append(']');
                    break;
                case JsonKind.Object:
                    text.Append('{');
                    foreach (var member in value.Members)
                    {
                        Quote(text.Append(separator), member.Key);
                        Write(text.Append(':'), member.Value, depth + 1);
                        separator = ",";
                    }
                    text.Append('}');
                    break;
            }
        }

        // Before .NET Core 3, "R" loses the last bit of some numbers.
        static string Exact(double number)
        {
            var brief = number.ToString("R", Invariant);
            return double.Parse(brief, Invariant) == number ? brief : number.ToString("G17", Invariant);
        }

        static void Quote(StringBuilder text, string value)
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
            text.Append('"');
        }
    }
}
