"""Whatever is done to a scene, its indexes give the answers that going through every object gives."""

import contextlib
import math
import random
import subprocess
import sys
from itertools import islice

import pytest

from pie_contracts import PieError
from pie_contracts.errors import did_you_mean
from pie_contracts.world.scene import CastRay, FindOverlaps, QueryScene
from pie_contracts.world.transforms import tidy
from pie_host_world import box_tree, selections, similar_names, spatial_index
from pie_host_world.box_tree import unhurried
from pie_host_world.geometry import PRIMITIVE_SIZES, Geometry
from pie_host_world.indexes import ShapeIndex
from pie_host_world.names import matching_path, name_matcher, path_of, resolve
from pie_host_world.overlap import overlap, probes_of
from pie_host_world.queries import query
from pie_host_world.ray_intersections import Ray
from pie_host_world.raycast import cast_ray, hit_placed
from pie_host_world.scene import HierarchyError, Scene, SceneObject
from pie_host_world.shapes import shapes_of
from pie_host_world.solids import solid_of, solids_meet
from pie_host_world.transfer import pack_scene, unpack_scene
from pie_host_world.transforms import WorldSpace

GEOMETRY = Geometry(lambda asset: None)
NAMES = ["Door", "door", "Doors", "Hut", "HUT", "Guard 1", "Guard 2", "Guard 12", "Gourd", "Crate", "Grate"]
SEEDS = [*range(6), *(pytest.param(seed, marks=pytest.mark.heavy) for seed in range(6, 24))]


class StoppedError(Exception):
    pass


