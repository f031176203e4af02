"""`scene_path`: a route, or what blocks it, in words."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.wording import coordinates, counted, listing
from pie_contracts.world.checks import Blocker, FoundPath, Move, Waypoint
from pie_contracts.world.checks import Route as Wanted
from pie_contracts.world.scene import ObjectRef
from pie_contracts.world.transforms import tidy
from pie_host_game.actions.targets import ground_distance, towards
from pie_host_game.game import Game
from pie_host_game.navigation.destination import Destination
from pie_host_game.navigation.doors import crossings, doors_met, pushes_through
from pie_host_game.navigation.mover import Stance
from pie_host_game.navigation.regions import Region, part_of
from pie_host_game.navigation.route_search import Node
from pie_host_game.navigation.routes import Obstacle, Planner, Route, abilities_of, selected, the_player
from pie_host_game.physics.capsule_move import GAP
from pie_host_game.physics.interface import PhysicsWorld
from pie_host_game.physics.plans import moving_kind
from pie_host_game.physics.shapes import capsule
from pie_host_world.box_tree import Pace, unhurried
from pie_host_world.geometry import Geometry
from pie_host_world.names import path_of, resolve
from pie_host_world.scene import Scene, SceneObject

_MAX_WAYPOINTS = 100
_MAX_BLOCKERS = 5
_MAX_TOUCHES = 20
_OFF_THE_FLOOR = 0.1
_WORTH_A_PUSH = 0.5
"""The metres that a way through a door must save."""


class PathAnswer(NamedTuple):
    """What was found, and what a picture of it needs."""

    found: FoundPath
    track: list[Vector3]
    """Of its feet, with the curves of its jumps."""
    goal: Vector3


def find_path_in(
    scene: Scene,
    args: Wanted,
    geometry: Geometry,
    new_physics_world: Callable[[], PhysicsWorld],
    pace: Pace = unhurried,
    gravity: Vector3 | None = None,
) -> PathAnswer:
    """In a copy of the scene, which runs only to try a door."""
    start = resolve(scene, args.start) if isinstance(args.start, str) else args.start
    target = resolve(scene, args.to) if isinstance(args.to, str) else args.to
    character = _character(scene, args, start)
    hazards, absent = selected(scene, args.avoid, "avoid"), selected(scene, args.ignore, "ignore")
    game = Game("path", scene, geometry, lambda _notice: None, new_physics_world)
    game.gravity = gravity or game.gravity
    can = abilities_of(game, character, args)
    planner = Planner(game, character, can, hazards, absent, pace)
    goal, origin = Destination(game, target, can, args.within), _starting_point(planner, start or character)
    who = f'"{character.name}"' if character.id in scene.objects else "A character"
    if not (stance := planner.mover.settled(origin)):
        message = f"There is no solid floor under {coordinates(origin)}, so it falls. A floor needs a collider."
        blocker = Blocker(kind="noFloor", message=message, position=tidy(origin, 2))
        summary = f"{who} cannot reach {name_of(game, goal)}. {message}"
        found = FoundPath(summary=summary, reachable=False, waypoints=[], length=0, blockers=[blocker])
        return PathAnswer(found, [origin], goal.point)
    found = described(planner, who, route := planner.plan(stance, goal), goal)
    if (doors := doors_met(planner)) and character.components.character_controller:
        without = Planner(game, character, can, hazards, [*absent, *doors], pace)
        direct = without.plan(stance, goal)
        if direct.is_open and (not route.is_open or direct.effort < route.effort - _WORTH_A_PUSH):
            through = described(without, who, direct, goal)
            stretches = crossings(planner, [stance.position, *(at for _, at in without.track(direct.nodes))], doors)
            names = {key: f'"{path_of(scene, scene.objects[key])}"' for key in stretches}
            if stuck := next(
                (key for key, it in stretches.items() if not pushes_through(planner, character, it)), None
            ):
                _tell_of_stuck_door(found, scene.subtree(scene.objects[stuck]))
            else:
                found, route = through, direct
                found.summary += f" It pushes {listing([*names.values()])} open." if names else ""
    if goal.item and not scene.is_active(goal.item):
        found.notes = [*(found.notes or ()), f"{name_of(game, goal)} is not active. This is the way to where it is."]
    track = [stance.position, *(at for node in route.nodes[1:] for at in node.track or [node.stance.position])]
    return PathAnswer(found, [(x, y - can.half + _OFF_THE_FLOOR, z) for x, y, z in track], goal.point)


def _tell_of_stuck_door(found: FoundPath, parts: list[SceneObject]) -> None:
    ids = {part.id for part in parts}
    for blocker in found.blockers or ():
        if blocker.kind == "movable" and blocker.object and blocker.object.id in ids:
            causes = "See its joint's `limits` and `stiffness`, its mass, and what it touches."
            message = f'"{blocker.object.path}" is in the way, and did not open when it was walked into. {causes}'
            found.summary = found.summary.replace(blocker.message, message)
            blocker.kind, blocker.message = "wall", message


def _character(scene: Scene, args: Wanted, start: SceneObject | Vector3 | None) -> SceneObject:
    if args.character:
        return resolve(scene, args.character)
    if isinstance(start, SceneObject) and start.components.character_controller:
        return start
    if player := the_player(scene):
        return player
    if not start:
        raise PieError(ErrorCode.INVALID_ARGUMENTS, "Nothing has a characterController, so give `from`.")
    is_body = isinstance(start, SceneObject) and moving_kind(start) == "dynamic"
    return start if isinstance(start, SceneObject) and is_body else SceneObject(id="-", order=0, name="Character")


def _starting_point(planner: Planner, start: SceneObject | Vector3) -> Vector3:
    """Where the character's middle is put: on top of what is solid, and clear of a floor that a point is on."""
    can = planner.can
    place = Destination(planner.game, start, can, None)
    x, y, z = place.point
    if not math.isfinite(y):
        raise PieError(ErrorCode.INVALID_ARGUMENTS, "from: physics leaves that object out. It is too far away or flat.")
    if isinstance(start, SceneObject) and start.components.character_controller:
        return part.center if (part := part_of(planner.game, start)) else place.point
    for top in y + min(can.step_height, 0.3) + 0.05, place.high[1] + 0.05:
        if stance := planner.mover.floor_under(x, top, z, can.half + 0.4):
            return stance.position
    return x, y, z


