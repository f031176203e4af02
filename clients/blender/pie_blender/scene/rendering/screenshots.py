"""Pictures, rendered in a scene of their own that shares the objects, so that no setting of the artist's is touched."""

import base64
import contextlib
import math
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import bpy
import imbuf
from bpy.types import ID, LayerCollection, Object, Scene, World
from mathutils import Matrix, Vector

from ...errors import Json, PieError, invalid
from ..components.cameras import read_camera, write_camera
from ..components.colors import to_linear
from ..objects.index import ObjectIndex
from ..objects.records import components_of
from ..objects.transforms import Z_UP, metres_per_unit, world_matrix
from ..queries.spatial import Box, around, box_of, visible_meshes
from .unkeyed_values import keeping_unkeyed_values

Temporary = Callable[[ID], ID]

_NAME = ".pie-screenshot"
_SIDES = {
    "three-quarter": (0.6, 0.5, 0.8),
    "front": (0, 0.12, 1),
    "back": (0, 0.12, -1),
    "left": (-1, 0.12, 0),
    "right": (1, 0.12, 0),
    "top": (0, 1, 0),
    "bottom": (0, -1, 0),
}
_FOV = 35
_SKY = "#b4c8dc"
_SAMPLES = 12
_RENDER_SECONDS = 8
_MAX_SHOWN_BYTES = 3_750_000


def take_screenshot(index: ObjectIndex, args: Json) -> tuple[bytes, Json]:
    """The PNG to keep, and the result but for its `path`."""
    if args.get("camera") and (args.get("target") or args.get("view")):
        raise invalid("A picture is taken either by a `camera`, or of a `target` from a `view`.")
    size = int(args.get("width") or 1280), int(args.get("height") or 720)
    camera = _chosen_camera(index, args)
    result: Json = {"width": size[0], "height": size[1]}
    with keeping_unkeyed_values(), _temporaries() as temporary, tempfile.TemporaryDirectory() as folder:
        stage = _scene_to_render(temporary, size)
        stage.camera = eye = temporary(bpy.data.objects.new(_NAME, temporary(bpy.data.cameras.new(_NAME))))
        stage.collection.objects.link(eye)
        eye.data.sensor_fit = "VERTICAL"
        lens = components_of(index, camera)["camera"] if camera else {}
        if camera:
            holder = index.holders(camera)["camera"]
            write_camera(eye.data, read_camera(holder.data))
            eye.matrix_world = Matrix.LocRotScale(*world_matrix(holder).decompose()[:2], None)
            result["camera"] = index.path(camera)
            viewpoint = f'from the camera "{result["camera"]}"'
        else:
            target = index.find(args["target"]) if args.get("target") else None
            _frame(eye, _box_to_frame(index, target), args.get("view") or "three-quarter", size[0] / size[1])
            viewpoint = f'of "{index.path(target)}"' if target else "of the whole scene"
        _add_lighting(stage, temporary, lens.get("background"))
        png, shown = _render(stage, Path(folder, "picture.png"))
    texts = args.get("includeUI", True) and any("text" in components_of(index, obj) for obj in index.objects.values())
    warnings = ["Blender does not draw on-screen text."] if texts else []
    if any({"button", "bar", "image"} & components_of(index, obj).keys() for obj in index.objects.values()):
        warnings += ["Blender does not draw buttons, bars or on-screen images."] * args.get("includeUI", True)
    if lens.get("follow"):
        warnings.append("In Blender a camera does not `follow`. This is the view from its own position.")
    summary = f"A {size[0]}x{size[1]} picture {viewpoint}, in Blender."
    image = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(shown).decode()}
    content = [{"type": "text", "text": " ".join([summary, *warnings])}, image]
    return png, result | {"summary": summary, "warnings": warnings, "content": content}


def _chosen_camera(index: ObjectIndex, args: Json) -> Object | None:
    if args.get("camera"):
        if "camera" not in index.holders(obj := index.find(args["camera"])):
            raise invalid(f'"{index.name(obj)}" is not a camera. To look at it, give it as `target`.')
        return obj
    if args.get("target") or args.get("view"):
        return None
    holders = {holder: obj for obj in index.objects.values() if (holder := index.holders(obj).get("camera"))}
    usable = {holder: obj for holder, obj in holders.items() if not holder.hide_render}
    return usable.get(bpy.context.scene.camera) or next(iter(usable.values()), None)


@contextlib.contextmanager
def _temporaries() -> Iterator[Temporary]:
    made: list[ID] = []

    def temporary(block: ID) -> ID:
        made.append(block)
        return block

    try:
        yield temporary
    finally:
        for scene in [block for block in made if isinstance(block, Scene)]:
            made.remove(scene)
            bpy.data.scenes.remove(scene)
        bpy.data.batch_remove(made)


