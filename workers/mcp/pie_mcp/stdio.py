"""A server that is a child process.

The SDK's own transport gives it a session of its own and keeps its pid back, so it would outlive a killed worker.
"""

import contextlib
import json
import math
import shutil
import subprocess
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import anyio
import trio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.client.stdio import get_default_environment
from mcp.shared.message import SessionMessage

from pie_contracts.bus.limits import MAX_BODY_BYTES
from pie_host_process import process_groups
from pie_host_process.tasks import background
from pie_mcp.launch import StdioLaunch

Streams = tuple[MemoryObjectReceiveStream[SessionMessage | Exception], MemoryObjectSendStream[SessionMessage]]

_EXIT_SECONDS = 1
_KEPT_STDERR_BYTES = 32 * 1024


class StdioTransport:
    """The transport to a server on a child's stdin and stdout."""

    def __init__(self, program: StdioLaunch, lose: Callable[[str], None], complain: Callable[[str], None]) -> None:
        self._program = program
        self._lose = lose
        self._complain = complain
        self._stderr = bytearray()

    def last_output(self) -> str:
        text = self._program.secrets.hide(self._stderr.decode(errors="replace"))
        tail = "\n".join(text.strip().splitlines()[-12:])[-2000:]
        return f" Its last output:\n{tail}" if tail else ""

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[Streams]:
        inbox, received = anyio.create_memory_object_stream[SessionMessage | Exception](0)
        outbox, unsent = anyio.create_memory_object_stream[SessionMessage](math.inf)
        with inbox, received, outbox, unsent, contextlib.closing(process_groups.Reaper()) as reaper:
            process = await self._spawn()
            reaper.watch([process.pid])
            try:
                async with background() as nursery:
                    nursery.start_soon(self._supervise, process, inbox)
                    nursery.start_soon(_write, process, unsent)
                    yield received, outbox
            finally:
                with trio.CancelScope(shield=True):
                    await _end(process)
                reaper.watch([])

    async def _spawn(self) -> trio.Process:
        command, cwd = self._program.command, self._program.cwd
        env = get_default_environment() | self._program.env
        if not cwd.is_dir():
            raise OSError(f"its `cwd`, {cwd}, is not a folder")
        sought = command if Path(command).name == command else str(cwd / command)
        if not (found := shutil.which(sought, path=env.get("PATH"))):  # On Windows it finds npx.cmd for npx.
            advice = "Put its arguments in `args`" if " " in command else "Install it, or give its whole path"
            raise OSError(f'there is no program "{command}" that can be run. {advice}')
        pipe = subprocess.PIPE
        return await process_groups.start_group(
            [found, *self._program.args], stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=env
        )

    async def _supervise(
        self, process: trio.Process, inbox: MemoryObjectSendStream[SessionMessage | Exception]
    ) -> None:
        """Read until it exits or closes stdout, and then for only a moment more: its own child may hold the pipes."""

        def wind_up() -> None:
            nursery.cancel_scope.deadline = min(nursery.cancel_scope.deadline, trio.current_time() + _EXIT_SECONDS)

        async def wait_for_exit() -> None:
            await process.wait()
            wind_up()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(wait_for_exit)
            nursery.start_soon(self._keep_stderr, process)
            with contextlib.suppress(anyio.BrokenResourceError):
                await self._read(process, inbox)
            wind_up()
        if (code := process.returncode) is None:
            self._lose("closed its stdout.")
        else:
            self._lose(f"was ended by signal {-code}." if code < 0 else f"exited with status {code}.")

    async def _keep_stderr(self, process: trio.Process) -> None:
        assert process.stderr
        async for data in process.stderr:
            self._stderr += data
            del self._stderr[:-_KEPT_STDERR_BYTES]

    async def _read(self, process: trio.Process, inbox: MemoryObjectSendStream[SessionMessage | Exception]) -> None:
        assert process.stdout
        unfinished = bytearray()
        async for data in process.stdout:
            unfinished += data
            if b"\n" in data:
                *lines, unfinished = unfinished.split(b"\n")
                for line in lines:
                    await trio.lowlevel.checkpoint()
                    if message := self._parse(line.decode(errors="replace").strip()):
                        await inbox.send(SessionMessage(message))
            elif len(unfinished) > MAX_BODY_BYTES:
                self._lose(f"wrote a line of more than {MAX_BODY_BYTES:,} bytes.")

    def _parse(self, line: str) -> types.JSONRPCMessage | None:
        # A stray print may have no line end of its own, and JavaScript writes halves of surrogate pairs.
        with contextlib.suppress(ValueError, RecursionError):
            mended = json.dumps(json.loads(line[line.index("{") :]), ensure_ascii=False).encode(errors="replace")
            return types.jsonrpc_message_adapter.validate_json(mended, by_name=False)
        if line:
            sample = self._program.secrets.hide(line)[:200]
            self._complain(f"writes text that is not MCP to stdout. It is ignored, and belongs on stderr: {sample}")
        return None


async def _write(process: trio.Process, unsent: MemoryObjectReceiveStream[SessionMessage]) -> None:
    assert process.stdin
    with contextlib.suppress(trio.BrokenResourceError):  # Its exit tells more than the broken pipe does.
        async for each in unsent:
            line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
            await process.stdin.send_all(line.encode() + b"\n")


async def _end(process: trio.Process) -> None:
    """As the protocol asks: the end of its input, then SIGTERM, then SIGKILL."""
    assert process.stdin and process.stdout and process.stderr
    await process.stdin.aclose()
    with trio.move_on_after(_EXIT_SECONDS):
        await process.wait()
    process.terminate()
    with trio.move_on_after(_EXIT_SECONDS):
        await process.wait()
    if process.returncode is None:
        process_groups.kill_tree(process.pid)
    process_groups.kill_group(process.pid)
    await process.wait()
    await process.stdout.aclose()
    await process.stderr.aclose()
