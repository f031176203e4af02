"""The world's clock, and what scripts read of it."""

import contextlib
from collections.abc import AsyncIterator

import trio

from pie_contracts import Progress
from pie_contracts.world.frames import WORLD_ENDED, Frame, Order, WorldInfo
from pie_contracts.world.play import RUNTIME_PATH_NOT_FOUND, RuntimeValue
from pie_host_process.tasks import background
from pie_sdk.testing.conformance.assertions import Mismatch, Skipped, expect, expect_error, expect_that, parsed
from pie_sdk.testing.conformance.context import CheckContext


@contextlib.asynccontextmanager
async def _joined(ctx: CheckContext, participant: str) -> AsyncIterator[WorldInfo]:
    ctx.needs("frame_join", "frame_next", "frame_wake")
    send, receive = trio.open_memory_channel[Progress](float("inf"))

    async def stay() -> None:
        arguments = {"world": ctx.world, "participant": participant, "order": int(Order.SCRIPTS)}
        await ctx.call_host("frame_join", arguments, on_progress=send.send_nowait)
        raise Mismatch("frame_join to last until it is cancelled", "a result")

    async with background() as nursery:
        nursery.start_soon(stay)
        info = parsed(WorldInfo, (await receive.receive()).data)
        expect("`world` in the progress", info.world, ctx.named_world)
        if info.stepped:
            raise Skipped("The game is paused.")
        yield info


async def advance(ctx: CheckContext) -> None:
    """A participant gets no frame before it is due and none twice, but for one that it says it has not seen."""
    who = {"participant": ctx.name("advance")}
    async with _joined(ctx, who["participant"]) as info:
        last = before = info.frame
        for wait in (1, 0, 12):
            frame = await ctx.call("frame_next", Frame, who | {"due": last + wait, "seen": last})
            expect_that(frame.frame >= last + max(wait, 1), f"a frame of at least {last + max(wait, 1)}", frame.frame)
            before, last = last, frame.frame
        repeated = await ctx.call("frame_next", Frame, who | {"due": last + 1, "seen": before})
        expect("the frame that it had not seen", repeated.frame, last)


async def waking(ctx: CheckContext) -> None:
    """A participant that is not due gets a frame when it is woken, and one that has not joined gets WORLD_ENDED."""
    who = {"participant": ctx.name("waking")}
    async with _joined(ctx, who["participant"]) as info:
        await ctx.call_host("frame_wake", who | {"world": ctx.world})
        frame = await ctx.call("frame_next", Frame, dict(who))
        expect_that(frame.frame > info.frame, f"a frame after {info.frame}", frame.frame)
    not_joined = {"world": ctx.world, "participant": ctx.name("stranger")}
    await expect_error(ctx.call_host("frame_next", not_joined | {"due": 0}), WORLD_ENDED)
    await expect_error(ctx.call_host("frame_wake", not_joined), WORLD_ENDED)


async def runtime(ctx: CheckContext) -> None:
    """scene_runtime lists its root's members, has them, and names a path that it does not have."""
    ctx.needs("scene_runtime")

    async def use(op: str, path: str) -> object:
        return (await ctx.call("scene_runtime", RuntimeValue, {"op": op, "path": path})).value

    members = await use("members", "")
    if not isinstance(members, list) or not all(isinstance(member, str) for member in members):
        raise Mismatch("`value` to be a list of names", repr(members))
    for member in members[:3]:
        expect("`value`", await use("has", member), True)
    nothing = f"nothing{ctx.suffix}"
    expect("`value`", await use("has", nothing), False)
    await expect_error(use("get", nothing), RUNTIME_PATH_NOT_FOUND)
