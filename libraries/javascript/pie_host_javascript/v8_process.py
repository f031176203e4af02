"""The process that holds V8. It imports little, so that it starts quickly, and does one thing at a time."""

import asyncio
import contextlib
import json
import os
import re
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any

import psutil
from py_mini_racer import JSEvalException, JSOOMException, mini_racer

from pie_host_process.pipe_messages import ReplyPipe, read_frames

_MAX_HEAP_BYTES = 256 * 1024 * 1024
_PARTS = "".join(Path(__file__).with_name(name).read_text("utf-8") for name in ("promises.js", "bridge.js"))
_BRIDGE = f'(() => {{"use strict";{_PARTS}}})();\n//# sourceURL=pie:bridge'
_CHECK_SECONDS = 0.005


class _Context:
    """A V8 context on this thread's event loop. With a loop of its own, each eval takes two more thread switches."""

    def __init__(self) -> None:
        self._opened = contextlib.ExitStack()
        self._v8 = self._opened.enter_context(mini_racer())
        self._v8.set_hard_memory_limit(_MAX_HEAP_BYTES)
        self._v8.eval(_BRIDGE)
        self._poses: memoryview | None = None

    def close(self) -> None:
        self._poses = None
        self._opened.close()

    async def run(self, command: dict[str, Any], poses: bytes) -> tuple[str, bytes]:
        timeout, began = command.get("interruptAfter"), time.perf_counter()
        if poses:
            self._buffer()[: len(poses)] = poses
        if "source" in command:
            await self._eval(f"{command['source']}\n;void 0\n//# sourceURL={command['name']}", timeout)
            answer = ""
        else:
            step = f"__pie.step({json.dumps(command['step'])},{len(poses)},{int(command['settle'])})"
            answer = await self._text(step, timeout)
        if not answer:  # Promise jobs run only after an eval has returned.
            answer = await self._text("__pie.drain()", timeout)
        size, _, output = answer.partition(":")
        spent = (time.perf_counter() - began) * 1000
        return f'{{"ms":{spent:.4f},{output[1:]}', bytes(self._buffer()[: int(size)]) if int(size) else b""

    async def _eval(self, code: str, timeout: float | None) -> object:
        if timeout is None:
            return self._v8.eval(code)
        # By CPU time, so that a busy, stopped or sleeping machine is not taken for an endless loop.
        loop, began = asyncio.get_running_loop(), time.process_time()
        timer: asyncio.TimerHandle

        def check() -> None:
            nonlocal timer
            left = timeout - (time.process_time() - began)
            if left > 0:
                timer = loop.call_later(max(left, _CHECK_SECONDS), check)
            else:
                limit.reschedule(loop.time())

        async with asyncio.timeout(None) as limit:
            timer = loop.call_later(timeout, check)
            try:
                return await self._v8.eval_cancelable(code)
            finally:
                timer.cancel()

    async def _text(self, code: str, timeout: float | None) -> str:
        if not isinstance(text := await self._eval(code, timeout), str):
            raise JSEvalException("The script has damaged its link to the host.")
        return text

    def _buffer(self) -> memoryview:
        if self._poses is None:
            buffer = self._v8.eval("__pie.poses().buffer")
            assert isinstance(buffer, memoryview)
            self._poses = buffer
        return self._poses


def _failure(code: str, message: str) -> str:
    return json.dumps({"failure": {"code": code, "message": message.encode(errors="replace").decode()}})


def _error_message(error: JSEvalException) -> str:
    """V8 writes `FILE:LINE: MESSAGE`, the line of source, a caret and a stack."""
    first = str(error).strip().partition("\n")[0][:2000]
    return f"{found[3]} ({found[1]}, line {found[2]})" if (found := re.match(r"(.+?):(\d+): (.*)", first)) else first


def _exit_with(parent: psutil.Process, busy: threading.Event) -> None:
    """A script that spins keeps the main thread from seeing the pipe close."""
    with contextlib.suppress(psutil.Error):
        while busy.wait() and parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(1)
    os._exit(1)


async def main() -> None:
    busy = threading.Event()
    threading.Thread(target=_exit_with, args=[psutil.Process(int(sys.argv[1])), busy], daemon=True).start()
    replies, context = ReplyPipe(), _Context()
    for header, poses in read_frames(sys.stdin.buffer):  # Not in a thread, which would slow every step.
        command = json.loads(header)
        text, written = "{}", b""
        busy.set()
        try:
            if command.get("reset"):
                context.close()
                context = _Context()
            elif command:
                text, written = await context.run(command, poses)
        except JSOOMException:
            text = _failure("SCRIPT_MEMORY", f"It used more than {_MAX_HEAP_BYTES >> 20} MiB of memory.")
        except TimeoutError:
            text = _failure("STEP_TIMEOUT", "")
        except JSEvalException as error:
            text = _failure("SCRIPT_ERROR", _error_message(error))
        busy.clear()
        replies.send(text.encode(errors="replace"), written)


if __name__ == "__main__":
    try:
        asyncio.new_event_loop().run_until_complete(main())
    except (BrokenPipeError, KeyboardInterrupt):
        pass  # The worker is gone, or going.
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)  # An ordinary exit would wait for a script that is still spinning.
