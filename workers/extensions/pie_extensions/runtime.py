"""An extension in its sandbox, from its activation until the sandbox dies or is retired."""

import contextlib
import itertools
import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import trio

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.errors import Failure
from pie_contracts.host.catalog import GetManifest
from pie_extensions.declaration import Registrations
from pie_extensions.jobs import ExtensionJob, JobKind, JobProgress, JobResult, StepCause, TimerRequest
from pie_extensions.versions import CompiledExtension, Declaration
from pie_host_javascript.actions import ACTIONS_SOURCE
from pie_host_javascript.sandbox import Sandbox, SandboxPool
from pie_host_javascript.steps import SCRIPT_CRASHED, CallRequest, SandboxMessage, SandboxReply, StepOutput, read_sent
from pie_host_process.tasks import Changes, background
from pie_sdk import Call, Context
from pie_sdk.client import peer_of

log = logging.getLogger(__name__)

WORKER = "extensions"
ACTIVATION_SECONDS = 10
_STEP_SECONDS = 1
_API = Path(__file__).with_name("api.js")


@dataclass(frozen=True)
class Launcher:
    """Starts runtimes, in the worker's nursery."""

    context: Context
    sandboxes: SandboxPool
    nursery: trio.Nursery

    def launch(self, program: CompiledExtension) -> "ExtensionRuntime":
        runtime = ExtensionRuntime(program, self.context)
        self.nursery.start_soon(runtime.run, self.sandboxes)
        return runtime


@dataclass(frozen=True)
class _Step:
    """A step of the sandbox that waits for its turn."""

    cause: StepCause
    handler: str | None = None
    data: object = None
    replies: list[SandboxReply] = field(default_factory=list)