class Churn:
    """A scene, and random changes to it. The seed also decides how wild its numbers are."""

    def __init__(self, seed, size=60):
        self.dice, self.scene, self.is_wild = random.Random(seed), Scene(), seed % 3 == 2
        self.middle = self.dice.choice([1e6, 1e12, 9e14]) if seed % 3 == 1 else 0
        self.scene.new_id = lambda: self.dice.randbytes(4).hex()
        with self.scene.transaction():
            for _ in range(size):
                self.create()

    def vector(self, kind, parent=None):
        dice = self.dice
        if kind == "rotation":
            return tuple(dice.choice([0.0, 0.0, 90.0, dice.uniform(-180, 180)]) for _ in "xyz")
        if kind == "scale":
            odd = [0.0, -1.0, 10 ** dice.uniform(-6, 6)] if self.is_wild else []
            stretched = tuple(dice.choice([1.0, dice.uniform(0.3, 3), *odd]) for _ in "xyz")
            return dice.choice([(1.0, 1.0, 1.0), (1.0, 1.0, 1.0), (dice.uniform(0.5, 2),) * 3, stretched])
        reach = 10 ** dice.uniform(0, 14) if self.is_wild and dice.random() < 0.1 else 3 if parent else 12
        spot = [dice.choice([dice.uniform(-reach, reach), float(dice.randint(-2, 2))]) for _ in "xyz"]
        return tuple(part + (0 if parent else self.middle) for part in spot)

    def components(self):
        dice = self.dice
        collider = {
            "shape": dice.choice(["auto", "box", "sphere", "capsule", "cylinder"]),
            "size": dice.choice([None, [dice.uniform(0.1, 4) for _ in "xyz"]]),
            "center": dice.choice([None, self.vector("position", parent=True)]),
            "trigger": dice.random() < 0.2,
        }
        mesh = {"primitive": dice.choice([*PRIMITIVE_SIZES]), "enabled": dice.random() < 0.9}
        odds = {"mesh": (0.7, mesh), "collider": (0.3, collider), "rigidBody": (0.1, {})}
        odds["characterController"] = 0.1, {"height": dice.uniform(0.5, 6)}
        return {name: fields for name, (chance, fields) in odds.items() if dice.random() < chance}

    def any_id(self):
        """Often an old one, which has much under it, or the newest, which makes chains."""
        keys = list(self.scene.objects)
        return self.dice.choice(self.dice.choice([keys, keys[:6], keys[-1:]])) if keys else None

    def fresh(self):
        dice, (key, order) = self.dice, self.scene.new_identity()
        parent = self.any_id() if dice.random() < 0.75 else None
        return SceneObject(
            id=key,
            order=order,
            name=dice.choice(NAMES),
            parent=parent,
            active=dice.random() < 0.95,
            layer=dice.randrange(3),
            tags=dice.sample(["foe", "Food", "loot"], dice.randrange(3)),
            components=self.components(),
            **{kind: self.vector(kind, parent) for kind in ("position", "rotation", "scale")},
        )

    def create(self):
        self.scene.put({(item := self.fresh()).id: item})

    def edit(self):
        dice, scene = self.dice, self.scene
        if not scene.objects or (roll := dice.random()) < 0.25:
            return self.create()
        item = scene.objects[self.any_id()]
        if roll < 0.33 and len(doomed := scene.subtree(item)) < 15:
            return scene.put({each.id: None for each in doomed})
        field = dice.choice(["name", "parent", "active", "layer", "tags", "components", "scale", "position"])
        return scene.put({item.id: item.but(**{field: getattr(self.fresh(), field)})})

    def change(self):
        dice, scene = self.dice, self.scene
        for _ in range(dice.choice([0, 1, 1, 3, 12])):
            if scene.objects and dice.random() < 0.5:
                item, kind = scene.objects[self.any_id()], dice.choice(["position", "rotation"])
                nudged = tuple(part + dice.uniform(-0.3, 0.3) for part in getattr(item, kind))
                scene.set_pose(item.but(**{kind: dice.choice([nudged, self.vector(kind, item.parent)])}))
                continue
            with contextlib.suppress(HierarchyError, StoppedError), scene.transaction():
                self.edit()
                if dice.random() < 0.2:
                    self.edit()
                    cast_ray(scene, self.ray(), GEOMETRY)
                    raise StoppedError

    def reload(self):
        old, self.scene = self.scene, unpack_scene(pack_scene(self.scene))
        self.scene.new_id = old.new_id
        self.change()
        self.scene.take_over(old)

    def point(self):
        """Near some object."""
        at = WorldSpace(self.scene).position(self.scene.objects[self.any_id()]) if self.scene.objects else (0, 0, 0)
        return [max(-1e15, min(1e15, part + self.dice.choice([0, 0.5, self.dice.uniform(-1, 1)]))) for part in at]

    def filters(self):
        ignore = [self.any_id()] if self.scene.objects and self.dice.random() < 0.3 else []
        return {"layers": self.dice.choice([None, None, [0, 2]]), "ignore": ignore}

    def ray(self):
        dice, away = self.dice, self.dice.choice([0, 5, 30, 1e9])
        direction = [dice.choice([0, 0, 1e-12, dice.uniform(-1, 1)]) for _ in "xyz"]
        direction[dice.randrange(3)] = dice.choice([-1, 1])
        origin = [max(-1e15, min(1e15, at - away * step)) for at, step in zip(self.point(), direction, strict=True)]
        return CastRay(origin=origin, direction=direction, max_distance=dice.choice([None, None, 6]), **self.filters())

    def probe(self):
        dice = self.dice
        sphere = {"position": self.point(), "radius": dice.choice([0, 0.5, dice.uniform(0, 4)])}
        box = {"position": self.point(), "size": [dice.uniform(0, 5) for _ in "xyz"]}
        shapes = [sphere, box | {"rotation": self.vector("rotation")}]
        drawn = [key for key, item in self.scene.objects.items() if item.components.collider]
        shapes += [{"target": dice.choice(drawn[-5:])}] if drawn else []
        return FindOverlaps(**dice.choice(shapes), **self.filters(), triggers=dice.random() < 0.5, limit=500)

    def pace(self):
        if self.dice.random() < 0.1:
            raise StoppedError


def every_shape(scene, args, ignored, *, triggers=False):
    space = WorldSpace(scene)
    for item in scene.active_objects():
        is_ignored = any(each.id in ignored for each in scene.lineage(item))
        if not is_ignored and (args.layers is None or item.layer in args.layers):
            for placed in shapes_of(item, space.frame(item), GEOMETRY, triggers=triggers):
                yield item, placed


