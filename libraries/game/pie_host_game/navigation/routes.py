"""Planning a character's route through a game, or finding out what it is that leaves it none."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.wording import listing
from pie_contracts.world.checks import BlockerKind, PathOptions
from pie_contracts.world.components import CharacterController
from pie_host_game.actions.targets import ground_distance, towards
from pie_host_game.checks.invisible import Unseen, unseen
from pie_host_game.checks.survey import Survey
from pie_host_game.game import Game
from pie_host_game.navigation.destination import Destination
from pie_host_game.navigation.mover import Abilities, Mover, Stance, Stop
from pie_host_game.navigation.pathfinding import Search, finished, straightened
from pie_host_game.navigation.regions import Part, Region, part_of, parts_under
from pie_host_game.navigation.route_search import Node, RouteSearch
from pie_host_game.physics.placement import placement_of
from pie_host_game.physics.plans import owner_of
from pie_host_game.physics.shapes import capsule
from pie_host_world.box_tree import Pace, unhurried
from pie_host_world.component_index import in_use
from pie_host_world.names import matching_path, name_matcher, resolve
from pie_host_world.scene import Scene, SceneObject

_MAX_SUSPECT_ROUNDS = 4
_ON_THE_LINE = 0.03
_METRES_FOR_A_LEAP = 2.0


@dataclass
class Obstacle:
    """Something that a route would have to go through, or over, and cannot."""

    kind: BlockerKind
    item: SceneObject | None
    before: Node
    """The last place short of it."""
    beyond: Vector3
    unseen: Unseen | None = None


@dataclass
class Route:
    """The corners of a way, from its start. With obstacles, it is the way that there would be without them."""

    nodes: list[Node]
    obstacles: list[Obstacle] = field(default_factory=list)
    gave_up: bool = False

    @property
    def is_open(self) -> bool:
        return not (self.obstacles or self.gave_up)

    @property
    def effort(self) -> float:
        """In metres of walking."""
        length = sum(math.dist(a.stance.position, b.stance.position) for a, b in pairwise(self.nodes))
        return length + _METRES_FOR_A_LEAP * sum(bool(node.leap) for node in self.nodes)


class Planner:
    """Plans for one character, in a game as it stands. Make another once the game has moved on."""

    def __init__(
        self,
        game: Game,
        character: SceneObject,
        can: Abilities,
        hazards: Sequence[SceneObject],
        absent: Sequence[SceneObject] = (),
        pace: Pace = unhurried,
    ) -> None:
        self.game, self.can, self._character, self._pace = game, can, character, pace
        self.physics = game.need_physics()
        self.physics.catch_up()
        scene = game.poses.scene
        self._absent = {
            each.id for root in (character, *absent) if root.id in scene.objects for each in scene.subtree(root)
        }
        parts = [part for item in hazards for part in parts_under(game, item) if part.item.id not in self._absent]
        self.hazards = Region(game, parts) if parts else None
        self.mover = self._mover(set(), self.hazards)

    def object_with(self, collider: int) -> SceneObject:
        return self.physics.owners[collider].body.object_with(collider)

    def plan(self, start: Stance, goal: Destination) -> Route:
        search = self._search(self.mover, start, goal)
        if end := search.run():
            return Route(self.corners(end))
        if search.gave_up:
            return Route(self.corners(search.closest), gave_up=True)
        if route := self._without_suspects(start, goal):
            return route
        nodes = (search.run_with_cheats() or search.closest).lineage()
        obstacles = [
            Obstacle(cheat.kind, self._blamed(cheat.collider, goal), before, node.stance.position)
            for before, node in pairwise(nodes)
            if (cheat := node.cheat)
        ]
        obstacles = obstacles or [Obstacle("gap", goal.item, nodes[-1], goal.point)]
        survey = Survey(self.game.poses.flush(), self.game.geometry, self._pace)
        for each in obstacles:
            if each.item and each.kind != "gap" and (cause := unseen(survey, each.item)):
                each.kind, each.unseen = "invisible", cause
        return Route(self.corners(obstacles[0].before), obstacles)

    def corners(self, end: Node, mover: Mover | None = None) -> list[Node]:
        """The nodes up to this one, less those that a straight walk can skip."""
        mover = mover or self.mover

        def can_walk(start: Node, aim: Node) -> Search[bool]:
            yield
            return self._walks_straight(mover, start.stance, aim.stance.position)

        runs: list[list[Node]] = []
        for node in end.lineage():
            if node.leap or not runs:
                runs.append([])
            runs[-1].append(node)
        return [node for run in runs for node in (run[0], *finished(straightened(run, can_walk)))]

    def track(self, nodes: list[Node]) -> Iterator[tuple[Node, Vector3]]:
        """Places all along the way, each with the last node before it."""
        for before, node in pairwise(nodes):
            start, end = before.stance.position, node.stance.position
            steps = math.ceil(2 * math.dist(start, end) / self.can.radius) or 1
            for position in node.track or (_between(start, end, step / steps) for step in range(1, steps + 1)):
                yield before, position

    def unseen_beside(self, nodes: list[Node]) -> list[Unseen]:
        """What is invisible, and has made a route bend or jump."""
        wide = capsule(self.can.radius + 2 * self.can.stride, self.can.height)
        corners = [at for node in nodes[1:-1] for at in (node.stance.position, *node.track[::4])]
        near = self.mover.met.intersection(each for at in corners for each in self.mover.solids.overlapping(wide, at))
        survey = Survey(self.game.poses.flush(), self.game.geometry, self._pace)
        near |= {node.stance.floor for node in nodes if node.stance.floor_y is not None}
        items = [self.object_with(each) for each in sorted(near - {nodes[0].stance.floor, nodes[-1].stance.floor})]
        return [found for item in items if not item.components.character_controller and (found := unseen(survey, item))]

    def _blamed(self, collider: int | None, goal: Destination) -> SceneObject | None:
        return goal.item if collider is None else self.object_with(collider)

    def _mover(self, gone: set[str], hazards: Region | None) -> Mover:
        solids = self.physics.obstacles_to(self._character, self._absent | gone, characters=True)
        return Mover(self.physics, solids, self.can, hazards)

    def _search(self, mover: Mover, start: Stance, goal: Destination) -> RouteSearch:
        return RouteSearch(mover, start, goal, self._landing_part, self._pace)

    def _landing_part(self, collider: int) -> Part | None:
        if self.physics.owners[collider].body.plan.kind == "character":
            return None
        return part_of(self.game, self.object_with(collider))

    def _walks_straight(self, mover: Mover, stance: Stance, aim: Vector3) -> bool:
        start = stance.position
        steps = math.ceil((far := ground_distance(start, aim)) / (0.7 * self.can.stride))
        for step in range(1, steps + 1):
            x, _, z = on_the_line = towards(start, aim, far * step / steps)
            stepped = mover.step(stance, x, z)
            if isinstance(stepped, Stop) or ground_distance(stepped.position, on_the_line) > _ON_THE_LINE:
                return False
            stance = stepped
        return abs(stance.position[1] - aim[1]) < self.can.radius / 2

    def _without_suspects(self, start: Stance, goal: Destination) -> Route | None:
        """Search again without what can be pushed, then what is invisible, and then what was to be avoided."""
        survey = Survey(self.game.poses.flush(), self.game.geometry, self._pace)
        suspects: dict[int, Unseen | None] = {}
        judged: dict[int, Unseen | None] = {}
        mover, hazards, spared = self.mover, self.hazards, {part.item.id for part in goal.parts}
        for _ in range(_MAX_SUSPECT_ROUNDS):
            judged |= {each: unseen(survey, self.object_with(each)) for each in mover.met - judged.keys()}
            others = [
                it for it in judged.keys() - suspects.keys() - {start.floor} if self.object_with(it).id not in spared
            ]
            if new := [it for it in others if self._is_movable(it)] or [it for it in others if judged[it]]:
                suspects |= {each: judged[each] for each in new}
            elif hazards and mover.met_hazard:
                hazards = None
            else:
                return None
            mover = self._mover({self.physics.owners[each].id for each in suspects}, hazards)
            if end := self._search(mover, start, goal).run():
                obstacles = self._met_on(end.lineage(), suspects)
                is_passable = all(each.kind == "movable" for each in obstacles)
                return Route(self.corners(end if is_passable else obstacles[0].before, mover), obstacles)
        return None

    def _is_movable(self, collider: int) -> bool:
        body = self.physics.owners[collider].body
        return body.plan.kind == "character" or (
            body.plan.kind == "dynamic" and not self.physics.joints.is_firm(body.id)
        )

    def is_held(self, item: SceneObject | None) -> bool:
        """It is, or is a part of, a door that its joint keeps from being pushed."""
        return bool(item and self.physics.joints.is_firm(owner_of(self.game.poses.scene, item)))

    def _met_on(self, nodes: list[Node], suspects: dict[int, Unseen | None]) -> list[Obstacle]:
        found: dict[str, Obstacle] = {}
        body = capsule(self.can.radius + 0.1, self.can.height + 0.2)
        for before, position in self.track(nodes):
            for collider in sorted(suspects.keys() & self.mover.in_the_way_at(position)):
                kind: BlockerKind = "movable" if self._is_movable(collider) and not suspects[collider] else "invisible"
                item = self.object_with(collider)
                found.setdefault(item.id, Obstacle(kind, item, before, position, suspects[collider]))
            if self.hazards and self.mover.is_endangered(position):
                for item in self.hazards.touched_by(body, position):
                    found.setdefault(item.id, Obstacle("avoided", item, before, position))
        return list(found.values())


def _between(start: Vector3, end: Vector3, part: float) -> Vector3:
    x, y, z = (a + (b - a) * part for a, b in zip(start, end, strict=True))
    return x, y, z


def the_player(scene: Scene) -> SceneObject | None:
    """The one character that the keys move, or else the only one there is. None if there are no characters."""
    characters = in_use(scene, "characterController")
    keyed = [item for item in characters if (has := item.components.character_controller) and has.keys]
    named = [item for item in characters if "player" in (item.name.casefold(), *item.tags)]
    if len(likely := keyed or named or characters) > 1:
        names = listing([f'"{item.name}"' for item in likely], "or", most=8)
        raise PieError(ErrorCode.AMBIGUOUS, f"Say which character is to go, with `character`: {names}.")
    return likely[0] if likely else None


def abilities_of(game: Game, character: SceneObject, options: PathOptions) -> Abilities:
    """As physics has them, but for those that the options give."""
    own, place = character.components.character_controller, placement_of(game.poses, character)
    x, y, z = map(abs, place.scale if own and place else (1, 1, 1))
    own = own or CharacterController()
    gravity = game.gravity[1] * (1 if own.gravity_scale is None else own.gravity_scale)
    if gravity >= 0:
        raise PieError(ErrorCode.INVALID_ARGUMENTS, "A way can be found only where gravity pulls down.")
    size = max(own.radius * max(x, z), 0.01), own.height * y
    can = Abilities(*size, own.speed, own.jump_speed, own.step_height, own.max_slope, -gravity)
    can = can._replace(**{name: value for name in can._fields if (value := getattr(options, name, None)) is not None})
    if not can.speed:
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f'"{character.name}" has a speed of 0. Give `speed`.')
    return can


def selected(scene: Scene, selectors: Sequence[str], argument: str, *, must_exist: bool = True) -> list[SceneObject]:
    """The active objects with any of these tags, names, paths or ids."""
    found: dict[str, SceneObject] = {}
    for selector in selectors:
        fits = name_matcher(selector)
        items = [it for it in scene.objects.values() if it.id == selector or any(map(fits, (it.name, *it.tags)))]
        items += matching_path(scene, selector) if "/" in selector else ()
        if not items and must_exist:
            tags = listing(sorted({f'"{tag}"' for item in scene.objects.values() for tag in item.tags}))
            try:
                items = [resolve(scene, selector)]
            except PieError as error:
                known = f" The tags are {tags}." if tags else ""
                raise PieError(error.code, f"{argument}: {error.message}{known}") from None
        found |= {item.id: item for item in items if scene.is_active(item)}
    return list(found.values())
