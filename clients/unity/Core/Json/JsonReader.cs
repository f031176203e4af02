using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace PieHost
{
    /// <summary>RFC 8259, with nothing added.</summary>
    sealed class JsonReader
    {
        public const int MaxDepth = 256;
        static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

        readonly string text;
        int at;

        JsonReader(string text) => this.text = text;

        public static Json Read(string text)
        {
            var reader = new JsonReader(text);
            var value = reader.Value(0);
            reader.SkipSpace();
            return reader.at == text.Length ? value : throw reader.Expected("the end");
        }

        char Next => at < text.Length ? text[at] : '\0';

        Json Value(int depth)
        {
            if (depth > MaxDepth) throw Expected($"no more than {MaxDepth} levels");
            SkipSpace();
            if (Take('{')) return Object(depth);
            if (Take('[')) return Array(depth);
            if (Next == '"') return String();
            if (Take("null")) return Json.Null;
            if (Take("true")) return true;
            if (Take("false")) return false;
            return Number();
        }

        Json Object(int depth)
        {
            var members = new Json();
            for (var first = true; HasMore('}', first); first = false)
            {
                SkipSpace();
                var key = String();
                SkipSpace();
                if (!Take(':')) throw Expected("a colon");
                members[key] = Value(depth + 1);
            }
            return members;
        }

        Json Array(int depth)
        {
            var items = new List<Json>();
            while (HasMore(']', items.Count == 0)) items.Add(Value(depth + 1));
            return Json.Array(items);
        }

        bool HasMore(char closer, bool first)
        {
            SkipSpace();
            if (Take(closer)) return false;
            return first || Take(',') ? true : throw Expected($"a comma or {closer}");
        }

        string String()
        {
            if (!Take('"')) throw Expected("a double quote");
            var read = new StringBuilder();
            while (!Take('"'))
            {
                if (Next < ' ') throw Expected("a closing quote");
                read.Append(Take('\\') ? Escape() : text[at++]);
            }
            return read.ToString();
        }

        char Escape()
        {
            var simple = "\"\\/bfnrt".IndexOf(Next);
            if (simple >= 0 && Take(Next)) return "\"\\/\b\f\n\r\t"[simple];
            if (!Take('u') || at + 4 > text.Length
                || !ushort.TryParse(text.Substring(at, 4), NumberStyles.AllowHexSpecifier, Invariant, out var unit))
                throw Expected("an escape");
            at += 4;
            return (char)unit;
        }

        Json Number()
        {
            var start = at;
            Take('-');
            if (!Take('0')) Digits("a value");
            if (Take('.')) Digits("a digit");
            if (Take('e') || Take('E'))
            {
                if (!Take('+')) Take('-');
                Digits("a digit");
            }
            var written = text.Substring(start, at - start);
            if (long.TryParse(written, NumberStyles.AllowLeadingSign, Invariant, out var whole)) return whole;
            if (double.TryParse(written, NumberStyles.Float, Invariant, out var number) && !double.IsInfinity(number))
                return number;
            throw Expected("a smaller number");
        }

        void Digits(string wanted)
        {
            var start = at;
            while (Next >= '0' && Next <= '9') at++;
            if (at == start) throw Expected(wanted);
        }

        void SkipSpace()
        {
            while (Next == ' ' || Next == '\n' || Next == '\r' || Next == '\t') at++;
        }

        bool Take(char wanted)
        {
            if (Next != wanted) return false;
            at++;
            return true;
        }

        bool Take(string word)
        {
            if (string.CompareOrdinal(text, at, word, 0, word.Length) != 0) return false;
            at += word.Length;
            return true;
        }

        FormatException Expected(string what) =>
            new FormatException($"This is not JSON: expected {what} at character {at + 1}.");
    }
}
