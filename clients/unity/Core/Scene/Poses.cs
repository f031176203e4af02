using System;
using System.Collections.Generic;
using System.Linq;

namespace PieHost
{
    /// <summary>One participant's watch list, whose transforms travel each frame as rows of 14 doubles.</summary>
    sealed class Poses
    {
        const int RowLength = 14, MaxWatched = 20_000;
        const int Position = 1, Rotation = 2, Scale = 4, Horizontal = 8, Vertical = 16, Destroyed = 64;
        static readonly ComponentMapping Rigidbody = ComponentMapping.OfType("Rigidbody");

        readonly IEngine engine;
        readonly List<IEngineObject> watched = new List<IEngineObject>();
        readonly Dictionary<int, double[]> told = new Dictionary<int, double[]>();

        public Poses(IEngine engine) => this.engine = engine;

        public void Watch(IReadOnlyList<Json> ids)
        {
            if (ids.Count == 0) return;
            if (watched.Count + ids.Count > MaxWatched)
                throw new PieException("TOO_LARGE", $"A participant can watch {MaxWatched} objects.");
            var scene = new Hierarchy(engine);
            watched.AddRange(ids.Select(id => scene.Find((string)id)));
        }

        public void Set(string base64)
        {
            var bytes = Convert.FromBase64String(base64 ?? "");
            var numbers = new double[bytes.Length / sizeof(double)];
            Buffer.BlockCopy(bytes, 0, numbers, 0, numbers.Length * sizeof(double)); // Unity runs little-endian only.
            var rows = Enumerable.Range(0, numbers.Length / RowLength)
                .Select(at => new ArraySegment<double>(numbers, at * RowLength, RowLength).ToArray()).ToList();
            if (bytes.Length % (RowLength * sizeof(double)) != 0 || !numbers.All(number => Math.Abs(number) <= 1e15)
                || rows.Any(row => row[0] < 0 || row[0] >= watched.Count))
                throw PieException.Invalid(
                    "poses: each row is 14 numbers within ±1e15, for an object that is watched.");
            rows.ForEach(Set);
        }

        /// <summary>The rows that are new, or that someone else has changed.</summary>
        public string Changed()
        {
            var numbers = new List<double>();
            for (var place = 0; place < watched.Count; place++)
            {
                var row = Row(place);
                if (!(told.TryGetValue(place, out var old) && old.SequenceEqual(row)))
                    numbers.AddRange(told[place] = row);
            }
            var bytes = new byte[numbers.Count * sizeof(double)];
            Buffer.BlockCopy(numbers.ToArray(), 0, bytes, 0, bytes.Length);
            return Convert.ToBase64String(bytes);
        }

        void Set(double[] row)
        {
            var (place, mask) = ((int)row[0], (int)row[1]);
            if (watched[place] is not { Exists: true } item) return;
            var untold = !(told.TryGetValue(place, out var old) && old.SequenceEqual(Row(place)));
            if ((mask & Position) != 0) item.Position = new Vec(row[2], row[3], row[4]).Mirrored;
            if ((mask & Rotation) != 0) item.Rotation = Quat.FromEuler(new Vec(row[5], row[6], row[7])).Mirrored;
            if ((mask & Scale) != 0) item.Scale = new Vec(row[8], row[9], row[10]);
            if ((mask & (Horizontal | Vertical)) != 0 && Body(item) is { } body)
            {
                var (given, now) = (new Vec(row[11], row[12], row[13]), Velocity(item));
                var (flat, upright) = ((mask & Horizontal) != 0 ? given : now, (mask & Vertical) != 0 ? given : now);
                Rigidbody.Set(body, engine, new Json { ["velocity"] = Json.Array(flat.X, upright.Y, flat.Z) });
            }
            if (!untold) told[place] = Row(place);
        }

        double[] Row(int place)
        {
            if (watched[place] is not { Exists: true } item)
                return new double[] { place, Destroyed }.Concat(new double[12]).ToArray();
            var (at, turn, size, speed) =
                (item.Position.Mirrored, item.Rotation.Mirrored.ToEuler(), item.Scale, Velocity(item));
            return new[]
            {
                place, 0, at.X, at.Y, at.Z, turn.X, turn.Y, turn.Z, size.X, size.Y, size.Z, speed.X, speed.Y, speed.Z,
            };
        }

        Vec Velocity(IEngineObject item) =>
            Body(item) is { } body ? Vec.Of(Rigidbody.Get(body, engine)["velocity"]) : default;

        static object Body(IEngineObject item) =>
            item.Components.FirstOrDefault(each => each.GetType().Name == Rigidbody.TypeName);
    }
}
