"""The action scene.move_to."""

import math
from collections import deque
from typing import NoReturn

from pie_contracts import PieError, Vector3
from pie_contracts.wording import coordinates
from pie_contracts.world.checks import NO_WAY
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_game.actions.actor import Actor
from pie_host_game.actions.catalog import MoveTo
from pie_host_game.actions.targets import ObjectHandle, ground_distance, position_of, target_of, towards
from pie_host_game.game import Game
from pie_host_game.navigation.pathfinding import Goal, Search, find_path, finished
from pie_host_game.navigation.terrain import FloorPoint, Terrain, WalkerSize
from pie_host_game.poses import mover_of
from pie_host_world.geometry import Geometry

MAX_TRIES = 40_000
"""How many places one search may try."""

_PLANNING_CLEARANCE, _WALKING_CLEARANCE = 1.05, 0.85
"""It plans with room to spare, so that only something new can block the path that it follows."""
_BLOCKED_FRAMES, _STUCK_FRAMES = 20, 120
_MIN_RADIUS = 0.1
_NEAR = 0.1


class MoveMotion:
    """One run of scene.move_to: it plans a path, follows it, and plans again when things change."""

    def __init__(self, game: Game, args: MoveTo) -> None:
        self.actor = actor = Actor(game, args.object)
        actor.check_active()
        self._target = target = target_of(game.poses, args.target)
        self._args = args
        self._physics = game.need_physics()
        self._size = _walker_size(actor, game.geometry)
        self._within = args.stop_distance or _NEAR + _closest_approach(target, self._size, game.geometry)
        self._ignored = actor.bodies
        if isinstance(target, ObjectHandle) and mover_of(target.item):
            self._ignored |= target.bodies

        x, y, z = self._progress_at = actor.position
        self._physics.catch_up()
        ground = self._terrain(_WALKING_CLEARANCE, hovers=False)
        floor = ground.floor_below((x, y + _NEAR, z), 1000 if actor.controller else self._size.height + 1)
        self._hovers = not floor
        self._altitude = y - floor.point[1] if floor and not actor.controller else self._size.height / 2
        self._ground = self._terrain(_WALKING_CLEARANCE, hovers=self._hovers)
        self._path: deque[Vector3] = deque()
        self._search: Search[list[Vector3] | None] | None = None
        self._tries = self._still_frames = 0
        self._is_dodging = False
        self._clear: tuple[Vector3, Vector3] | None = None
        """From where it last saw a clear way, and towards which corner."""
        self._plan()

    @property
    def is_planning(self) -> bool:
        return self._search is not None

    def search(self, tries: int) -> int:
        """Continue its path search. Returns how many of the tries it used."""
        assert self._search
        self.actor.check_active()
        used = 0
        try:
            while used < tries:
                used += 1
                next(self._search)
        except StopIteration as stop:
            self._search = None
            if stop.value:
                self._path = deque(stop.value)
            elif not self._is_dodging:  # Whoever is in the way may yet move.
                self._give_up("It is shut off, inside something solid, or not near a floor")
        self._tries += used
        if self._search and self._tries >= MAX_TRIES:
            self._search = None
            if not self._is_dodging:
                self._give_up(f"{MAX_TRIES:,} places were tried. If there is one, go by nearer points")
        return used

    def advance(self) -> bool:
        """For one frame. True when it has arrived."""
        self.actor.check_active()
        goal, (x, y, z) = self._goal(), self.actor.position
        distance = ground_distance((x, y, z), goal.point)
        is_under_way = self._clear and distance > goal.within  # A character on a clear way has no need of the floor.
        here = FloorPoint((x, y - self._altitude, z)) if is_under_way else self._floor_point()
        if distance <= goal.within and goal.is_near_height(here.point, self._ground):
            return True
        strayed = math.dist(goal.point, self._planned_for) > max(self._size.radius, distance / 10)
        if not self._search and (strayed or not self._path):
            self._plan()
        if self._path:
            self._watch_progress(here.point)
            self._follow(here)
        else:
            self.actor.halt()
        return False

    def _follow(self, here: FloorPoint) -> None:
        stride, corner = self._args.speed / FRAMES_A_SECOND, self._path[0]
        to = towards(here.point, corner, stride)
        there = (
            self._look_ahead(here, corner, stride) if self.actor.controller else finished(self._ground.walk(here, to))
        )
        if not there:
            self._path.clear()
            self.actor.halt()
            return
        self.actor.turn_to(corner, self._args.turn_speed)
        self.actor.step_to((to[0], there.point[1] + self._altitude, to[2]))
        if to == corner:
            self._path.popleft()
            if not self._path:  # It ended short of the target, which may have moved on.
                self._path.append(position_of(self._target))

    def _look_ahead(self, here: FloorPoint, corner: Vector3, stride: float) -> FloorPoint | None:
        """Physics would stop a character short of an obstacle, so it has to look further than it steps.

        Where the way is clear for further still, it need not look again until it has used that up.
        """
        spare, needed = self._size.radius / 2, max(stride, self._size.radius / 2)
        if self._clear and self._clear[1] == corner and ground_distance(self._clear[0], here.point) + stride < spare:
            return here
        here = self._floor_point() if self._clear else here
        if stride < spare and finished(self._ground.walk(here, towards(here.point, corner, needed + spare))):
            self._clear = here.point, corner
            return here
        self._clear = None
        return finished(self._ground.walk(here, towards(here.point, corner, needed)))

    def _watch_progress(self, feet: Vector3) -> None:
        if ground_distance(feet, self._progress_at) > min(self._size.radius, self._args.speed / 10):
            self._progress_at, self._still_frames = feet, 0
        self._still_frames += 1
        if self._still_frames >= _STUCK_FRAMES:
            where = f"at {coordinates(feet)}, on its way to {self._destination}"
            raise PieError(NO_WAY, f"{self.actor.name} has been stuck for 2 seconds {where}.")
        if self._still_frames % _BLOCKED_FRAMES == 0 and not self._search:
            self._plan(dodging=True)

    def _plan(self, *, dodging: bool = False) -> None:
        """Characters come and go, so they count as obstacles only once it is held up."""
        goal, terrain = self._goal(), self._terrain(_PLANNING_CLEARANCE, hovers=self._hovers, characters=dodging)
        self._search = find_path(terrain, self._floor_point(), goal)
        self._planned_for, self._tries, self._is_dodging = goal.point, 0, dodging

    def _goal(self) -> Goal:
        if isinstance(self._target, ObjectHandle) and not self._target.active:
            raise PieError(NO_WAY, f"{self._target.name} is not active.")
        return Goal(position_of(self._target), self._within)

    def _floor_point(self) -> FloorPoint:
        x, y, z = self.actor.position
        floor = None if self._hovers else self._ground.floor_below((x, y + _NEAR, z), self._altitude + 3)
        return floor or FloorPoint((x, y - self._altitude, z))

    def _terrain(self, clearance: float, *, hovers: bool, characters: bool = False) -> Terrain:
        solids = self._physics.obstacles_to(self.actor.item, self._ignored, characters=characters)
        return Terrain(solids, self._size, clearance, hovers=hovers)

    @property
    def _destination(self) -> str:
        return self._target.name if isinstance(self._target, ObjectHandle) else coordinates(self._target)

    def _give_up(self, cause: str) -> NoReturn:
        way = f"for {self.actor.name} to come within {self._within:.2g} m of {self._destination}"
        raise PieError(NO_WAY, f"No way was found {way}. {cause}.")


