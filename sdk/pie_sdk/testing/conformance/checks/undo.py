"""Taking calls back."""

from pie_contracts import ErrorCode
from pie_contracts.bus.wire import AUTHORED
from pie_sdk.testing.conformance.trial import Skipped, Trial, expect, refusal


def _in_the_level(trial: Trial) -> None:
    if trial.subject.named_world != AUTHORED:
        raise Skipped("Nothing in a running game is undone.")


async def each_action(trial: Trial) -> None:
    """Each action is undone by its call's id, newest first, and destroyed objects come back with their ids."""
    _in_the_level(trial)
    cart, wheel = trial.path("Cart"), trial.path("Cart", "Wheel")
    past = []
    for edit in (
        trial.creation("Cart", position=[1, 2, 3], rotation=[10, 20, 30], components={"light": {"intensity": 0.5}}),
        trial.creation("Wheel", parent=cart, primitive="cylinder", color="#ff0000", scale=[1, 0.2, 1]),
        {"action": "update", "target": wheel, "name": trial.name("Tyre"), "color": "#000000", "active": False},
        {"action": "duplicate", "target": cart, "name": trial.name("Copy")},
        {"action": "destroy", "target": cart},
    ):
        before = await trial.snapshot()
        await trial.edit(**edit)
        past.append((edit["action"], trial.last_call_id, before))
    for action, call_id, before in reversed(past):
        await trial.undo(call_id)
        await trial.expect_scene(f"after undoing {action}", before)


async def a_batch_and_its_undo(trial: Trial) -> None:
    """A batch is undone whole, with a list of what it did. Undoing the undo brings it back, with the same ids."""
    _in_the_level(trial)
    moved, doomed = await trial.create("Moved"), await trial.create("Doomed", primitive="cube")
    before = await trial.snapshot()
    await trial.batch(
        trial.creation("New", primitive="sphere"),
        {"action": "update", "target": moved, "position": [0, 5, 0]},
        {"action": "destroy", "target": doomed},
    )
    batch, after = trial.last_call_id, await trial.snapshot()
    diff = await trial.undo(batch)
    undoing = trial.last_call_id
    await trial.expect_scene("after the undo", before)
    wanted = [("changed", trial.path("Moved")), ("created", trial.path("New")), ("deleted", trial.path("Doomed"))]
    expect("`changes`", sorted((each.action, each.subject) for each in diff.changes), wanted)
    await trial.undo(undoing)
    await trial.expect_scene("after undoing the undo", after)


async def out_of_order(trial: Trial) -> None:
    """An earlier call is undone, and a later change to another object stays."""
    _in_the_level(trial)
    first, second = await trial.create("First"), await trial.create("Second")
    await trial.update(first, position=[1, 0, 0])
    earlier = trial.last_call_id
    await trial.update(second, position=[2, 0, 0])
    await trial.undo(earlier)
    expect("the positions", [(await trial.inspect(key)).position for key in (first, second)], [[0, 0, 0], [2, 0, 0]])


async def conflicts(trial: Trial) -> None:
    """An undo that would overwrite a later change, or orphan a later child, is refused and changes nothing."""
    _in_the_level(trial)
    crate = await trial.create("Crate")
    await trial.batch(trial.creation("Barrel"), {"action": "update", "target": crate, "position": [1, 0, 0]})
    overwritten = trial.last_call_id
    await trial.update(crate, position=[2, 0, 0])
    cart = await trial.create("Cart")
    built_on = trial.last_call_id
    await trial.create("Wheel", parent=cart)
    before = await trial.snapshot()
    for call_id in (overwritten, built_on):
        await refusal(trial.undo(call_id), ErrorCode.UNDO_CONFLICT)
        await trial.expect_scene("after the refusal", before)
