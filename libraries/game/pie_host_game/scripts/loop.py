"""The event loop of one script: its steps in the sandbox, its calls, and its frames."""

from collections import deque
from collections.abc import Mapping
from typing import NoReturn

from pydantic import ValidationError

from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import Failure, explain
from pie_host_game.scripts.clock import ScriptClock
from pie_host_game.scripts.ctx_handlers import Handler
from pie_host_game.scripts.script_run import ScriptRun
from pie_host_game.tasks import until
from pie_host_javascript.steps import SCRIPT_ERROR, JavaScript, SandboxMessage, SandboxReply, StepOutput, read_sent

_MAX_PENDING = 20_000


class ScriptLoop:
    """Steps one script. Tasks beside `run` serve its calls, one at a time and in order, and wait for its frames."""

    def __init__(
        self, task: ScriptRun, sandbox: JavaScript, clock: ScriptClock, handlers: Mapping[str, Handler]
    ) -> None:
        self.done = False
        """No other call is started."""
        self.serving = False
        self._task = task
        self._sandbox = sandbox
        self._clock = clock
        self._handlers = handlers
        self._budget = task.limits.per_step_timeout_ms / 1000
        self._calls: deque[SandboxMessage] = deque()
        """The first is the one being served."""
        self._ready: list[SandboxReply] = []
        self._held: list[SandboxReply] = []
        """Answers that came after the slice was spent. The next frame lets them through."""
        self._frame_requested = False
        self._frame_came = False
        self._returned = False

    async def run(self, code: str) -> None:
        """Until `run` has returned and its calls are done. Any other end fails the script."""
        task, budget = self._task, self._budget
        try:
            self._handle_output(await self._sandbox.load(code, task.file, budget))
            await self._run_handler("start", task.args, [])
            while not self._returned or self._calls or self._ready or self._held:
                if self._clock.stepped:
                    await until(lambda: not self._calls)
                if task.error:
                    break
                if not (self._ready or self._frame_came):
                    await self._wait()
                elif not self._frame_came and (self._held or self._clock.slice_is_spent):
                    self._held, self._ready = self._held + self._ready, []
                    await self._wait()
                else:
                    await self._step()
        except PieError as error:
            task.fail(error)
        self.done = True

    async def _wait(self) -> None:
        clock = self._clock
        if self._frame_requested:
            if self._held or clock.new_waits:
                clock.wake()
        elif self._held or clock.open_waits:
            self._frame_requested = True
        elif not self._calls:
            advice = "Await only ctx's promises and timers, and resolve any that you make."
            raise PieError(SCRIPT_ERROR, f"It is waiting for a promise that nothing can resolve. {advice}")
        await until(lambda: self._ready or self._frame_came)

    async def wait_for_frames(self) -> None:
        try:
            while True:
                await until(lambda: self._frame_requested)
                over = await self._clock.advance(to_next=bool(self._held))
                self._task.frames = self._clock.frame
                self._ready, self._held = [*self._held, *self._ready, *(SandboxReply(id=key) for key in over)], []
                self._frame_requested, self._frame_came = False, True
        except PieError as error:
            self._task.fail(error)

    async def _step(self) -> None:
        replies, self._ready, self._frame_came = self._ready, [], False
        await self._run_handler("frame", self._task.frames, replies)

    async def _run_handler(self, handler: str, data: object, replies: list[SandboxReply]) -> None:
        news, now = self._task.controls and self._task.controls.news(), self._clock.now
        output = await self._sandbox.step(self._budget, handler=handler, data=data, news=news, replies=replies, now=now)
        self._handle_output(output)

    def _handle_output(self, output: StepOutput) -> None:
        self._task.logs += output.logs
        for message in output.messages:
            if message.kind == "uncaught":
                raise PieError.from_failure(read_sent(Failure, message.data))
            if message.kind == "returned":
                self._task.result, self._returned = message.data, True
            elif message.kind == "controls" and self._task.controls:
                self._task.controls.receive(message)
            elif message.id is None:
                raise PieError(SCRIPT_ERROR, "It sent the host a message that only ctx may send.")
            elif message.kind != "wait":
                self._calls.append(message)
            elif isinstance(message.data, int) and message.data > 0:
                self._clock.new_waits[message.id] = message.data
            else:
                self._ready.append(SandboxReply(id=message.id))
        if len(self._calls) + self._clock.open_waits > _MAX_PENDING:
            raise PieError(SCRIPT_ERROR, f"It has more than {_MAX_PENDING:,} calls and waits open. Await each one.")
        self._clock.set_timer(output.next_timer)

    async def serve_calls(self) -> NoReturn:
        while True:
            await until(lambda: self._calls and not self.done and not self._task.error)
            self.serving = True
            reply = await self._serve(self._calls[0])
            self._calls.popleft()
            self._ready.append(reply)
            self.serving = False

    async def _serve(self, request: SandboxMessage) -> SandboxReply:
        assert request.id is not None
        try:
            if not (handler := self._handlers.get(request.kind)):
                raise PieError(SCRIPT_ERROR, "The host serves no such request.")
            return SandboxReply(id=request.id, value=await handler(request.data))
        except ValidationError as invalid:
            error = PieError(ErrorCode.INVALID_ARGUMENTS, explain(invalid))
        except PieError as failure:
            error = failure
        name = request.data.get("name") if request.kind == "call" and isinstance(request.data, dict) else None
        self._task.effects.failed(str(name or request.kind), error)
        return SandboxReply(id=request.id, error=error.failure())