def name_of(game: Game, goal: Destination) -> str:
    return f'"{path_of(game.poses.scene, goal.item)}"' if goal.item else coordinates(goal.point)


def described(planner: Planner, who: str, route: Route, goal: Destination) -> FoundPath:
    nodes, where = route.nodes, name_of(planner.game, goal)
    waypoints = [_waypoint(planner, node) for node in nodes]
    length = sum(math.dist(a.position, b.position) for a, b in pairwise(waypoints))
    blockers = [_blocker(planner, each, goal) for each in route.obstacles[:_MAX_BLOCKERS]]
    last, notes = waypoints[-1], []
    if route.is_open:
        leaps = [counted(count, by) for by in ("jump", "drop") if (count := sum(it.by == by for it in waypoints))]
        how = f", with {listing(leaps)}" if leaps else " on foot"
        summary = f"{who} can {'get onto' if goal.is_platform else 'reach'} {where}: {length:.1f} m{how}."
        for found in planner.unseen_beside(nodes)[:2]:
            name, place = path_of(planner.game.poses.scene, found.solid.item), coordinates(found.solid.center)
            summary += f' But it has to get past "{name}" at {place}, which is invisible: {found.cause}.'
        if nodes[-1].stance.floor_y is None:
            notes.append("It gets there in mid-air.")
    elif route.gave_up:
        summary = f"The level is too large to search to the end. No way to {where} was found yet. Ask in shorter legs."
    else:
        if route.obstacles[0].kind == "movable":
            last = _waypoint(planner, route.obstacles[0].before)
        reached = f"It gets as far as {coordinates(last.position)}" + (f', on "{last.on}"' if last.on else "")
        more = f" Then {counted(len(blockers) - 1, 'more thing')} would stop it." if len(blockers) > 1 else ""
        summary = f"{who} cannot reach {where}. {blockers[0].message} {reached}.{more}"
    if blockers and not all(each.kind == "invisible" for each in blockers):
        notes.append("Everything was taken as it now stands. For a door that opens, give `ignore`.")
    return FoundPath(
        summary=summary,
        reachable=None if route.gave_up else route.is_open,
        waypoints=waypoints[:_MAX_WAYPOINTS],
        truncated=f"Only the first {_MAX_WAYPOINTS} waypoints are given." if waypoints[_MAX_WAYPOINTS:] else None,
        length=round(length, 2),
        blockers=blockers or None,
        touches=_triggers_on(planner, nodes, goal) or None,
        notes=notes or None,
    )