def _scene_to_render(temporary: Temporary, size: tuple[int, int]) -> Scene:
    scene, stage = bpy.context.scene, temporary(bpy.data.scenes.new(_NAME))
    for collection in scene.collection.children:
        stage.collection.children.link(collection)
    for obj in scene.collection.objects:
        stage.collection.objects.link(obj)
    _copy_exclusions(bpy.context.view_layer.layer_collection, stage.view_layers[0].layer_collection)
    stage.frame_current = scene.frame_current
    try:
        stage.render.engine = "CYCLES"  # The one engine that needs neither a GPU nor a window.
    except TypeError:
        raise PieError("RENDER_FAILED", "Screenshots need Cycles. Enable it in Blender's preferences.") from None
    stage.render.resolution_x, stage.render.resolution_y = size
    stage.render.image_settings.color_mode = "RGB"
    stage.view_settings.view_transform = "Standard"
    cycles = stage.cycles
    cycles.samples, cycles.time_limit, cycles.use_denoising = _SAMPLES, _RENDER_SECONDS, False
    cycles.max_bounces, cycles.diffuse_bounces, cycles.sample_clamp_indirect = 4, 0, 1
    return stage


def _copy_exclusions(source: LayerCollection, copy: LayerCollection) -> None:
    for child, copied in zip(source.children, copy.children, strict=True):
        copied.exclude = child.exclude
        _copy_exclusions(child, copied)


def _box_to_frame(index: ObjectIndex, target: Object | None) -> Box:
    meshes = visible_meshes(index, index.subtree(target) if target else index.objects.values())
    boxes = sorted(filter(None, map(box_of, meshes)), key=lambda box: (box[1] - box[0]).length)
    if not target and (rest := around(boxes[:-1])):
        ground = boxes[-1][1] - boxes[-1][0]
        if ground.z < ground.length / 20 and ground.length > 3 * (rest[1] - rest[0]).length:
            return rest
    spot, reach = world_matrix(target).translation, Vector((1, 1, 1)) / metres_per_unit()
    return around(boxes) or (spot - reach, spot + reach)


def _frame(eye: Object, box: Box, view: str | list[float], aspect: float) -> None:
    side = (Z_UP @ Vector(_SIDES[view] if isinstance(view, str) else view)).normalized()
    if not side.length:
        raise invalid("view: it is a direction, which [0, 0, 0] is not.")
    rotation = (
        side.to_track_quat("Z", "Y") if side.xy.length else Matrix.Rotation(math.acos(side.z), 3, "X").to_quaternion()
    )
    centre, half = (box[0] + box[1]) / 2, (box[1] - box[0]) / 2
    signs = [Vector((x, y, z)) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
    corners = [rotation.inverted() @ (half * sign) for sign in signs]
    heights = [1.15 * max(abs(corner.y), abs(corner.x) / aspect, 1e-3) for corner in corners]
    slope = math.tan(math.radians(_FOV / 2))
    distance = max(corner.z + height / slope for corner, height in zip(corners, heights, strict=True))
    eye.matrix_world = Matrix.LocRotScale(centre + side * distance, rotation, None)
    eye.data.angle_y, eye.data.clip_start, eye.data.clip_end = math.radians(_FOV), distance / 100, distance * 1000
    if view in ("top", "bottom"):
        eye.data.type, eye.data.ortho_scale = "ORTHO", 2 * max(heights)


def _add_lighting(stage: Scene, temporary: Temporary, background: str | None) -> None:
    """A world that the artist has built is used. A plain one is nearly black, and would hide what is in shadow."""
    own = bpy.context.scene.world
    built = own and own.node_tree and len(own.node_tree.nodes) > 2 and not background
    stage.world = own if built else _sky(temporary(bpy.data.worlds.new(_NAME)), background or _SKY)
    if not built and not any(obj.type == "LIGHT" and not obj.hide_render for obj in stage.objects):
        key = temporary(bpy.data.objects.new(_NAME, temporary(bpy.data.lights.new(_NAME, "SUN"))))
        key.data.energy = 2.6
        towards = stage.camera.matrix_world.to_3x3() @ Vector((-0.5, 0.6, 0.6))
        key.rotation_euler = towards.to_track_quat("Z", "Y").to_euler()
        stage.collection.objects.link(key)


def _sky(world: World, color: str) -> World:
    """This colour to the camera, and an even grey light to all else."""
    world.use_nodes, world.cycles.sampling_method = True, "NONE"
    nodes, links = world.node_tree.nodes, world.node_tree.links
    mix, background = nodes.new("ShaderNodeMixRGB"), next(node for node in nodes if node.type == "BACKGROUND")
    mix.inputs[1].default_value, mix.inputs[2].default_value = (0.3, 0.3, 0.3, 1), to_linear(color)
    links.new(nodes.new("ShaderNodeLightPath").outputs["Is Camera Ray"], mix.inputs[0])
    links.new(mix.outputs[0], background.inputs[0])
    return world


def _render(stage: Scene, path: Path) -> tuple[bytes, bytes]:
    """The PNG, and one that is small enough for a model."""
    stage.render.filepath = str(path)
    try:
        bpy.ops.render.render(write_still=True, scene=stage.name)
        png = path.read_bytes()
    except (RuntimeError, OSError) as error:
        raise PieError("RENDER_FAILED", f"Blender could not render the picture: {error}") from None
    while path.stat().st_size > _MAX_SHOWN_BYTES:
        image = imbuf.load(str(path))
        image.resize((image.size[0] * 2 // 3, image.size[1] * 2 // 3), method="BILINEAR")
        imbuf.write(image, filepath=str(path))
    return png, path.read_bytes()
