"""The text of a PDF. A child process extracts it: that can be killed, and gives its memory back."""

import contextlib
import json
import subprocess
from pathlib import Path

import psutil

from pie_contracts import ErrorCode, PieError
from pie_host_process.child import ChildFailedError, ChildProcess
from pie_host_project.secrets.keys import without_keys
from pie_host_storage.user_files import MIB

MAX_TEXT_BYTES = 32 * MIB
MAX_MEMORY_BYTES = 1024 * MIB


def is_pdf(head: bytes) -> bool:
    return head.startswith(b"%PDF-")


async def pdf_text(data: bytes, name: str) -> str:
    def too_large(limit: str) -> PieError:
        return PieError(ErrorCode.TOO_LARGE, f"Reading {name} went past the limit of {limit}. Split it first.")

    def check_memory() -> None:
        with contextlib.suppress(psutil.Error):
            if psutil.Process(child.pid).memory_info().rss > MAX_MEMORY_BYTES:
                raise too_large(f"{MAX_MEMORY_BYTES // MIB:,} MiB of memory")

    script = Path(__file__).with_name("pdf_process.py")  # Not `-m`, which imports the worker.
    child = await ChildProcess.start(str(script), env=without_keys(), stderr=subprocess.DEVNULL)
    try:
        await child.send(b"%d" % MAX_TEXT_BYTES, data)
        check_memory()
        header, text = await child.receive(check_memory)
        outcome = json.loads(header)
    except ChildFailedError as error:
        outcome = {"error": str(error)}
    finally:
        await child.stop()
    if outcome.get("tooLong"):
        raise too_large(f"{MAX_TEXT_BYTES // MIB} MiB of text")
    if reason := outcome.get("error"):
        raise PieError(ErrorCode.INVALID_FILE, f"{name} is a damaged or locked PDF ({reason}). Ask for another copy.")
    return text.decode()