def _waypoint(planner: Planner, node: Node) -> Waypoint:
    by: Move = ("jump" if node.leap.jumps else "drop") if node.leap else "walk" if node.parent else "start"
    floor = _floor_of(planner, node.stance)
    on = path_of(planner.game.poses.scene, floor) if floor else None
    return Waypoint(position=tidy(node.stance.position, 2), by=by, on=on)


def _floor_of(planner: Planner, stance: Stance) -> SceneObject | None:
    return None if stance.floor_y is None else planner.object_with(stance.floor)


def _triggers_on(planner: Planner, nodes: list[Node], goal: Destination) -> list[str]:
    game, ends = planner.game, {part.item.id for part in goal.parts}
    owners = planner.physics.owners.values()
    keys = [each.id for each in owners if each.trigger and each.body.plan.kind != "character" and each.id not in ends]
    region = Region(game, filter(None, (part_of(game, game.poses.scene.objects[key]) for key in keys)))
    touched = {it.id: it for _, at in planner.track(nodes) for it in region.touched_by(planner.mover.body, at)}
    return [path_of(game.poses.scene, item) for item in touched.values()][:_MAX_TOUCHES]


def _blocker(planner: Planner, obstacle: Obstacle, goal: Destination) -> Blocker:
    item, scene = obstacle.item, planner.game.poses.scene
    reference = ObjectRef(id=item.id, name=item.name, path=path_of(scene, item)) if item else None
    name = f'"{reference.path}"' if reference else coordinates(goal.point)
    position = tidy(obstacle.before.stance.position, 2)
    message = _why(planner, obstacle, name)
    if obstacle.kind in ("wall", "ledge") and planner.is_held(item):
        message = f"{name} is in the way, and its joint holds it against a push."
    elif obstacle.kind in ("wall", "ledge"):
        message = (
            _buried(planner, obstacle, goal)
            or _too_narrow(planner, obstacle)
            or message + _too_steep(planner, obstacle)
        )
    return Blocker(kind=obstacle.kind, message=message, object=reference, position=position)


def _named(planner: Planner, collider: int) -> str:
    return f'"{path_of(planner.game.poses.scene, planner.object_with(collider))}"'


def _buried(planner: Planner, obstacle: Obstacle, goal: Destination) -> str | None:
    around = [] if goal.is_platform else planner.mover.solids.overlapping(capsule(0.01, 0), goal.point)
    inside = [each for each in around if planner.object_with(each) is obstacle.item is not goal.item]
    return f"{name_of(planner.game, goal)} is inside {_named(planner, inside[0])}." if inside else None


def _too_narrow(planner: Planner, obstacle: Obstacle) -> str | None:
    """An opening straight ahead that a thinner character would get through."""
    radius, ray, start = planner.can.radius, planner.mover.solids.ray, obstacle.before.stance.position
    for x, z in _ways_on(obstacle):
        for far in radius, 1.5 * radius, 2 * radius, 3 * radius:
            at = start[0] + x * far, start[1], start[2] + z * far
            left, right = (ray(at, (side * z, 0.0, -side * x), 2 * radius) for side in (1, -1))
            if (
                left
                and right
                and 0 < (width := left[1] + right[1]) < 2 * (radius + GAP)
                and not ray(start, (x, 0.0, z), 4 * radius)
            ):
                sides = listing(list(dict.fromkeys(_named(planner, hit[0]) for hit in (left, right))))
                return (
                    f"The opening at {sides} is {width:.2f} m wide, and the character needs {2 * (radius + GAP):.2f} m."
                )
    return None


