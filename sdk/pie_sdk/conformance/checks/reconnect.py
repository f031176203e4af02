"""At most once."""

from pie_contracts import ErrorCode
from pie_contracts.host import Health
from pie_contracts.scene import Edited
from pie_contracts.wire import AUTHORED
from pie_sdk.conformance.trial import Skipped, Trial, expect, refusal


async def _break_connection(trial: Trial) -> None:
    """An engine's socket closes with the gateway. The built-in scene has none, so it is restarted itself."""
    if not trial.subject.engine:
        health = Health.model_validate(await trial.subject.client.call("health"))
        if trial.subject.named_world != AUTHORED or health.play_mode_active:
            raise Skipped("A restart of the scene worker would end the running game.")
    await trial.call_host("worker_restart", {"name": "gateway" if trial.subject.engine else "scene"})


async def recall(trial: Trial) -> None:
    """Asked what became of a call, as after the kernel's crash, it gives the result or NOT_RUN, and runs nothing."""
    if not trial.subject.engine and trial.subject.named_world != AUTHORED:
        raise Skipped("The built-in game ends with the kernel.")
    edit = trial.creation("Crate")
    first = await trial.edit(**edit)
    call_id, before = trial.last_call_id, await trial.snapshot()
    recalled = await trial.call("scene_object_edit", Edited, edit, call_id=call_id, replay="recall")
    expect("the recalled ids", [each.id for each in recalled.objects], [each.id for each in first.objects])
    await refusal(trial.call("scene_object_edit", Edited, trial.creation("Barrel"), replay="recall"), ErrorCode.NOT_RUN)
    await trial.expect_scene("afterwards", before)


async def at_most_once(trial: Trial) -> None:
    """A call that comes again after a reconnect gets its first result, lands once, and can still be undone."""
    before, edit = await trial.snapshot(), trial.creation("Crate", primitive="cube")
    first = await trial.edit(**edit)
    call_id, after = trial.last_call_id, await trial.snapshot()
    await _break_connection(trial)
    # With the call's own id and no idempotency key, so that the kernel cannot answer in the provider's place.
    second = await trial.call("scene_object_edit", Edited, edit, call_id=call_id, replay="again")
    await trial.expect_scene("after the same call id came twice", after)
    expect("the second result's ids", [each.id for each in second.objects], [each.id for each in first.objects])
    if trial.subject.named_world == AUTHORED:
        await trial.undo(call_id)
        await trial.expect_scene("after the undo", before)
