using System;
using System.Linq;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>
    /// <c>scene_screenshot</c>: it chooses the viewpoint, the engine draws, and the host keeps the file.
    /// </summary>
    static class Screenshots
    {
        const double FieldOfView = 40;

        public static async Task<Json> TakeAsync(Hierarchy scene, IncomingCall call)
        {
            var args = call.Arguments;
            var request =
                new RenderRequest { Width = (int)args["width"].Or(1280), Height = (int)args["height"].Or(720) };
            request.Camera = Camera(scene, args);
            var cameraPath = request.Camera?.Path();
            var viewpoint = cameraPath != null ? $"through \"{cameraPath}\"" : Frame(request, scene, args);
            var picture = Convert.ToBase64String(scene.Engine.Render(request));
            var kept = await call.CallAsync(
                "scene_screenshot_keep", new Json { ["data"] = picture, ["path"] = args["path"] });
            var summary = $"A {request.Width}x{request.Height} picture {viewpoint}.";
            return new Json
            {
                ["summary"] = summary,
                ["content"] = Json.Array(
                    new Json { ["type"] = "text", ["text"] = summary },
                    new Json { ["type"] = "image", ["mimeType"] = "image/png", ["data"] = picture }),
                ["path"] = kept["path"],
                ["width"] = request.Width,
                ["height"] = request.Height,
                ["camera"] = cameraPath,
                ["warnings"] = Json.Array(),
            }.WithoutNulls();
        }

        static IEngineObject Camera(Hierarchy scene, Json args)
        {
            Json LensOf(IEngineObject item) =>
                item.ByType().ContainsKey("Camera") ? ObjectView.Components(item, scene.Engine)["camera"] : Json.Null;
            var framed = !(args["target"].IsNull && args["view"].IsNull);
            if ((string)args["camera"] is not { } wanted)
                return framed
                    ? null
                    : scene.OldestFirst.FirstOrDefault(item => LensOf(item)["enabled"].Equals(true) && item.IsShown());
            if (framed) throw PieException.Invalid("Give either a `camera`, or a `target` and `view`.");
            var camera = scene.Resolve(wanted);
            return LensOf(camera).IsNull
                ? throw PieException.Invalid($"\"{camera.Name}\" has no camera. To look at it, give it as `target`.")
                : camera;
        }

        static string Frame(RenderRequest request, Hierarchy scene, Json args)
        {
            var target = args["target"].IsNull ? null : scene.Resolve((string)args["target"]);
            var bounds = target == null
                ? ObjectView.Around(scene.OldestFirst.Where(ObjectView.IsVisible))
                : ObjectView.Bounds(target);
            var center = bounds?.Center ?? target?.WorldPosition ?? default;
            var radius = Math.Max((bounds?.Size.Length ?? 2) / 2, 0.001);
            var narrowest = Math.Atan(
                Math.Tan(FieldOfView / 2 / Quat.Degrees) * Math.Min(1, (double)request.Width / request.Height));
            var distance = radius / Math.Sin(narrowest);
            var toEye = Direction(args["view"]);
            if (toEye.Length == 0) throw PieException.Invalid("`view` is a direction, so it cannot be [0, 0, 0].");
            var angles = new Vec(-Math.Asin(toEye.Y / toEye.Length), Math.Atan2(toEye.X, toEye.Z), 0);
            request.Position = center + toEye.Mirrored * (distance / toEye.Length);
            request.Rotation = Quat.FromEuler(angles * Quat.Degrees).Mirrored;
            (request.FieldOfView, request.Near, request.Far) = (FieldOfView, (distance - radius) * 0.9, distance * 50);
            return target == null ? "of the whole scene" : $"of \"{target.Path()}\"";
        }

        // The sides are seen from a little above, so that a ground plane shows.
        static Vec Direction(Json view) => view.Kind == JsonKind.Array ? Vec.Of(view) : (string)view switch
        {
            "front" => new Vec(0, 0.12, 1),
            "back" => new Vec(0, 0.12, -1),
            "left" => new Vec(-1, 0.12, 0),
            "right" => new Vec(1, 0.12, 0),
            "top" => new Vec(0, 1, 0),
            "bottom" => new Vec(0, -1, 0),
            _ => new Vec(1, 0.8, 1),
        };
    }
}
