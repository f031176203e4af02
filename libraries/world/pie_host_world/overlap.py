"""Finding the objects that overlap a sphere, a box or another object, with no physics."""

from pie_contracts import ErrorCode, PieError
from pie_contracts.world.components import STILL
from pie_contracts.world.scene import FindOverlaps, Page
from pie_host_world.convex import convex_of, meet
from pie_host_world.geometry import Geometry, Shape
from pie_host_world.names import resolve
from pie_host_world.queries import page_of
from pie_host_world.scene import Scene
from pie_host_world.shapes import PlacedShape, shapes_of
from pie_host_world.transforms import TOP_SPACE, WorldSpace, child_space


def overlap(scene: Scene, args: FindOverlaps, geometry: Geometry) -> Page:
    space = WorldSpace(scene)
    ignored = {resolve(scene, target).id for target in args.ignore}
    if args.target:
        root = resolve(scene, args.target)
        ignored.add(root.id)
        probes = [
            placed
            for item in scene.subtree(root)
            for placed in shapes_of(item, space.frame(item), geometry, triggers=True)
        ]
        if not probes:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f'"{root.name}" has no mesh or collider.')
    else:
        width = 2 * (args.radius or 0)
        shape = Shape("box", args.size) if args.size else Shape("sphere", (width, width, width))
        probes = [
            PlacedShape(shape, *child_space(TOP_SPACE, args.position or STILL, args.rotation or STILL, (1, 1, 1)))
        ]
    found = [
        item
        for item in scene.active_objects(ignored)
        if args.layers is None or item.layer in args.layers
        if any(
            meet(convex_of(probe), convex_of(placed))
            for placed in shapes_of(item, space.frame(item), geometry, triggers=args.triggers)
            for probe in probes
        )
    ]
    return page_of(scene, found, args.limit, args.cursor, args.position)
