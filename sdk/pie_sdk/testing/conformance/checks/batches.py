"""Several edits in one call."""

from pie_contracts import ErrorCode
from pie_sdk.testing.conformance.trial import Trial, expect, expect_that, refusal


async def in_order(trial: Trial) -> None:
    """Edits run in order, and one can name what an earlier one made."""
    edited = await trial.batch(
        trial.creation("Cart"),
        trial.creation("Wheel", parent=trial.name("Cart"), position=[1, 0, 0]),
        {"action": "update", "target": trial.path("Cart"), "position": [0, 0, 2]},
    )
    wheel = await trial.inspect(trial.path("Cart", "Wheel"))
    expect("`worldPosition`", wheel.world_position, trial.world_point([1, 0, 2]))
    read_back = [{"id": wheel.parent, "position": [0, 0, 2]}, {"id": wheel.id, "worldPosition": wheel.world_position}]
    expect("the result", edited.wire(), {"created": 2, "createdIds": [wheel.parent, wheel.id], "objects": read_back})


async def all_or_nothing(trial: Trial) -> None:
    """If the last edit fails, the earlier ones leave no trace, and the error says which it was."""
    crate = await trial.create("Crate", primitive="cube", color="#ff0000")
    cart = await trial.create("Cart")
    await trial.create("Wheel", parent=cart, primitive="cylinder")
    before = await trial.snapshot()
    failing = trial.batch(
        trial.creation("Barrel", primitive="cylinder"),
        {"action": "update", "target": crate, "name": trial.name("Box"), "position": [1, 2, 3], "color": "#0000ff"},
        {"action": "destroy", "target": cart},
        {"action": "update", "target": trial.name("Nothing"), "position": [0, 0, 0]},
    )
    error = await refusal(failing, ErrorCode.NOT_FOUND)
    await trial.expect_scene("after the failed batch", before)
    expect_that("edits[3]" in error.message, 'a message with "edits[3]"', error.message)