def _too_steep(planner: Planner, obstacle: Obstacle) -> str:
    can, (x, y, z) = planner.can, obstacle.before.stance.position
    for across, along in _ways_on(obstacle):
        hit = planner.mover.solids.ray((x, y - can.half + can.radius, z), (across, 0.0, along), 4 * can.radius)
        if hit and can.max_slope < (slope := math.degrees(math.acos(min(abs(hit[2][1]), 1)))) < 80 and hit[2][1] > 0:
            return f" {_named(planner, hit[0])} slopes at {slope:.0f} degrees, and its maxSlope is {can.max_slope:g}."
    return ""


def _ways_on(obstacle: Obstacle) -> list[tuple[float, float]]:
    """The directions in which a wall stopped it."""
    return [(x, z) for x, z, stop in obstacle.before.stops if stop.cause == "wall"]


def _why(planner: Planner, obstacle: Obstacle, name: str) -> str:
    can, start, end = planner.can, obstacle.before.stance, obstacle.beyond
    floor = _floor_of(planner, start)
    source = f'"{path_of(planner.game.poses.scene, floor)}"' if floor else "there"
    rise = end[1] - start.position[1]
    climbs = f"it can get up {can.max_climb:.2f} m" + (
        f" with a jumpSpeed of {can.jump_speed:g}" if can.jump_speed else ""
    )
    if unseen := obstacle.unseen:
        place = f"{coordinates(unseen.solid.size)} m at {coordinates(unseen.solid.center)}"
        return f"{name} is in the way, and is invisible: {unseen.cause}. It is {place}. {unseen.fix}"
    match obstacle.kind:
        case "movable":
            return f"{name} is in the way. It is not fixed, so it may move or be pushed aside."
        case "avoided":
            return f"It cannot get by without touching {name}, which it is to avoid."
        case "wall" if obstacle.item is floor and rise < 0:
            return f"{name} is in the way: it covers what lies below it."
        case "wall":
            part = obstacle.item and part_of(planner.game, obstacle.item)
            feet = start.position[1] - can.half
            low, high = (part.center[1] + side * part.reach[1] - feet for side in (-1, 1)) if part else (0, 0)
            if low > can.step_height + 0.05:
                return f"{name} is in the way, {low:.2f} m above {source}. The character is {can.height:g} m tall."
            return f"{name} is in the way. Its top is {high:.2f} m above {source}, and {climbs}."
        case "ledge":
            return f"{name} is too high: getting to it from {source} means going up {rise:.2f} m, and {climbs}."
    gap, most = _gap(planner, start.position, end), can.max_gap(rise)
    level = f", and {abs(rise):.2f} m {'up' if rise > 0 else 'down'}" if abs(rise) > 0.05 else ""
    jump = f"With a speed of {can.speed:g} and a jumpSpeed of {can.jump_speed:g} it clears at most {most:.2f} m"
    doubt = "" if gap > most else ", and only from the very edge onto firm ground, with nothing in the way"
    return f"The gap from {source} to {name} is {gap:.2f} m{level}. {jump}{doubt}."


def _gap(planner: Planner, start: Vector3, end: Vector3) -> float:
    """Between the edges of the floors under two places."""
    can, far = planner.can, ground_distance(start, end)
    step = min(can.radius / 10, far / 2)
    for here, there in (start, end), (end, start):
        for steps in range(1, 200):
            x, _, z = towards(here, there, steps * step)
            if far < step or not planner.mover.floor_under(x, here[1], z, can.half + can.step_height + can.radius):
                break
            far -= step
    return far
