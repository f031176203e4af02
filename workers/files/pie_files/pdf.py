"""The text of a PDF. A child process extracts it: that can be killed, and gives its memory back."""

import contextlib
import subprocess
from pathlib import Path

import psutil
import trio

from pie_contracts import ErrorCode, PieError
from pie_host_process import system
from pie_host_process.tasks import background
from pie_host_storage.user_files import MIB

MAX_TEXT_BYTES = 32 * MIB
MAX_MEMORY_BYTES = 1024 * MIB
_WATCH_SECONDS = 0.1
_KEPT_ERROR_BYTES = 4096


def is_pdf(head: bytes) -> bool:
    return head.startswith(b"%PDF-")


async def pdf_text(data: bytes, name: str) -> str:
    text, errors = bytearray(), bytearray()
    passed: list[str] = []

    def stop(limit: str) -> None:
        passed.append(limit)
        process.kill()

    async def watch_memory() -> None:
        with contextlib.suppress(psutil.Error):
            while psutil.Process(process.pid).memory_info().rss <= MAX_MEMORY_BYTES:  # noqa: ASYNC110 - No event tells.
                await trio.sleep(_WATCH_SECONDS)
            stop(f"{MAX_MEMORY_BYTES // MIB:,} MiB of memory")

    async def read_text() -> None:
        async for piece in stdout:
            text.extend(piece)
            if len(text) > MAX_TEXT_BYTES:
                stop(f"{MAX_TEXT_BYTES // MIB} MiB of text")
                break

    async def read_errors() -> None:
        async for piece in stderr:
            errors[:] = (errors + piece)[-_KEPT_ERROR_BYTES:]

    async def send_pdf() -> None:
        with contextlib.suppress(trio.BrokenResourceError):
            await stdin.send_all(data)
        await stdin.aclose()

    script, pipe = Path(__file__).with_name("pdf_process.py"), subprocess.PIPE  # Not `-m`, which imports the worker.
    process = await system.start_python(str(script), stdin=pipe, stdout=pipe, stderr=pipe)
    assert process.stdin and process.stdout and process.stderr
    stdin, stdout, stderr = process.stdin, process.stdout, process.stderr
    try:
        async with stdin, stdout, stderr, background() as nursery:
            nursery.start_soon(watch_memory)
            async with trio.open_nursery() as pipes:
                for task in send_pdf, read_text, read_errors:
                    pipes.start_soon(task)
            await process.wait()
    finally:
        process.kill()
        with trio.CancelScope(shield=True):
            await process.wait()
    if passed:
        raise PieError(ErrorCode.TOO_LARGE, f"Reading {name} went past the limit of {passed[0]}. Split it first.")
    if process.returncode:
        reason = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise PieError(ErrorCode.INVALID_FILE, f"{name} is a damaged or locked PDF ({reason}). Ask for another copy.")
    return text.decode()
