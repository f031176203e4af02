"""From a scene to a PNG."""

import base64
import io
from collections import Counter
from dataclasses import replace

import numpy as np
from PIL import Image, PngImagePlugin

from pie_scene.render.arrays import Array
from pie_scene.render.framing import fitted, through, without_grounds
from pie_scene.render.lights import MOST_LIGHTS, Lighting, lighting_of
from pie_scene.render.orders import Drawn, Order
from pie_scene.render.overlay import draw_texts
from pie_scene.render.painting import Painter
from pie_scene.render.placing import Placement, boxes_of
from pie_scene.render.raster import NOTHING
from pie_scene.render.triangles import MOST_TRIANGLES, Triangles, affordable
from pie_scene.render.view import Projection, View, centres
from pie_scene.scene import Scene
from pie_scene.summaries import count

_MOST_IMAGE_BYTES = 3_750_000  # Providers refuse more than 5 MB of base64, and then every later request too.
_MOST_TEXTS = 200
_MOST_WARNINGS = 10
_NAMED = 6
_SURVEY = (384, 216)
_UNIT_BOX = np.array(list(np.ndindex(2, 2, 2))) - 0.5


@np.errstate(all="ignore")  # Degenerate triangles divide by zero, and are then left out.
def take_picture(order: Order, scene: Scene) -> Drawn:
    placement = Placement(scene, order.project)
    warnings = placement.warnings
    boxes = boxes_of(placement.pieces)
    view, background = _viewpoint(order, scene, placement, boxes)
    pieces, thinned = affordable(placement.pieces, boxes, view)
    if thinned:
        limit = f"A picture has room for {MOST_TRIANGLES:,} triangles, so {count(thinned, 'mesh', 'meshes')}"
        warnings.append(f"{limit} in view had to be left out. Frame a `target` to see a part whole.")
    triangles = Triangles(pieces, view.origin)
    projection = Projection(replace(view, origin=np.zeros(3)), triangles.corners)
    painter = Painter(triangles, projection, order.width, order.height)
    lighting = lighting_of(placement, view)
    survey = projection.nearest(np.flatnonzero(painter.shown), *_SURVEY)
    warnings += _aim(lighting, triangles, projection, survey, without_grounds(boxes) - view.origin)
    picture = Image.fromarray(painter.paint(lighting, background))
    if order.include_ui:
        warnings += _write_on(picture, placement)
    order.output.write_bytes(png := _png(picture))
    while len(png) > _MOST_IMAGE_BYTES:
        png = _png(picture := picture.reduce(2))
    areas: Counter[str] = Counter()
    for index, area in zip(*np.unique(triangles.piece[survey[survey != NOTHING]], return_counts=True), strict=True):
        areas[pieces[index].item.id] += area
    return Drawn(
        image=base64.b64encode(png).decode(),
        in_view=len(areas),
        largest=[scene.objects[key].name for key, _ in areas.most_common(_NAMED)],
        warnings=list(dict.fromkeys(warnings))[:_MOST_WARNINGS],
    )


def _viewpoint(order: Order, scene: Scene, placement: Placement, boxes: Array) -> tuple[View, str | None]:
    """The view, and its background if that is not the sky."""
    aspect = order.width / order.height
    if order.camera and (camera := scene.objects[order.camera].components.camera):
        return through(camera, placement.matrices[order.camera], aspect), camera.background
    if order.target:
        target = scene.objects[order.target]
        under = {item.id for item in scene.subtree(target)}
        boxes = boxes[[piece.item.id in under for piece in placement.pieces]]
        if not len(boxes):
            placement.warnings.append(f'"{target.name}" has no active mesh, so this shows the place where it is.')
    around = placement.matrices[order.target][:3, 3] + 3 * _UNIT_BOX
    return fitted(without_grounds(boxes).reshape(-1, 3) if len(boxes) else around, order.view, aspect), None


def _aim(lighting: Lighting, triangles: Triangles, projection: Projection, survey: Array, things: Array) -> list[str]:
    """Spend the lights and their shadow maps on what a coarse survey finds in view."""
    view, (rows, columns) = projection.view, np.nonzero(survey != NOTHING)
    x, y = centres(survey.shape[1])[columns], -centres(survey.shape[0])[rows]
    depths = projection.depth(survey[rows, columns], x, y)
    # A ground may run to the horizon, but shadows end soon after the last thing on it.
    last = view.project(things)[..., 2].max(initial=0)
    within = (depths > 0) & (depths < (max(1.5 * last, 2 * depths.min(initial=np.inf)) if view.perspective else np.inf))
    seen = view.points(x[within], y[within], depths[within])
    dropped = lighting.keep_strongest(seen)
    if seen.size:
        solid = triangles.where([look.alpha != "BLEND" or look.color[3] > 0.75 for look in triangles.looks])
        distances = depths[within] if view.perspective else np.ones(seen.shape[1])
        lighting.cast_shadows(triangles.corners[solid], seen, distances)
    return [f"Only the {MOST_LIGHTS} strongest lights are drawn, and not {dropped:,} more."] if dropped else []


def _write_on(picture: Image.Image, placement: Placement) -> list[str]:
    texts = [text for item in placement.active if (text := item.components.text) and text.enabled]
    warnings = [f"Only the first {_MOST_TEXTS} texts are drawn."] if len(texts) > _MOST_TEXTS else []
    if lacking := "".join(draw_texts(picture, texts[:_MOST_TEXTS])):
        warnings.append(f"No font here has {lacking[:20]!r}, so boxes are drawn. For Chinese, install Noto Sans CJK.")
    return warnings


def _png(picture: Image.Image) -> bytes:
    chunks, file = PngImagePlugin.PngInfo(), io.BytesIO()
    chunks.add(b"sRGB", b"\0")
    picture.save(file, "PNG", pnginfo=chunks, compress_level=3)
    return file.getvalue()