def first_hit(scene, args):
    ray = Ray(args.origin, tuple(part / math.hypot(*args.direction) for part in args.direction))
    hits = [
        (hit.distance, item.rank, tidy(ray.at(hit.distance)))
        for item, placed in every_shape(scene, args, args.ignore)
        if (hit := hit_placed(placed, ray, item, GEOMETRY)) and hit.distance <= (args.max_distance or math.inf) + 1e-9
    ]
    return [(key, point) for _, (_, key), point in sorted(hits)[:1]]


def all_overlapping(scene, args):
    probes = [(solid_of(probe, None, GEOMETRY, probe.origin), probe) for probe, _ in probes_of(scene, args, GEOMETRY)]
    return oldest_first(
        item
        for item, placed in every_shape(scene, args, [*args.ignore, args.target], triggers=args.triggers)
        if any(solids_meet(solid, solid_of(placed, item, GEOMETRY, at.origin), unhurried) for solid, at in probes)
    )


def all_matching(scene, args):
    space = WorldSpace(scene)
    return oldest_first(
        item
        for item in (matching_path(scene.copy(), args.path) if args.path else scene.objects.values())
        if not args.name or name_matcher(args.name)(item.name)
        if not args.tag or any(map(name_matcher(args.tag), item.tags))
        if args.layer in (None, item.layer)
        if not args.component or item.components.get(args.component)
        if not args.near or math.dist(space.position(item), args.near.position) <= args.near.radius
    )


def oldest_first(items):
    return [key for _, key in sorted({item.rank for item in items})]


def ids(page):
    return [match.id for match in page.results]


@pytest.mark.parametrize("seed", SEEDS)
def test_rays_overlaps_and_near_find_what_a_search_of_everything_finds(seed, monkeypatch):
    monkeypatch.setattr(spatial_index, "_MIN_GROUP", 2 + seed % 4)
    monkeypatch.setattr(spatial_index, "_MAX_GROUPS_ENTERED", seed % 5)
    monkeypatch.setattr(spatial_index, "_MIN_CLUSTER", 3)
    monkeypatch.setattr(spatial_index, "_MAX_CLUSTER", 20)
    monkeypatch.setattr(box_tree, "_LEAF_SIZE", 4)
    churn, hits = Churn(seed), 0
    for step in range(40):
        if step % 7 == 6:
            churn.reload()
        scene = churn.scene
        churn.change()
        with contextlib.suppress(StoppedError):
            cast_ray(scene, churn.ray(), GEOMETRY, churn.pace)
        churn.change()
        for args in (churn.ray(), churn.ray()):
            hit = cast_ray(scene, args, GEOMETRY)
            assert ([(hit.object.id, hit.point)] if hit.hit else []) == first_hit(scene, args)
            hits += hit.hit
        near = QueryScene(near={"position": churn.point(), "radius": churn.dice.choice([0, 0.5, 3, 1e300])}, limit=500)
        assert ids(query(scene, near)) == all_matching(scene, near)
        if step % 4 == 0:
            probe = churn.probe()
            assert ids(overlap(scene, probe, GEOMETRY)) == all_overlapping(scene, probe)
    assert hits


