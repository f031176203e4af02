"""Taking calls back."""

from pie_contracts import ErrorCode
from pie_contracts.bus.wire import AUTHORED
from pie_sdk.testing.conformance.assertions import Skipped, expect, expect_error
from pie_sdk.testing.conformance.context import CheckContext


def _needs_undo(ctx: CheckContext) -> None:
    if ctx.named_world != AUTHORED:
        raise Skipped("Nothing in a running game is undone.")


async def each_action(ctx: CheckContext) -> None:
    """Each action is undone by its call's id, newest first, and destroyed objects come back with their ids."""
    _needs_undo(ctx)
    cart, wheel = ctx.path("Cart"), ctx.path("Cart", "Wheel")
    past = []
    for edit in (
        ctx.creation("Cart", position=[1, 2, 3], rotation=[10, 20, 30], components={"light": {"intensity": 0.5}}),
        ctx.creation("Wheel", parent=cart, primitive="cylinder", color="#ff0000", scale=[1, 0.2, 1]),
        {"action": "update", "target": wheel, "name": ctx.name("Tyre"), "color": "#000000", "active": False},
        {"action": "duplicate", "target": cart, "name": ctx.name("Copy")},
        {"action": "destroy", "target": cart},
    ):
        before = await ctx.snapshot()
        await ctx.edit(**edit)
        past.append((edit["action"], ctx.last_call_id, before))
    for action, call_id, before in reversed(past):
        await ctx.undo(call_id)
        await ctx.expect_scene(f"after undoing {action}", before)


async def a_batch_and_its_undo(ctx: CheckContext) -> None:
    """A batch is undone whole, with a list of what it did. Undoing the undo brings it back, with the same ids."""
    _needs_undo(ctx)
    moved, doomed = await ctx.create("Moved"), await ctx.create("Doomed", primitive="cube")
    before = await ctx.snapshot()
    await ctx.batch(
        ctx.creation("New", primitive="sphere"),
        {"action": "update", "target": moved, "position": [0, 5, 0]},
        {"action": "destroy", "target": doomed},
    )
    batch, after = ctx.last_call_id, await ctx.snapshot()
    diff = await ctx.undo(batch)
    undoing = ctx.last_call_id
    await ctx.expect_scene("after the undo", before)
    wanted = [("changed", ctx.path("Moved")), ("created", ctx.path("New")), ("deleted", ctx.path("Doomed"))]
    expect("`changes`", sorted((each.action, each.subject) for each in diff.changes), wanted)
    await ctx.undo(undoing)
    await ctx.expect_scene("after undoing the undo", after)


async def out_of_order(ctx: CheckContext) -> None:
    """An earlier call is undone, and a later change to another object stays."""
    _needs_undo(ctx)
    first, second = await ctx.create("First"), await ctx.create("Second")
    await ctx.update(first, position=[1, 0, 0])
    earlier = ctx.last_call_id
    await ctx.update(second, position=[2, 0, 0])
    await ctx.undo(earlier)
    expect("the positions", [(await ctx.inspect(key)).position for key in (first, second)], [[0, 0, 0], [2, 0, 0]])


async def conflicts(ctx: CheckContext) -> None:
    """An undo that would overwrite a later change, or orphan a later child, is refused and changes nothing."""
    _needs_undo(ctx)
    crate = await ctx.create("Crate")
    await ctx.batch(ctx.creation("Barrel"), {"action": "update", "target": crate, "position": [1, 0, 0]})
    overwritten = ctx.last_call_id
    await ctx.update(crate, position=[2, 0, 0])
    cart = await ctx.create("Cart")
    built_on = ctx.last_call_id
    await ctx.create("Wheel", parent=cart)
    before = await ctx.snapshot()
    for call_id in (overwritten, built_on):
        await expect_error(ctx.undo(call_id), ErrorCode.UNDO_CONFLICT)
        await ctx.expect_scene("after the refusal", before)
