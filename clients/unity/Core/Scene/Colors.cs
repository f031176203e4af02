using System;
using System.Collections.Generic;
using System.Linq;

namespace PieHost
{
    /// <summary>Converts between hex colours and sRGB red, green, blue and alpha from 0 to 1.</summary>
    static class Colors
    {
        /// <summary>The host has made every colour of an edit #rrggbb or #rrggbbaa.</summary>
        public static double[] Parse(Json hex) => Enumerable.Range(0, 4)
            .Select(at => Convert.ToInt32(((string)hex + "ff").Substring(1 + 2 * at, 2), 16) / 255.0).ToArray();

        /// <summary>#rrggbb, with aa after it unless it is opaque. What is brighter than white is clipped.</summary>
        public static string Hex(IEnumerable<double> channels)
        {
            var bytes = channels.Select(each => (int)Math.Round(Math.Max(0, Math.Min(1, each)) * 255)).ToList();
            return "#" + string.Concat(bytes.Take(bytes[3] == 255 ? 3 : 4).Select(each => each.ToString("x2")));
        }
    }
}