def outcome(scene, target):
    try:
        return resolve(scene, target).id
    except PieError as error:
        return error.message


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_a_query_that_is_repeated_finds_what_a_search_of_everything_finds(seed, monkeypatch):
    monkeypatch.setattr(selections, "_MAX_LOGGED", 30)
    churn = Churn(seed, size=100)
    paths = ["*", "Hut/*", "**/Door", "Hut/**", "**/G*/**/*r*", "/hut/door", "*/**/Crate/*", "**"]
    filters = [
        {},
        {"tag": "fo*"},
        {"component": "collider", "layer": 1},
        {"name": "door"},
        {"name": "G*", "tag": "loot"},
    ]
    queries = [QueryScene(**each, limit=500) for each in [*filters, *({"path": path} for path in paths)]]
    for _ in range(60):
        churn.change()
        for args in churn.dice.sample(queries, 3):
            assert ids(query(churn.scene, args)) == all_matching(churn.scene, args)
        for target in churn.dice.sample(["Door", "DOOR", "/Hut", "Hut/Door", "hut/hut/door", "Shed/door"], 2):
            assert outcome(churn.scene, target) == outcome(churn.scene.copy(), target)


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_a_missing_name_always_gets_the_nearest_of_the_newest_names(seed, monkeypatch):
    monkeypatch.setattr(similar_names, "MAX_COMPARED_NAMES", 9)
    monkeypatch.setattr(selections, "_MAX_LOGGED", 30)
    churn = Churn(seed, size=12)
    for _ in range(150):
        churn.change()
        name = churn.dice.choice(["Dor", "Guard", "rate", "Hat", "Zebra"])
        newest = (item.name for item in islice(reversed(churn.scene.objects.values()), 9))
        hint = did_you_mean(name, newest) or " scene_query lists what there is."
        assert outcome(churn.scene, name) == f'No object named "{name}".{hint}'


def crates(count):
    """A yard with crates in rows of 40."""
    cube = {"mesh": {"primitive": "cube"}}
    spots = [(3 * (number % 40), 0, 3 * (number // 40)) for number in range(count)]
    fields = {"name": "Crate", "parent": "yard", "components": cube}
    items = [SceneObject(id=f"c{at}", order=at + 1, position=spot, **fields) for at, spot in enumerate(spots)]
    return Scene([SceneObject(id="yard", order=0, name="Yard"), *items])


@pytest.mark.parametrize("is_reloaded", [False, True])
@pytest.mark.parametrize("moved", ["c7", "yard"])
def test_a_ray_after_a_move_takes_a_few_steps_however_many_objects_there_are(moved, is_reloaded):
    scene, steps = crates(1200), []
    down = CastRay(origin=(0, 9, 0), direction=(0, -1, 0))
    assert cast_ray(scene, down, GEOMETRY).distance == 8.5
    old, scene = scene, scene.copy() if is_reloaded else scene
    scene.set_pose(scene.objects[moved].but(position=(0, 2, 0), rotation=(0, 30, 0)))
    if is_reloaded:
        scene.take_over(old)
    assert cast_ray(scene, down, GEOMETRY, lambda: steps.append(None)).distance == 6.5
    assert len(steps) < 10


def test_objects_that_are_added_in_a_line_are_each_found_alone():
    scene = crates(1)
    for number in range(1, 600):
        with scene.transaction():
            scene.put({f"c{number}": scene.objects["c0"].but(id=f"c{number}", position=(3 * number, 0, 0))})
        assert ShapeIndex.of(scene, GEOMETRY).around((3 * number, 0, 0), (), 0, unhurried) == [f"c{number}"]


def test_a_scene_that_was_packed_is_the_same_and_shares_its_components():
    scene = Churn(0).scene
    twin = unpack_scene(pack_scene(scene))
    assert list(twin.objects.items()) == list(scene.objects.items())
    assert [path_of(twin, each) for each in twin.children(None)] == [each.name for each in scene.children(None)]
    assert outcome(twin, "Door") == outcome(scene, "Door")
    assert twin.new_identity()[1] == scene.new_identity()[1]
    assert len({id(item.components) for item in unpack_scene(pack_scene(crates(9))).named("Crate")}) == 1


def test_primitives_are_queried_without_numpy():
    code = """
import sys
sys.modules["numpy"] = None
from pie_contracts.world.scene import CastRay, FindOverlaps
from pie_host_world import geometry, overlap, queries, raycast, scene
parts = {"mesh": {"primitive": "capsule"}, "collider": {"shape": "mesh"}}
level, shapes = scene.Scene([scene.SceneObject(id="a", order=0, name="A", components=parts)]), geometry.Geometry(print)
assert raycast.cast_ray(level, CastRay(origin=(0, 9, 0), to=(0, 0, 0)), shapes).distance == 8
assert overlap.overlap(level, FindOverlaps(position=(0, 2, 0), radius=1), shapes).total == 1
assert queries.inspect(level, "A", shapes).bounds.size == (1, 2, 1)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
