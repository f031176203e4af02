"""The process that holds one sandbox's isolate, and does one thing at a time."""

import contextlib
import json
import math
import os
import sys
import time
import traceback
from typing import Any

import psutil

from pie_host_javascript.isolate import Answer, Isolate
from pie_host_process.pipe_messages import ReplyPipe, read_frames

_CHECK_SECONDS = 0.02


def _run(isolate: Isolate, command: dict[str, Any], poses: bytes, parent: psutil.Process) -> Answer:
    """By CPU time, so that a busy, stopped or sleeping machine is not taken for an endless loop."""
    deadline = time.process_time() + command.get("interruptAfter", math.inf)
    isolate.start(command, poses)
    while not (answer := isolate.wait(_CHECK_SECONDS)):
        if time.process_time() > deadline:
            isolate.interrupt()
        if not parent.is_running() or parent.status() == psutil.STATUS_ZOMBIE:  # It is not reading the pipe now.
            raise BrokenPipeError
    return answer


def main() -> None:
    parent, replies, isolate = psutil.Process(int(sys.argv[1])), ReplyPipe(), Isolate()
    for header, poses in read_frames(sys.stdin.buffer):  # Not in a thread, which would slow every step.
        command = json.loads(header)
        if command.pop("reset", False):
            isolate.close()
            isolate = Isolate()
        replies.send(*_run(isolate, command, poses, parent) if command else [b"0:"])


if __name__ == "__main__":
    try:
        with contextlib.suppress(BrokenPipeError, KeyboardInterrupt, psutil.Error):  # The worker is gone, or going.
            main()
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)  # An ordinary exit would wait for a script that is still spinning.