def _walker_size(subject: ObjectHandle, geometry: Geometry) -> WalkerSize:
    x, y, z = _size_of(subject, geometry)
    walker_size = WalkerSize(max(x / 2, z / 2, _MIN_RADIUS), y)
    if (walker := subject.item.components.character_controller) and walker.enabled:
        return walker_size._replace(step_height=walker.step_height, max_slope=walker.max_slope)
    return walker_size


def _size_of(subject: ObjectHandle, geometry: Geometry) -> Vector3:
    has, size = subject.item.components, (1.0, 1.0, 1.0)
    if (walker := has.character_controller) and walker.enabled:
        size = 2 * walker.radius, walker.height, 2 * walker.radius
    elif has.collider and has.collider.size:
        size = has.collider.size
    elif box := geometry.local_bounds(subject.item):
        size = box[1][0] - box[0][0], box[1][1] - box[0][1], box[1][2] - box[0][2]
    x, y, z = (min(abs(length * factor), 1e6) for length, factor in zip(size, subject.place.scale, strict=True))
    return x, y, z


def _closest_approach(target: ObjectHandle | Vector3, walker: WalkerSize, geometry: Geometry) -> float:
    """How near its centre a walker can come from any side."""
    if not isinstance(target, ObjectHandle):
        return 0
    has, (x, _, z) = target.item.components, _size_of(target, geometry)
    if has.character_controller:
        return max(x, z) / 2 + walker.radius
    is_solid = not has.collider.trigger if has.collider else has.rigid_body
    return math.hypot(x, z) / 2 + walker.radius * _PLANNING_CLEARANCE if is_solid else 0
