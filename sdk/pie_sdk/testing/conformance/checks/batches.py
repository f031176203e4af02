"""Several edits in one call."""

from pie_contracts import ErrorCode
from pie_sdk.testing.conformance.assertions import expect, expect_error, expect_that
from pie_sdk.testing.conformance.context import CheckContext


async def in_order(ctx: CheckContext) -> None:
    """Edits run in order, and one can name what an earlier one made."""
    edited = await ctx.batch(
        ctx.creation("Cart"),
        ctx.creation("Wheel", parent=ctx.name("Cart"), position=[1, 0, 0]),
        {"action": "update", "target": ctx.path("Cart"), "position": [0, 0, 2]},
    )
    wheel = await ctx.inspect(ctx.path("Cart", "Wheel"))
    expect("`worldPosition`", wheel.world_position, ctx.world_point([1, 0, 2]))
    read_back = [{"id": wheel.parent, "position": [0, 0, 2]}, {"id": wheel.id, "worldPosition": wheel.world_position}]
    expect("the result", edited.wire(), {"created": 2, "createdIds": [wheel.parent, wheel.id], "objects": read_back})


async def all_or_nothing(ctx: CheckContext) -> None:
    """If the last edit fails, the earlier ones leave no trace, and the error says which it was."""
    crate = await ctx.create("Crate", primitive="cube", color="#ff0000")
    cart = await ctx.create("Cart")
    await ctx.create("Wheel", parent=cart, primitive="cylinder")
    before = await ctx.snapshot()
    failing = ctx.batch(
        ctx.creation("Barrel", primitive="cylinder"),
        {"action": "update", "target": crate, "name": ctx.name("Box"), "position": [1, 2, 3], "color": "#0000ff"},
        {"action": "destroy", "target": cart},
        {"action": "update", "target": ctx.name("Nothing"), "position": [0, 0, 0]},
    )
    error = await expect_error(failing, ErrorCode.NOT_FOUND)
    await ctx.expect_scene("after the failed batch", before)
    expect_that("edits[3]" in error.message, 'a message with "edits[3]"', error.message)
