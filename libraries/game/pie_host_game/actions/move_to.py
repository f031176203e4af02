"""One run of scene.move_to: planning a way, following it, and planning again when things change."""

import math
from collections import deque
from typing import NoReturn

from pie_contracts import PieError, Vector3
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_game.actions.actor import Puppet
from pie_host_game.actions.catalog import MoveTo
from pie_host_game.actions.targets import Subject, bodies_of, level_distance, position_of, target_of, towards
from pie_host_game.game import Game
from pie_host_game.navigation.pathfinding import Goal, Work, find_way
from pie_host_game.navigation.terrain import Build, Footing, Terrain
from pie_host_game.poses import mover_of
from pie_host_world.geometry import Geometry

MAX_TRIES = 40_000
"""Places, in one search."""

_NO_WAY = "NO_WAY"
_PLANNING_GIRTH, _WALKING_GIRTH = 1.05, 0.85
"""It plans with room to spare, so that only something new can block the way that it follows."""
_HELD_UP_FRAMES, _STUCK_FRAMES = 20, 120
_MIN_RADIUS = 0.1
_NEAR = 0.1


class Journey:
    def __init__(self, game: Game, args: MoveTo) -> None:
        self.puppet = puppet = Puppet(game, args.object)
        puppet.check_active()
        self._target = target = target_of(game.poses, args.target)
        self._args = args
        self._physics = game.need_physics()
        self._build = _build_of(puppet, game.geometry)
        self._within = args.stop_distance or _NEAR + _room_for(target, self._build, game.geometry)
        is_loose = isinstance(target, Subject) and mover_of(target.item)
        self._ignored = bodies_of(game.poses.scene, puppet, *([target] if is_loose else []))

        x, y, z = self._mark = puppet.place.position
        self._physics.catch_up()
        ground = self._terrain(_WALKING_GIRTH, hovers=False)
        floor = ground.floor_below((x, y + _NEAR, z), 1000 if puppet.controller else self._build.height + 1)
        self._hovers = not floor
        self._altitude = y - floor.point[1] if floor and not puppet.controller else self._build.height / 2
        self._ground = self._terrain(_WALKING_GIRTH, hovers=self._hovers)
        self._way: deque[Vector3] = deque()
        self._search: Work[list[Vector3] | None] | None = None
        self._tries = self._still_frames = 0
        self._is_dodging = False
        self._plan()

    @property
    def is_planning(self) -> bool:
        return self._search is not None

    def think(self, tries: int) -> int:
        """Go on with its search, and give how many of the tries it used."""
        assert self._search
        self.puppet.check_active()
        used = 0
        try:
            while used < tries:
                used += 1
                next(self._search)
        except StopIteration as finished:
            self._search = None
            if finished.value:
                self._way = deque(finished.value)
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
        self.puppet.check_active()
        here, goal = self._footing(), self._goal()
        distance = level_distance(here.point, goal.point)
        if distance <= goal.within and goal.is_level_with(here.point, self._ground):
            return True
        strayed = math.dist(goal.point, self._planned_for) > max(self._build.radius, distance / 10)
        if not self._search and (strayed or not self._way):
            self._plan()
        if self._way:
            self._watch_progress(here.point)
            self._follow(here)
        else:
            self.puppet.halt()
        return False

    def _follow(self, here: Footing) -> None:
        stride, corner = self._args.speed / FRAMES_A_SECOND, self._way[0]
        to = towards(here.point, corner, stride)
        # Physics would stop a character short of an obstacle, so it has to look further than it steps.
        ahead = towards(here.point, corner, max(stride, self._build.radius / 2)) if self.puppet.controller else to
        if not (there := _at_once(self._ground.walk(here, ahead))):
            self._way.clear()
            self.puppet.halt()
            return
        self.puppet.turn_to(corner, self._args.turn_speed)
        self.puppet.step_to((to[0], there.point[1] + self._altitude, to[2]))
        if to == corner:
            self._way.popleft()
            if not self._way:  # It ended short of the target, which may have moved on.
                self._way.append(position_of(self._target))

    def _watch_progress(self, feet: Vector3) -> None:
        if level_distance(feet, self._mark) > min(self._build.radius, self._args.speed / 10):
            self._mark, self._still_frames = feet, 0
        self._still_frames += 1
        if self._still_frames >= _STUCK_FRAMES:
            where = f"at {_shown(feet)}, on its way to {self._destination}"
            raise PieError(_NO_WAY, f"{self.puppet.name} has been stuck for 2 seconds {where}.")
        if self._still_frames % _HELD_UP_FRAMES == 0 and not self._search:
            self._plan(dodging=True)

    def _plan(self, *, dodging: bool = False) -> None:
        """Characters come and go, so they count as obstacles only once it is held up."""
        goal, terrain = self._goal(), self._terrain(_PLANNING_GIRTH, hovers=self._hovers, characters=dodging)
        self._search = find_way(terrain, self._footing(), goal)
        self._planned_for, self._tries, self._is_dodging = goal.point, 0, dodging

    def _goal(self) -> Goal:
        if isinstance(self._target, Subject) and not self._target.active:
            raise PieError(_NO_WAY, f"{self._target.name} is not active.")
        return Goal(position_of(self._target), self._within)

    def _footing(self) -> Footing:
        x, y, z = self.puppet.place.position
        floor = None if self._hovers else self._ground.floor_below((x, y + _NEAR, z), self._altitude + 3)
        return floor or Footing((x, y - self._altitude, z))

    def _terrain(self, girth: float, *, hovers: bool, characters: bool = False) -> Terrain:
        solids = self._physics.obstacles_to(self.puppet.item, self._ignored, characters=characters)
        return Terrain(self._physics.queries, solids, self._build, girth, hovers=hovers)

    @property
    def _destination(self) -> str:
        return self._target.name if isinstance(self._target, Subject) else _shown(self._target)

    def _give_up(self, cause: str) -> NoReturn:
        way = f"for {self.puppet.name} to come within {self._within:.2g} m of {self._destination}"
        raise PieError(_NO_WAY, f"No way was found {way}. {cause}.")


