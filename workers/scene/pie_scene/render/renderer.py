"""The worker's hold on the process that draws."""

import contextlib
import math
import os
import subprocess
from collections.abc import Collection
from typing import NoReturn

import trio

from pie_contracts import PieError
from pie_contracts.world.screenshot import RENDER_FAILED
from pie_host_process import system
from pie_host_process.tasks import Changes
from pie_host_world.scene import SceneObject
from pie_scene.render.protocol import Answer, Drawn, Order

DRAW_SECONDS = 90.0
IDLE_SECONDS = 60.0
_AFTERWARDS = "The scene is unharmed, and the next screenshot starts afresh."


class Renderer:
    def __init__(self) -> None:
        self._process: trio.Process | None = None
        self._turn = trio.Lock()
        self._idle_at = math.inf
        self._drew = Changes()

    async def run(self) -> NoReturn:
        """Ends the process when it is idle, and when this is cancelled."""
        try:
            while True:
                with trio.move_on_at(self._idle_at):
                    await self._drew.next()
                async with self._turn:
                    if trio.current_time() >= self._idle_at:
                        await self._stop()
        finally:
            await self._stop()

    async def draw(self, order: Order, objects: Collection[SceneObject]) -> Drawn:
        lines = await trio.to_thread.run_sync(_encode, order, objects, abandon_on_cancel=True)
        async with self._turn:
            try:
                with trio.fail_after(DRAW_SECONDS):
                    drawn = await self._exchange(lines)
            except BaseException as error:
                await self._stop()
                if isinstance(error, trio.TooSlowError):
                    advice = "Ask for a smaller picture, or frame a `target`."
                    message = f"The picture was not drawn within {DRAW_SECONDS:g} seconds. {advice} {_AFTERWARDS}"
                    raise PieError(RENDER_FAILED, message) from None
                raise
            self._idle_at = trio.current_time() + IDLE_SECONDS
            self._drew.announce()
            return drawn

    async def _exchange(self, lines: bytes) -> Drawn:
        process = await self._started()
        assert process.stdin
        assert process.stdout
        with contextlib.suppress(trio.BrokenResourceError):
            await process.stdin.send_all(lines)
        line = bytearray()
        while not line.endswith(b"\n"):
            if not (piece := await process.stdout.receive_some()):
                status = await process.wait()
                raise PieError(RENDER_FAILED, f"The renderer crashed, with status {status}. {_AFTERWARDS}")
            line += piece
        answer = Answer.model_validate_json(line)
        if not answer.drawn:
            raise PieError(RENDER_FAILED, f"The picture could not be drawn. {answer.failure}")
        return answer.drawn

    async def _started(self) -> trio.Process:
        if self._process and self._process.poll() is not None:
            await self._stop()
        if not self._process:
            self._process = await system.start_python(
                "-m",
                "pie_scene.render.drawing.process",
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Its threads would only spin, on matrices so thin.
            )
        return self._process

    async def _stop(self) -> None:
        process, self._process, self._idle_at = self._process, None, math.inf
        if process:
            process.kill()
            with trio.CancelScope(shield=True):
                await process.wait()
                for pipe in filter(None, (process.stdin, process.stdout)):
                    await pipe.aclose()


def _encode(order: Order, objects: Collection[SceneObject]) -> bytes:
    """One object at a time, so that the event loop gets its share of the GIL."""
    lines = [order.model_dump_json(), *(item.model_dump_json(exclude_defaults=True) for item in objects), ""]
    return "\n".join(lines).encode()
