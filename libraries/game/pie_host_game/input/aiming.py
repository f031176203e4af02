"""Finding the mouse input that clicks an object or a point, as a player who sees the screen would."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.world.input import NOT_CLICKABLE, SCREEN_CENTER, SCREEN_HEIGHT, SCREEN_WIDTH, MouseInput
from pie_contracts.world.scene import Bounds
from pie_contracts.world.transforms import basis_of, quaternion_of
from pie_host_game.cameras.lens import Lens
from pie_host_game.input.controls import Pair
from pie_host_game.input.picking import Picked, is_drawn, main_lens, pick
from pie_host_game.input.player_input import is_pointer_locked
from pie_host_game.input.screen_buttons import stopping_click
from pie_host_world.bounds import BoundsQuery
from pie_host_world.names import path_of
from pie_host_world.scene import SceneObject

if TYPE_CHECKING:
    from pie_host_game.game import Game

_SPOTS = sorted(itertools.product((0.5, 0.25, 0.75, 0.04, 0.96), repeat=3), key=lambda at: math.dist(at, (0.5,) * 3))
"""Places to try in the box around an object, from its middle outwards."""
_GRID = [(x, y) for x in range(40, SCREEN_WIDTH, 80) for y in range(40, SCREEN_HEIGHT, 80)]
"""Places to try on the screen, for an object that is much larger than the view."""
_NEAR_A_POINT = 1.0
"""In metres. A click on a point counts if it meets something this far short of it."""


class Aim:
    """A player's aim in one frame. With a locked pointer that means turning the camera, if the mouse turns it."""

    def __init__(self, game: "Game") -> None:
        if not (lens := main_lens(game)):
            raise PieError(ErrorCode.NOT_FOUND, "There is no camera to click through. Give an object a `camera`.")
        self._game, self._lens, self._locked = game, lens, is_pointer_locked(game)
        follower = game.cameras.main if game.cameras else None
        self._turning = follower if self._locked and follower and follower.camera.orbit and not game.paused else None

    def at_object(self, item: SceneObject) -> MouseInput:
        scene = self._game.poses.flush()
        name, parts = f'"{path_of(scene, item)}"', {part.id: part for part in scene.subtree(item)}
        if not scene.is_active(item):
            raise _refusal(name, "it is hidden, since it or an object above it is not `active`")
        [bounds] = BoundsQuery(scene, [item]).run(self._game.geometry)
        if not (bounds and any(is_drawn(part) and scene.is_active(part) for part in parts.values())):
            if item.components.text or item.components.image:
                raise _refusal(name, "it is only shown on the screen. To be pressed there, it needs a `button`")
            raise _refusal(name, "it is hidden: neither it nor anything under it has a mesh that is switched on")
        in_the_way: Counter[str] = Counter()
        for given, picked in filter(None, map(self._towards, _spots_in(bounds))):
            if picked and (front := self._cover(given) or (picked.part.id not in parts and picked.whole)):
                in_the_way[path_of(scene, front)] += 1
            elif picked:
                return given
        for pixel in [SCREEN_CENTER] if self._locked else _GRID:
            picked, given = pick(self._game, pixel, self._lens, locked=self._locked), MouseInput(position=pixel)
            if picked and picked.part.id in parts and not self._cover(given):
                return given
        if in_the_way:
            raise _refusal(name, f'it is behind "{in_the_way.most_common(1)[0][0]}"')
        raise _refusal(name, self._unseen(bounds.center))

    def at_point(self, point: Vector3) -> MouseInput:
        name = f"The point [{', '.join(f'{each:g}' for each in point)}]"
        if not (aimed := self._towards(point)):
            raise _refusal(name, self._unseen(point))
        (given, picked), eye = aimed, self._lens.position
        is_short = picked and math.dist(eye, picked.point) < math.dist(eye, point) - _NEAR_A_POINT
        if front := self._cover(given) or (picked and is_short and picked.whole):
            raise _refusal(name, f'it is behind "{path_of(self._game.poses.scene, front)}"')
        return given

    def _cover(self, given: MouseInput) -> SceneObject | None:
        """The part of the game's UI that would take the click."""
        shown = given.position and not self._locked and stopping_click(self._game.poses.scene, given.position)
        return shown.item if shown else None

    def _towards(self, point: Vector3) -> tuple[MouseInput, Picked | None] | None:
        """The input that points there, and what a click would then meet. None if no input does."""
        lens, given, pixel = self._lens, MouseInput(), SCREEN_CENTER
        if camera := self._turning:
            right, down = camera.turn_towards(point)
            rotation, step = camera.turned_by(right, down), camera.camera.sensitivity
            lens = Lens(lens.camera, basis_of(quaternion_of(rotation)), camera.position_for(rotation)[0])
            given = MouseInput(move=(right / step, down / step))
        seen = lens.pixel_of(point)
        if not (seen and (math.dist(seen, pixel) < 1 if self._locked else is_on_screen(seen))):
            return None
        if not self._locked:
            given, pixel = MouseInput(position=seen), seen
        return given, pick(self._game, pixel, lens, locked=self._locked)

    def _unseen(self, point: Vector3) -> str:
        if self._turning:
            return "the camera cannot turn to it, or does not see that far"
        if not (pixel := self._lens.pixel_of(point)):
            return "it is off the screen: behind the camera, or beyond its `far`"
        if is_on_screen(pixel) and not self._locked:
            return "no part of it that was aimed at is drawn. Click a point on it, as in ctx.click([x, y, z])"
        where = f"at [{pixel[0]:.0f}, {pixel[1]:.0f}] of {SCREEN_WIDTH} by {SCREEN_HEIGHT}"
        if self._locked:
            return f"the pointer is locked at the centre, and it is {where}. Turn to it with ctx.moveMouse(dx, dy)"
        return f"it is off the screen, {where}. Walk or turn until it is in view"


def is_on_screen(pixel: Pair) -> bool:
    return 0 <= pixel[0] <= SCREEN_WIDTH and 0 <= pixel[1] <= SCREEN_HEIGHT


def _spots_in(bounds: Bounds) -> Iterator[Vector3]:
    (x, y, z), (width, height, depth) = bounds.min, bounds.size
    return iter(dict.fromkeys((x + a * width, y + b * height, z + c * depth) for a, b, c in _SPOTS))


def _refusal(name: str, cause: str) -> PieError:
    return PieError(NOT_CLICKABLE, f"{name} cannot be clicked: {cause}.")
