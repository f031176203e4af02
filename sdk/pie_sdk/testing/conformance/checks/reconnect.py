"""At most once."""

import trio

from pie_contracts import ErrorCode
from pie_contracts.bus.engines import ENGINES_CHANGED, EngineInfo, EngineList
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.host.status import Health
from pie_contracts.world.scene import Edited
from pie_sdk.testing.conformance.assertions import Skipped, expect, expect_error
from pie_sdk.testing.conformance.context import CheckContext

_LOSS_SECONDS = 30


async def _restart_the_gateway(ctx: CheckContext, engine: EngineInfo) -> None:
    """It returns once the engine's socket has closed, so the next call can only come over a new one."""
    events = await ctx.client.events(types=[ENGINES_CHANGED])
    await ctx.call_host("worker_restart", {"name": "gateway"})
    with trio.move_on_after(_LOSS_SECONDS):
        async for event in events:
            engines = EngineList.model_validate(event.data).engines if event.type == ENGINES_CHANGED else []
            if any(each.name == engine.name and not each.attached for each in engines):
                return
    raise Skipped("The engine is not attached through the gateway, so its connection could not be broken.")


async def _restart_the_scene_worker(ctx: CheckContext) -> None:
    health = Health.model_validate(await ctx.client.call("health", {"checkSeconds": 0}))
    if ctx.named_world != AUTHORED or health.play_mode_active:
        raise Skipped("A restart of the scene worker would end the running game.")
    await ctx.call_host("worker_restart", {"name": "scene"})


async def recall(ctx: CheckContext) -> None:
    """Asked what became of a call, as after the kernel's crash, it gives the result or NOT_RUN, and runs nothing."""
    if not ctx.engine and ctx.named_world != AUTHORED:
        raise Skipped("The built-in game ends with the kernel.")
    edit = ctx.creation("Crate")
    first = await ctx.edit(**edit)
    call_id, before = ctx.last_call_id, await ctx.snapshot()
    recalled = await ctx.call("scene_object_edit", Edited, edit, call_id=call_id, replay="recall")
    expect("the recalled ids", [each.id for each in recalled.objects], [each.id for each in first.objects])
    await expect_error(
        ctx.call("scene_object_edit", Edited, ctx.creation("Barrel"), replay="recall"), ErrorCode.NOT_RUN
    )
    await ctx.expect_scene("afterwards", before)


async def at_most_once(ctx: CheckContext) -> None:
    """A call that comes again after a reconnect gets its first result, lands once, and can still be undone."""
    before, edit = await ctx.snapshot(), ctx.creation("Crate", primitive="cube")
    first = await ctx.edit(**edit)
    call_id, after = ctx.last_call_id, await ctx.snapshot()
    engine = ctx.engine
    await (_restart_the_gateway(ctx, engine) if engine else _restart_the_scene_worker(ctx))
    # With the call's own id and no idempotency key, so that the kernel cannot answer in the provider's place.
    second = await ctx.call("scene_object_edit", Edited, edit, call_id=call_id, replay="again")
    await ctx.expect_scene("after the same call id came twice", after)
    expect("the second result's ids", [each.id for each in second.objects], [each.id for each in first.objects])
    if ctx.named_world == AUTHORED:
        await ctx.undo(call_id)
        await ctx.expect_scene("after the undo", before)