def _build_of(subject: Subject, geometry: Geometry) -> Build:
    x, y, z = _size_of(subject, geometry)
    build = Build(max(x / 2, z / 2, _MIN_RADIUS), y)
    if (walker := subject.item.components.character_controller) and walker.enabled:
        return build._replace(step_height=walker.step_height, max_slope=walker.max_slope)
    return build


def _size_of(subject: Subject, geometry: Geometry) -> Vector3:
    has, size = subject.item.components, (1.0, 1.0, 1.0)
    if (walker := has.character_controller) and walker.enabled:
        size = 2 * walker.radius, walker.height, 2 * walker.radius
    elif has.collider and has.collider.size:
        size = has.collider.size
    elif box := geometry.local_bounds(subject.item):
        size = box[1][0] - box[0][0], box[1][1] - box[0][1], box[1][2] - box[0][2]
    x, y, z = (min(abs(length * factor), 1e6) for length, factor in zip(size, subject.place.scale, strict=True))
    return x, y, z


def _room_for(target: Subject | Vector3, walker: Build, geometry: Geometry) -> float:
    """How near its centre a walker can come from any side."""
    if not isinstance(target, Subject):
        return 0
    has, (x, _, z) = target.item.components, _size_of(target, geometry)
    if has.character_controller:
        return max(x, z) / 2 + walker.radius
    is_solid = not has.collider.trigger if has.collider else has.rigid_body
    return math.hypot(x, z) / 2 + walker.radius * _PLANNING_GIRTH if is_solid else 0


def _at_once(work: Work[Footing | None]) -> Footing | None:
    try:
        while True:
            next(work)
    except StopIteration as finished:
        result: Footing | None = finished.value
        return result


def _shown(point: Vector3) -> str:
    return "[{:g}, {:g}, {:g}]".format(*(round(each, 2) + 0.0 for each in point))
