"""What a screenshot draws over the scene when it is asked to: colliders, a route, and objects' names."""

from collections import defaultdict
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from pie_contracts.wording import listing
from pie_host_game.checks.invisible import unseen
from pie_host_game.checks.survey import Survey, Volume
from pie_host_game.physics.plans import moving_kind
from pie_host_world.box_tree import unhurried
from pie_host_world.scene import Scene, SceneObject
from pie_scene.assets.geometry import ProjectGeometry
from pie_scene.render.drawing.arrays import Array
from pie_scene.render.drawing.lettering import Lettering
from pie_scene.render.drawing.pen import Pen
from pie_scene.render.drawing.view import View
from pie_scene.render.drawing.visibility import Visibility
from pie_scene.render.drawing.wires import wires_of
from pie_scene.render.protocol import DrawRequest

_SOLID, _INVISIBLE, _TRIGGER, _CHARACTER, _ROUTE = "#2bff6a", "#ff2d2d", "#ffd400", "#2fd5ff", "#ff3df2"
_PLAIN = "#ffffff"
_MAX_COLLIDERS, _MAX_NAMES = 400, 40
_FACES = np.array([[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]])


class _Label(NamedTuple):
    words: str
    x: float
    y: float
    color: str


class Markup:
    """For one picture."""

    def __init__(self, request: DrawRequest, scene: Scene) -> None:
        self._request, self._scene = request, scene
        self._labels: list[_Label] = []

    @cached_property
    def _survey(self) -> Survey:
        return Survey(self._scene, ProjectGeometry(self._request.project), unhurried)

    @cached_property
    def _volumes(self) -> list[tuple[Volume, bool]]:
        """Each with whether it is a trigger."""
        survey = self._survey
        pairs = [(survey.solid(item), False) for item in survey.active] + [
            (survey.trigger(it), True) for it in survey.active
        ]
        return [(volume, is_trigger) for volume, is_trigger in pairs if volume]

    def to_frame(self, subject: set[str]) -> Array | None:
        """The points that the view should hold instead of its usual ones, if any."""
        route = self._request.route
        if route and not subject:
            points = np.array([*route.track, route.goal, *filter(None, [route.blocked_at])])
            return np.concatenate([points + offset for offset in (-2, 2)])
        corners = [it.corners for it, _ in self._volumes if it.item.id in subject] if self._request.colliders else []
        if corners and subject and not any(self._survey.mesh(self._scene.objects[key]) for key in subject):
            return np.concatenate(corners)
        return None

    def draw(self, picture: Image.Image, view: View, visibility: Visibility) -> list[str]:
        """Returns what the reader needs to know."""
        request, pen, notes = self._request, Pen(picture.size, view, visibility), []
        if request.colliders:
            notes += self._draw_colliders(pen, view)
        if route := request.route:
            track = np.array(route.track)
            pen.lines(np.stack([track[:-1], track[1:]], axis=1), _ROUTE, 4, hidden_alpha=150)
            marks = [("start", route.track[0], _ROUTE), ("goal", route.goal, _ROUTE)]
            for words, point, color in marks + (
                [("blocked", route.blocked_at, _INVISIBLE)] if route.blocked_at else []
            ):
                if place := pen.dot(np.array(point), color):
                    self._labels.insert(0, _Label(words, place[0], place[1] - pen.text_size, color))
            notes.append("The route is magenta.")
        pen.finish(picture)
        if request.names:
            self._name_objects(pen, visibility)
        if left_out := _write(picture, self._labels, pen.text_size):
            notes.append(f"There was no room for {left_out:,} of the names. Frame a `target` to see more.")
        return notes

    def _draw_colliders(self, pen: Pen, view: View) -> list[str]:
        survey, volumes = self._survey, self._volumes
        if not volumes:
            return ["There are no colliders."]
        boxes = np.array([volume.corners for volume, _ in volumes])
        shown = [(*volumes[at], boxes[at]) for at in np.flatnonzero(~view.misses(boxes))]
        marked = [(volume, _color_of(survey, volume.item, is_trigger), box) for volume, is_trigger, box in shown]
        marked.sort(key=lambda each: (each[1] != _INVISIBLE, np.linalg.norm(each[2].mean(axis=0) - view.origin)))
        for volume, color, box in reversed(marked[:_MAX_COLLIDERS]):
            is_unseen = color == _INVISIBLE
            if is_unseen and volume.placed.shape.kind == "box":
                pen.faces(box[_FACES], color)
            pen.lines(wires_of(volume.placed, volume.item, survey.geometry), color, 2.5 if is_unseen else 1.5)
            is_named = is_unseen or (self._request.names and not survey.mesh(volume.item))
            if is_named and (place := pen.place(np.array(volume.center))):
                self._labels.insert(0, _Label(volume.item.name, *place, color))
        notes = ["Colliders are green, triggers yellow, characters blue, and colliders that cannot be seen red."]
        if hidden := [survey.name(volume.item) for volume, color, _ in marked if color == _INVISIBLE]:
            notes.append(f"Red: {listing(hidden, most=6)}.")
        if len(marked) > _MAX_COLLIDERS:
            notes.append(f"Only the nearest {_MAX_COLLIDERS} of {len(marked):,} colliders are drawn.")
        return notes

    def _name_objects(self, pen: Pen, visibility: Visibility) -> None:
        """The largest first, each on a part of it that can be seen."""
        places, objects = defaultdict[str, list[Array]](list), self._scene.objects
        for key, spots in visibility.places().items():
            places[self._whole_of(objects[key]).id].append(spots)
        taken = {label.words for label in self._labels}
        for key, spots in sorted(((key, np.concatenate(it)) for key, it in places.items()), key=lambda it: -len(it[1])):
            x, y = spots[np.square(spots - spots.mean(axis=0)).sum(axis=1).argmin()] * pen.size
            if objects[key].name not in taken:
                self._labels.append(_Label(objects[key].name, x, y, _PLAIN))

    def _whole_of(self, item: SceneObject) -> SceneObject:
        """The character, model or prop that it is a part of. The parts of a `target` have their own names."""
        scene, whole = self._scene, item
        for above in islice(scene.lineage(item), 1, None):
            if above.id == self._request.target:
                break
            has = above.components
            is_thing = has.character_controller or has.rigid_body or has.collider or has.source or above.tags
            if is_thing or (
                whole.parent == above.id and scene.count_named(whole.name) > 1 and not _has_a_twin(scene, whole)
            ):
                whole = above
        return whole


