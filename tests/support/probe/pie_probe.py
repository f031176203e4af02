"""A worker that misbehaves on request. Its state is the project's folder, so tests can see what really happened."""

import contextlib
import os
import subprocess
import sys
import time
from typing import Any, Literal

import psutil
import trio

from pie_contracts import Arguments, ErrorCode, PieError, Risk
from pie_sdk import Call, Context, Worker, tool, tools_of


class Echo(Arguments):
    value: Any = None


class Work(Arguments):
    label: str = "x"
    die: Literal["before", "after", "always"] | None = None
    gate: str | None = None
    nested: str | None = None
    nested_arguments: dict[str, Any] = {}


class Probe:
    @contextlib.asynccontextmanager
    async def lifespan(self, context: Context):
        self.project = context.project
        if (self.project / "refuse-to-start").exists():
            raise RuntimeError("the flux capacitor is missing")
        self.journal = context.open_journal()
        yield

    def _die(self, args, moment):
        marker = self.project / f"died-{args.label}"
        if args.die == "always" or (args.die == moment and not marker.exists()):
            marker.touch()
            psutil.Process().kill()

    async def _work(self, args, call, apply):
        with (self.project / "started").open("a") as file:
            file.write(f"{args.label}\n")
        call.progress(0, "started")
        while args.gate and not (self.project / args.gate).exists():  # noqa: ASYNC110
            await trio.sleep(0.01)
        result = {"label": args.label, "pid": os.getpid(), "stamp": call.stamp.wire()}
        if args.nested:
            result["nested"] = await call.call(args.nested, args.nested_arguments)
        self._die(args, "before")
        apply(result)
        self._die(args, "after")
        return result

    def _append(self, result):
        with (self.project / "written").open("a") as file:
            file.write(f"{result['label']}\n")

    @tool(read_only=True)
    async def echo(self, args: Echo):
        """Give the value back."""
        return args.value

    @tool(read_only=True)
    async def look(self, args: Work, call: Call):
        return await self._work(args, call, lambda _: None)

    @tool(risk=Risk.MEDIUM)
    async def write(self, args: Work, call: Call):
        return await self._work(args, call, self._append)

    @tool(risk=Risk.MEDIUM, journaled=True)
    async def record(self, args: Work, call: Call):
        return await self._work(args, call, lambda result: self.journal.commit(call, effect=args.label, result=result))

    @tool(read_only=True)
    async def recorded(self):
        return [record.effect for record in self.journal.records()]

    @tool(risk=Risk.HIGH, timeout=10)
    async def demolish(self, args: Work, call: Call):
        return await self._work(args, call, self._append)

    @tool(risk=Risk.MEDIUM, enabled_by_default=False, depends_on=["look"], recommended_next=["echo"], primary=False)
    async def paint_fence(self, args: Echo):
        """Give the fences a new colour."""
        return args.value

    @tool(risk=Risk.MEDIUM)
    async def slow_to_undo(self, call: Call):
        call.keep_for_undo("begun")

    @slow_to_undo.undo
    async def _never_finish(self, kept):
        with (self.project / "undoing").open("a") as file:
            file.write(f"{kept}\n")
        await trio.sleep_forever()

    @tool()
    async def spin(self, call: Call):
        child = await trio.lowlevel.open_process([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
        call.progress(data=child.pid)
        while True:
            pass

    @tool()
    async def finish_despite_cancel(self):
        time.sleep(0.7)  # noqa: ASYNC251
        return "landed"

    @tool()
    async def swell(self):
        self.ballast = b"x" * (200 << 20)
        await trio.sleep_forever()

    @tool()
    async def fail(self, args: Echo):
        if args.value == "unsendable":
            return 1 << 70
        if args.value == "bug":
            return 1 / 0
        raise PieError(ErrorCode.NOT_FOUND, "No such thing. Try another.")


probe = Probe()
worker = Worker("probe", tools_of(probe), lifespan=probe.lifespan)

if __name__ == "__main__":
    worker.run()
