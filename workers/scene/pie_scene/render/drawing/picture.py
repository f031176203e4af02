"""From a scene to a PNG."""

import base64
from typing import TYPE_CHECKING

import numpy as np

from pie_contracts.wording import counted, listing
from pie_host_world.scene import Scene
from pie_scene.render.drawing.arrays import Array
from pie_scene.render.drawing.atmosphere import Atmosphere, environment_of
from pie_scene.render.drawing.draw_list import DrawList
from pie_scene.render.drawing.framing import fitted, through, without_grounds
from pie_scene.render.drawing.heads import Heads
from pie_scene.render.drawing.lights import MAX_LIGHTS, Lighting, lighting_of
from pie_scene.render.drawing.overlay import draw_ui
from pie_scene.render.drawing.painting import Painter
from pie_scene.render.drawing.particles import Cloud, Dots, clouds_of
from pie_scene.render.drawing.pieces import BOX_CORNERS, Pieces
from pie_scene.render.drawing.png import png_of
from pie_scene.render.drawing.triangles import MAX_TRIANGLES, within_budget
from pie_scene.render.drawing.view import View
from pie_scene.render.drawing.visibility import Visibility
from pie_scene.render.protocol import Drawn, DrawRequest

if TYPE_CHECKING:
    from pie_scene.render.drawing.markup import Markup

_MAX_IMAGE_BYTES = 3_750_000  # Providers refuse more than 5 MB of base64, and then every later request too.
_MAX_WARNINGS = 10
_NAMED = 6


@np.errstate(all="ignore")  # Degenerate triangles divide by zero, and are then left out.
def take_picture(request: DrawRequest, scene: Scene) -> Drawn:
    draw_list = DrawList(scene, request.project)
    warnings, boxes = draw_list.warnings, draw_list.pieces.without_sky().boxes
    subject = {item.id for item in scene.subtree(scene.objects[request.target])} if request.target else set()
    clouds = clouds_of(draw_list, request.frame)
    view, background = _viewpoint(request, scene, draw_list, subject, clouds)
    environment = environment_of(draw_list.active)
    atmosphere = Atmosphere(environment, background, framed=not request.camera)
    if background and (environment.sky_color or environment.horizon_color):
        warnings.append("The camera's `background` hides the environment's sky. Remove `camera.background` to see it.")
    markup = _markup(request, scene)
    if markup and not request.camera and (points := markup.to_frame(subject)) is not None:
        view = fitted(points, request.view, request.width / request.height)
    pieces, thinned = within_budget(draw_list.pieces, view, subject)
    if thinned:
        limit = f"A picture has room for {MAX_TRIANGLES:,} triangles, so {counted(thinned, 'mesh', 'meshes')}"
        warnings.append(f"{limit} in view had to be left out. Frame a `target` to see a part whole.")
    visibility = Visibility(view, pieces)
    if subject and (occluders := visibility.occluders_of(subject)):
        names = listing([f'"{scene.objects[key].name}"' for key in occluders])
        warnings.append(f"From here the target is hidden by {names}, which this picture leaves out.")
        visibility = Visibility(view, pieces := pieces[~pieces.belong_to(occluders)])
    lighting = lighting_of(draw_list, view, atmosphere, framed=not request.camera)
    farthest = view.project(boxes[without_grounds(boxes)])[..., 2].max(initial=0)
    warnings += _fit_lighting(lighting, visibility, pieces, view.origin, farthest if view.perspective else None)
    painter = Painter(visibility.triangles, visibility.projection, request.width, request.height)
    dots = Dots(clouds, view, atmosphere.fog, request.width, request.height) if clouds else None
    if dots and dots.left_out:
        warnings.append(f"{counted(dots.left_out, 'particle')} would fill too much of the picture, and are left out.")
    picture = painter.paint(lighting, atmosphere, dots)
    if markup:
        warnings[:0] = markup.draw(picture, view, visibility)
    if request.include_ui:
        heads = Heads(scene, draw_list, view, visibility, atmosphere.fog, framed=not request.camera)
        warnings += draw_ui(picture, scene, draw_list, heads, request)
    request.output.write_bytes(png := png_of(picture))
    while len(png) > _MAX_IMAGE_BYTES:
        png = png_of(picture := picture.reduce(2))
    in_view = list(dict.fromkeys([*visibility.objects(), *(dots.seen if dots else ())]))
    return Drawn(
        image=base64.b64encode(png).decode(),
        in_view=len(in_view),
        largest=[scene.objects[key].name for key in in_view[:_NAMED]],
        warnings=list(dict.fromkeys(warnings))[:_MAX_WARNINGS],
    )


def _markup(request: DrawRequest, scene: Scene) -> "Markup | None":
    if not (request.colliders or request.names or request.route):
        return None
    from pie_scene.render.drawing.markup import Markup  # Most pictures need none of what this loads.

    return Markup(request, scene)


def _viewpoint(
    request: DrawRequest, scene: Scene, draw_list: DrawList, subject: set[str], clouds: list[Cloud]
) -> tuple[View, str | None]:
    """The view, and its background if that is not the sky."""
    aspect = request.width / request.height
    if request.camera and (camera := scene.objects[request.camera].components.camera):
        return through(camera, draw_list.matrix_of(request.camera), aspect), camera.background
    particles = [cloud.points for cloud in clouds if cloud.key in subject or not (subject or draw_list.pieces)]
    if pieces := draw_list.pieces[draw_list.pieces.belong_to(subject)] if subject else draw_list.pieces.without_sky():
        outline = np.concatenate([pieces[without_grounds(pieces.boxes)].outline(), *particles])
    elif particles:
        outline = np.concatenate(particles)
    else:
        outline = (draw_list.matrix_of(request.target)[:, 3] if request.target else 0) + 1.5 * BOX_CORNERS
        if subject:
            draw_list.warnings.append("The target has no active mesh, so this shows the place where it is.")
    return fitted(outline, request.view, aspect), None


def _fit_lighting(
    lighting: Lighting, visibility: Visibility, pieces: Pieces, origin: Array, farthest: float | None
) -> list[str]:
    """Spend the lights and their shadow maps on what is in view. Without perspective, no depth needs more detail."""
    seen, depths = visibility.points()
    dropped = lighting.keep_strongest(seen)
    if seen.size:
        depths = np.ones_like(depths) if farthest is None else depths
        # A ground may run to the horizon, but shadows end soon after the last thing on it.
        within = depths <= max(1.5 * (farthest or 0), 2 * depths.min())
        lighting.cast_shadows(pieces, origin, seen[:, within], depths[within])
    return [f"Only the {MAX_LIGHTS} strongest lights are drawn, and not {dropped:,} more."] if dropped else []
