using System;
using System.Collections.Generic;
using System.Linq;

namespace PieHost.Running
{
    /// <summary>Between the records' members and their JSON.</summary>
    static class Wire
    {
        public static bool IsTrue(this Json flag) => !flag.IsNull && (bool)flag;

        public static T AsEnum<T>(this Json name) where T : struct =>
            Enum.TryParse((string)name, true, out T value) ? value : default;

        public static IReadOnlyList<T> AsList<T>(this Json array, Func<Json, T> read) =>
            array.Items.Select(read).ToArray();

        public static string Name(Enum value) => value?.ToString().ToLowerInvariant();
    }
}
