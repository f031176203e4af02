"""Metres, right-handed, Y up, and degrees in intrinsic YXZ order."""

from pie_sdk.testing.conformance.assertions import expect
from pie_sdk.testing.conformance.context import CheckContext
from pie_sdk.testing.conformance.space import Pose, axes

_SIZES = {
    "cube": (1, 1, 1),
    "sphere": (1, 1, 1),
    "cylinder": (1, 1, 1),
    "capsule": (1, 2, 1),
    "plane": (1, 0, 1),
    "quad": (1, 1, 0),
}


async def _expect_tip(ctx: CheckContext, word: str, *ancestors: Pose) -> None:
    parent, tip = ctx.group, [1, 2, 3]
    for depth, pose in enumerate(ancestors):
        fields = {field: list(value) for field, value in pose._asdict().items()}
        parent = await ctx.create(f"{word}{depth}", parent=parent, **fields)
    found = await ctx.inspect(await ctx.create(f"{word}Tip", parent=parent, position=tip))
    expect("`worldPosition`", found.world_position, ctx.world_point(tip, *ancestors))
    expect("`position`", found.position, tip)


async def handedness(ctx: CheckContext) -> None:
    """A positive angle turns anticlockwise, seen from the tip of its axis."""
    for word, rotation in (("X", (90, 0, 0)), ("Y", (0, 90, 0)), ("Z", (0, 0, 90))):
        await _expect_tip(ctx, word, Pose(rotation=rotation))


async def euler_order(ctx: CheckContext) -> None:
    """Angles are intrinsic YXZ, and read back as the same rotation."""
    for word, rotation in (("Tilted", (25, 40, 65)), ("Over", (130, -200, 15)), ("Locked", (90, 30, 50))):
        await _expect_tip(ctx, word, Pose(rotation=rotation))
        found = await ctx.inspect(ctx.path(f"{word}0"))
        expect(f"the axes of the `rotation` {found.rotation}", axes(found.rotation), axes(rotation))


async def nested_transforms(ctx: CheckContext) -> None:
    """World positions are right under parents that are moved, rotated, unevenly scaled and mirrored."""
    outer = Pose((3, -2, 5), (20, 75, -35), (2, 0.5, 3))
    await _expect_tip(ctx, "Arm", outer, Pose((-1, 4, 2), (-50, 10, 110), (1.5, 2, 0.25)))
    await _expect_tip(ctx, "Mirror", outer, Pose((1, 0, 0), (0, 30, 0), (-1, 1, 1)))


async def primitives(ctx: CheckContext) -> None:
    """Each primitive is centred and 1 m across. A capsule is 2 m tall, a plane is flat, and a quad stands."""
    ctx.needs("bounds")
    for primitive, size in _SIZES.items():
        found = await ctx.inspect(await ctx.create(primitive, primitive=primitive, position=[2, 3, 4]))
        bounds = found.wire().get("bounds", {})
        # A round shape is made of flat faces, which may fall a little short.
        rounded = {field: [round(part, 1) for part in value] for field, value in bounds.items()}
        expect(f"the `bounds` of a {primitive}", rounded, {"size": size, "center": ctx.world_point([2, 3, 4])})


async def bounds(ctx: CheckContext) -> None:
    """Bounds are along the world's axes, around the meshes under an object."""
    ctx.needs("bounds")
    frame = await ctx.create("Frame", rotation=[0, 90, 0])
    await ctx.create("Beam", parent=frame, primitive="cube", position=[3, 0, 0], scale=[4, 2, 1])
    wanted = {"min": ctx.world_point([-0.5, -1, -5]), "max": ctx.world_point([0.5, 1, -1]), "size": [1, 2, 4]}
    expect("`bounds`", (await ctx.inspect(frame)).wire().get("bounds"), wanted)
