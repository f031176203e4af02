using System;
using System.Buffers.Binary;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Numerics;
using System.Text;
using PieHost;
using Float3 = System.Numerics.Vector3;

namespace Toy
{
    /// <summary>Draws each mesh as its box. As in Unity, cameras and lights face +Z, with +X to the right.</summary>
    sealed class RayCaster
    {
        readonly (Matrix4x4 toLocal, Float3 extents, double[] color)[] boxes;
        readonly (Matrix4x4 pose, Light light)[] lamps;

        public RayCaster(MemoryEngine engine)
        {
            var shown = engine.top.Subtree().Where(each => each.IsShown()).Cast<Node>().ToList();
            boxes = shown.Where(each => each.mesh != null && each.meshEnabled).Select(each => (
                Matrix4x4.Invert(each.World, out var inverse) ? inverse : default,
                each.Extents,
                each.material == null
                    ? new Surface().Color
                    : engine.materials[int.Parse(each.material)].Color)).ToArray();
            lamps = shown.SelectMany(each => each.components.OfType<Light>(), (each, light) => (each.World, light))
                .ToArray();
        }

        public byte[] Render(RenderRequest request)
        {
            var camera = (Node)request.Camera;
            var pose = camera?.World
                ?? Matrix4x4.CreateFromQuaternion(Node.Narrow(request.Rotation)) * Matrix4x4.CreateTranslation(
                    Node.Narrow(request.Position));
            var angle = camera?.components.OfType<Camera>().First().fieldOfView ?? (float)request.FieldOfView;
            var step = 2 * MathF.Tan(float.DegreesToRadians(angle / 2)) / request.Height;
            var rows = new MemoryStream();
            using (var packed = new ZLibStream(rows, CompressionLevel.Fastest))
            {
                for (var y = 0; y < request.Height; y++)
                {
                    packed.WriteByte(0);
                    for (var x = 0; x < request.Width; x++)
                    {
                        var ray = new Float3((x - request.Width / 2f) * step, (request.Height / 2f - y) * step, 1);
                        packed.Write(Trace(pose.Translation, Float3.TransformNormal(ray, pose)));
                    }
                }
            }
            var head = BigEndian((uint)request.Width).Concat(BigEndian((uint)request.Height)).Concat(
                new byte[] { 8, 2, 0, 0, 0 });
            return new byte[] { 137, 80, 78, 71, 13, 10, 26, 10 }
                .Concat(Chunk("IHDR", head.ToArray())).Concat(Chunk("IDAT", rows.ToArray()))
                .Concat(Chunk("IEND", new byte[0])).ToArray();
        }

        byte[] Trace(Float3 from, Float3 along)
        {
            var (nearest, seen) = (float.MaxValue, (double[])null);
            foreach (var (toLocal, extents, color) in boxes)
            {
                var (origin, direction) = (Float3.Transform(from, toLocal), Float3.TransformNormal(along, toLocal));
                var (a, b) = ((-extents - origin) / direction, (extents - origin) / direction);
                var (enters, leaves) = (Float3.Min(a, b), Float3.Max(a, b));
                var distance = Math.Max(enters.X, Math.Max(enters.Y, enters.Z));
                if (distance > 0 && distance < nearest && distance <= Math.Min(leaves.X, Math.Min(leaves.Y, leaves.Z)))
                    (nearest, seen) = (distance, color);
            }
            if (seen == null) return new byte[3];
            var lit = lamps.Any(lamp => Reaches(lamp.pose, lamp.light, from + along * nearest));
            return seen.Take(3).Select(channel => (byte)(channel * (lit ? 255 : 100))).ToArray();
        }

        static bool Reaches(Matrix4x4 pose, Light light, Float3 point) => light.type != LightType.Spot
            || Float3.Dot(Float3.Normalize(point - pose.Translation), Float3.TransformNormal(Float3.UnitZ, pose))
            > MathF.Cos(float.DegreesToRadians(light.spotAngle / 2));

        static byte[] Chunk(string type, byte[] data)
        {
            var body = Encoding.ASCII.GetBytes(type).Concat(data).ToArray();
            var crc = uint.MaxValue;
            foreach (var each in body)
            {
                crc ^= each;
                for (var bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1) * 0xEDB88320;
            }
            return BigEndian((uint)data.Length).Concat(body).Concat(BigEndian(~crc)).ToArray();
        }

        static byte[] BigEndian(uint number) => BitConverter.GetBytes(BinaryPrimitives.ReverseEndianness(number));
    }
}