class ExtensionRuntime:
    """A running extension: its sandbox, and the jobs, timers and calls in it.

    Steps are taken by a task of its own, since cancelling one would kill the sandbox that other calls share.
    """

    def __init__(self, program: CompiledExtension, context: Context) -> None:
        self.failure: PieError | None = None
        """Why it runs no more."""
        self.last_uncaught: str | None = None
        self._program = program
        self._context = context
        self._declaration: Declaration | None = None
        self._capabilities: object = None
        self._jobs: dict[int, ExtensionJob] = {}
        self._serial = itertools.count(1)
        self._timers: dict[int, trio.CancelScope] = {}
        self._steps, self._due = trio.open_memory_channel[_Step](math.inf)
        self._changes = Changes()
        self._scope = trio.CancelScope()
        self._retired = False

    @property
    def activating(self) -> bool:
        return not (self._declaration or self.failure)

    async def activated(self) -> Declaration:
        await self._changes.until(lambda: not self.activating)
        if self._declaration:
            return self._declaration
        assert self.failure
        raise self.failure

    async def perform(self, kind: JobKind, data: object, call: Call | None, stamp: Stamp) -> Any:
        with self._job(kind, call, stamp) as job:
            await self.activated()
            return await self._complete(job, data)

    def retire(self) -> None:
        """End it, once the calls under way have ended."""
        self._retired = True
        self._changes.announce()

    async def run(self, sandboxes: SandboxPool) -> None:
        try:
            with self._scope:
                async with sandboxes.open() as sandbox, background() as self._nursery:
                    self._nursery.start_soon(self._watch_sandbox, sandbox)
                    await self._activate(sandbox)
                    await self._changes.until(lambda: self._retired and not self._jobs)
        except PieError as error:
            self._fail(error)
        except OSError as error:
            self._fail(PieError(SCRIPT_CRASHED, f"Its JavaScript engine did not start: {error}."))

    def _fail(self, error: PieError) -> None:
        if not self.failure:
            log.warning("%s has stopped. %s", self._program.path, error)
            self.failure = error
            self._scope.cancel()
            self._changes.announce()

    async def _watch_sandbox(self, sandbox: Sandbox) -> None:
        await sandbox.wait()
        if not sandbox.killed:  # Otherwise a step ended it, and knows why.
            self._fail(PieError(SCRIPT_CRASHED, "Its JavaScript engine crashed, or was killed."))

    async def _activate(self, sandbox: Sandbox) -> None:
        program, project = self._program, self._context.project
        file = project / program.path
        facts = {
            "manifest": {"name": program.name, "version": "0.0.0", "main": file.name},
            "dir": file.parent.as_posix(),
            "config": program.config,
            "projectRoot": project.as_posix(),
        }
        try:
            await sandbox.load(f"{{ {ACTIONS_SOURCE}{_API.read_text('utf-8')} }}", "pie:api", ACTIVATION_SECONDS)
            with self._job("activate") as job:
                output = await sandbox.load(program.code, program.path, _STEP_SECONDS)
                self._handle_output(output, StepCause(job))
                self._nursery.start_soon(self._take_steps, sandbox)
                await self._share_capabilities(job)  # It waits for other workers, which is no fault of the extension.
                with trio.fail_after(ACTIVATION_SECONDS):
                    await self._complete(job, facts)
            with self._job("declare") as job, trio.fail_after(ACTIVATION_SECONDS):
                self._declaration = read_sent(Registrations, await self._complete(job, None)).checked()
        except trio.TooSlowError:
            cause = f"Its function did not finish within {ACTIVATION_SECONDS} s. Move slow work into a tool."
            self._fail(PieError(ErrorCode.DEADLINE_EXCEEDED, cause))
        except PieError as error:
            self._fail(error)
        self._changes.announce()

    @contextlib.contextmanager
    def _job(self, kind: JobKind, call: Call | None = None, stamp: Stamp | None = None) -> Iterator[ExtensionJob]:
        job = ExtensionJob(next(self._serial), kind, call, stamp or Stamp())
        self._jobs[job.id] = job
        try:
            yield job
        except trio.Cancelled:
            job.cancelled = True
            self._steps.send_nowait(_Step(StepCause(job), "abort", job.id))
            raise
        finally:
            job.ended = True
            del self._jobs[job.id]
            self._changes.announce()

    async def _complete(self, job: ExtensionJob, data: object) -> Any:
        if job.call or job.kind == "action":
            await self._share_capabilities(job)
        self._steps.send_nowait(_Step(StepCause(job), "start", {"id": job.id, "kind": job.kind, "data": data}))
        await self._changes.until(lambda: self.failure or (job.done and not job.requests))
        if not job.done or job.requests:
            assert self.failure
            raise self.failure
        if job.done.error:
            raise PieError.from_failure(job.done.error)
        return job.done.value

    async def _share_capabilities(self, job: ExtensionJob) -> None:
        """`listCapabilities` is synchronous, so it reads a copy. Only code that names it pays for one."""
        if "listCapabilities" in self._program.code:
            capabilities = (await self._context.call("manifest", GetManifest(starting=WORKER)))["capabilities"]
            if capabilities != self._capabilities:
                self._capabilities = capabilities
                self._steps.send_nowait(_Step(StepCause(job), "capabilities", capabilities))

    async def _take_steps(self, sandbox: Sandbox) -> None:
        began = trio.current_time()
        try:
            async for step in self._due:
                job, now = step.cause.job, (trio.current_time() - began) * 1000
                if step.handler == "start" and job.cancelled:
                    continue
                try:
                    output = await sandbox.step(
                        _STEP_SECONDS, handler=step.handler, data=step.data, replies=step.replies, now=now
                    )
                except PieError as error:
                    if sandbox.killed or step.handler != "start":
                        raise
                    job.done = JobResult(id=job.id, error=error.failure())  # Its data could not be sent.
                else:
                    self._handle_output(output, step.cause)
                job.requests -= len(step.replies)
                self._changes.announce()
        except PieError as error:
            self._fail(error)

    def _handle_output(self, output: StepOutput, cause: StepCause) -> None:
        for line in output.logs:
            log.info("%s: %s", self._program.name, line)
        for message in output.messages:
            self._handle_message(message, cause)

    def _handle_message(self, message: SandboxMessage, cause: StepCause) -> None:
        match message.kind:
            case "call" if message.id is not None:
                cause.job.requests += 1
                self._nursery.start_soon(self._serve, message.id, read_sent(CallRequest, message.data), cause)
            case "done":
                done = read_sent(JobResult, message.data)
                if job := self._jobs.get(done.id):
                    job.done = done
            case "progress":
                update = read_sent(JobProgress, message.data)
                if (job := self._jobs.get(update.id)) and job.call:
                    job.call.progress(update.progress.fraction, update.progress.message, data=update.progress.data)
            case "timer":
                timer = read_sent(TimerRequest, message.data)
                scope = self._timers[timer.id] = trio.CancelScope()
                self._nursery.start_soon(self._fire, timer, scope, StepCause(cause.job, by_timer=True))
            case "clearTimer":
                if cleared := self._timers.pop(read_sent(TimerRequest, message.data).id, None):
                    cleared.cancel()
            case "uncaught":
                self.last_uncaught = read_sent(Failure, message.data).message
                log.warning("%s: %s", self._program.name, self.last_uncaught)

    async def _fire(self, timer: TimerRequest, scope: trio.CancelScope, cause: StepCause) -> None:
        with scope:
            await trio.sleep(max(0, timer.ms) / 1000)
            self._timers.pop(timer.id, None)
            self._steps.send_nowait(_Step(cause, "timer", timer.id))

    async def _serve(self, request_id: int, request: CallRequest, cause: StepCause) -> None:
        try:
            reply = SandboxReply(id=request_id, value=await self._call(request, cause))
        except PieError as error:
            reply = SandboxReply(id=request_id, error=error.failure())
        self._steps.send_nowait(_Step(cause, replies=[reply]))

    async def _call(self, request: CallRequest, cause: StepCause) -> Any:
        job = cause.job
        if job.cancelled:
            raise PieError(ErrorCode.CANCELLED, f"{request.name} was not run: the call that made it was cancelled.")
        # Through a shared promise or queue, a step for a person can continue a model's work.
        as_model = not cause.has_callers_rights or any(each.is_for_a_model for each in self._jobs.values())
        reply = await peer_of(self._context).exchange(
            request.name,
            request.arguments,
            parent=job.call.id if job.call and not job.ended else None,
            stamp=job.stamp,
            origin="model" if as_model else None,
            # Only an activation's calls go by the worker's own name. They do not wait for hooks that are not up yet.
            caller=None if self.activating else "extension",
        )
        if reply.stamp and job.stamp.level:  # The call may have opened another level. An activation has none.
            job.stamp = job.stamp.model_copy(update={"level": reply.stamp.level, "engine": reply.stamp.engine})
        return reply.unwrap()
