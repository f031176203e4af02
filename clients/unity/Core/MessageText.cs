using System;
using System.Collections.Generic;
using System.Linq;

namespace PieHost
{
    /// <summary>Parts of sentences for errors and summaries.</summary>
    static class MessageText
    {
        public static string Clip(string text, int length = 100) =>
            text.Length <= length ? text : text.Substring(0, length) + "…";

        public static string Count(int number, string noun) => number == 1 ? $"1 {noun}" : $"{number} {noun}s";

        /// <summary>A sentence that offers the nearest known word, with a space before it, or else null.</summary>
        public static string DidYouMean(string word, IEnumerable<string> known)
        {
            var wanted = Clip(word).ToLowerInvariant();
            var nearest = known.Take(5000)
                .Select(name => (name, distance: Distance(wanted, Clip(name).ToLowerInvariant())))
                .Where(each => each.distance <= (wanted.Length + 2) / 3)
                .OrderBy(each => each.distance)
                .FirstOrDefault();
            return nearest.name == null ? null : $" Did you mean \"{nearest.name}\"?";
        }

        /// <summary>The nearest known word, or else what there is.</summary>
        public static string Hint(string word, IEnumerable<string> known) =>
            DidYouMean(word, known) ?? $" There are: {string.Join(", ", known.Take(30).DefaultIfEmpty("none"))}.";

        static int Distance(string from, string to)
        {
            var row = Enumerable.Range(0, to.Length + 1).ToArray();
            foreach (var letter in from)
            {
                var diagonal = row[0]++;
                for (var at = 1; at <= to.Length; at++)
                {
                    var replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
                    diagonal = row[at];
                    row[at] = Math.Min(replaced, Math.Min(row[at], row[at - 1]) + 1);
                }
            }
            return row[to.Length];
        }
    }
}