def _has_a_twin(scene: Scene, item: SceneObject) -> bool:
    """A sibling of the same name."""
    return sum(each.parent == item.parent for each in scene.named(item.name)) > 1


def _color_of(survey: Survey, item: SceneObject, is_trigger: bool) -> str:
    if is_trigger:
        return _TRIGGER
    return _CHARACTER if moving_kind(item) == "character" else _INVISIBLE if unseen(survey, item) else _SOLID


def _write(picture: Image.Image, labels: list[_Label], size: float) -> int:
    """Each where it covers no earlier one, or a line above or below. Returns how many were left out."""
    taken: list[tuple[float, float, float, float]] = []
    pen = ImageDraw.Draw(picture, "RGBA")
    for words, x, y, color in labels[: 10 * _MAX_NAMES]:
        text = Lettering(words[:40].replace("\n", " "), size)
        width, height = text.width + size / 2, text.height
        left = min(max(x - width / 2, 0), picture.width - width)
        for lines in (0, -1, 1) if len(taken) < _MAX_NAMES else ():
            top = min(max(y + (lines - 0.5) * (height + 1), 0), picture.height - height)
            box = left, top, left + width, top + height
            if not any(box[0] < it[2] and it[0] < box[2] and box[1] < it[3] and it[1] < box[3] for it in taken):
                taken.append(box)
                pen.rounded_rectangle(box, size / 4, (10, 12, 18, 190), None if color == _PLAIN else color)
                text.draw(picture, left + size / 4, top, _PLAIN)
                break
    return len(labels) - len(taken)
