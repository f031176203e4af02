using System;

namespace PieHost
{
    /// <summary>A point or a direction.</summary>
    readonly struct Vec
    {
        public readonly double X, Y, Z;

        public Vec(double x, double y, double z) => (X, Y, Z) = (x, y, z);

        public static Vec Of(Json list) => new Vec((double)list[0], (double)list[1], (double)list[2]);

        public double Length => Math.Sqrt(X * X + Y * Y + Z * Z);

        /// <summary>The same point in the other handedness: Unity's for glTF's, and glTF's for Unity's.</summary>
        public Vec Mirrored => new Vec(X, Y, -Z);

        public static Vec operator +(Vec a, Vec b) => new Vec(a.X + b.X, a.Y + b.Y, a.Z + b.Z);
        public static Vec operator -(Vec a, Vec b) => a + b * -1;
        public static Vec operator *(Vec a, double by) => new Vec(a.X * by, a.Y * by, a.Z * by);

        public Json ToJson() => Json.Array(X, Y, Z);

        /// <summary>Without the noise that single precision leaves in what was computed.</summary>
        public Json Rounded(int places = 5) => Json.Array(Round(X, places), Round(Y, places), Round(Z, places));

        // A physics fault can leave NaN in a transform, and that object must not fail every query.
        static double Round(double value, int places) =>
            double.IsNaN(value) || double.IsInfinity(value) ? 0 : Math.Round(value, places);
    }

    /// <summary>A rotation.</summary>
    readonly struct Quat
    {
        public const double Degrees = 180 / Math.PI;

        public readonly double X, Y, Z, W;

        public Quat(double x, double y, double z, double w) => (X, Y, Z, W) = (x, y, z, w);

        public static Quat Of(Json list) =>
            new Quat((double)list[0], (double)list[1], (double)list[2], (double)list[3]);

        /// <summary>From degrees, in intrinsic YXZ order.</summary>
        public static Quat FromEuler(Vec angles)
        {
            var half = angles * (0.5 / Degrees);
            return new Quat(0, Math.Sin(half.Y), 0, Math.Cos(half.Y))
                * new Quat(Math.Sin(half.X), 0, 0, Math.Cos(half.X))
                * new Quat(0, 0, Math.Sin(half.Z), Math.Cos(half.Z));
        }

        public Quat Mirrored => new Quat(-X, -Y, Z, W);

        public static Quat operator *(Quat a, Quat b) => new Quat(
            a.W * b.X + a.X * b.W + a.Y * b.Z - a.Z * b.Y,
            a.W * b.Y + a.Y * b.W + a.Z * b.X - a.X * b.Z,
            a.W * b.Z + a.Z * b.W + a.X * b.Y - a.Y * b.X,
            a.W * b.W - a.X * b.X - a.Y * b.Y - a.Z * b.Z);

        public Vec ToEuler()
        {
            var (xx, yy, zz, ww) = (X * X, Y * Y, Z * Z, W * W);
            var (yawSine, yawCosine) = (2 * (X * Z + W * Y), ww - xx - yy + zz);
            var level = Math.Sqrt(yawSine * yawSine + yawCosine * yawCosine);
            var pitch = Math.Atan2(2 * (W * X - Y * Z), level);
            var radians = level > 1e-6 // Straight up or down, yaw and roll are one turn.
                ? new Vec(pitch, Math.Atan2(yawSine, yawCosine), Math.Atan2(2 * (X * Y + W * Z), ww - xx + yy - zz))
                : new Vec(pitch, Math.Atan2(2 * (W * Y - X * Z), ww + xx - yy - zz), 0);
            return radians * Degrees;
        }

        public Json ToJson() => Json.Array(X, Y, Z, W);
    }

    /// <summary>An axis-aligned box.</summary>
    readonly struct Box
    {
        public readonly Vec Min, Max;

        /// <summary>The box with these opposite corners.</summary>
        public Box(Vec a, Vec b)
        {
            Min = new Vec(Math.Min(a.X, b.X), Math.Min(a.Y, b.Y), Math.Min(a.Z, b.Z));
            Max = new Vec(Math.Max(a.X, b.X), Math.Max(a.Y, b.Y), Math.Max(a.Z, b.Z));
        }

        public Vec Center => (Min + Max) * 0.5;
        public Vec Size => Max - Min;
        public Box Mirrored => new Box(Min.Mirrored, Max.Mirrored);

        public Box With(Box other) => new Box(new Box(Min, other.Min).Min, new Box(Max, other.Max).Max);
    }
}
