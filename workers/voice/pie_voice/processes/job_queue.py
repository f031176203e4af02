"""A child process that stays between jobs, since it is slow to load."""

import logging
import math
from dataclasses import dataclass, field

import trio

from pie_contracts import Model, PieError
from pie_host_process.child import ChildFailedError, OnDemand
from pie_host_process.jobs import JobProcess
from pie_host_project.secrets.keys import without_keys

log = logging.getLogger(__name__)

_IDLE_SECONDS = 600


@dataclass
class _QueuedJob:
    message: Model
    seconds: float
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    done: trio.Event = field(default_factory=trio.Event)
    outcome: str | PieError = ""
    wanted: bool = True


class JobQueue:
    """One child's jobs, run in order. The child is started on demand, and ends when it is long idle.

    A crash or a hang fails the job with `code`. A job whose caller has left gets `grace` seconds to finish before the
    child is killed. A `fragile` child is also replaced after a job that it refused.
    """

    def __init__(self, nursery: trio.Nursery, name: str, code: str, *, grace: float = 3, fragile: bool = False) -> None:
        self._name, self._code, self._grace, self._fragile = name, code, grace, fragile
        self._process = OnDemand(lambda: JobProcess.start_module(f"pie_voice.processes.{name}", without_keys()))
        self._sender, self._jobs = trio.open_memory_channel[_QueuedJob](math.inf)
        nursery.start_soon(self._process.run)
        nursery.start_soon(self._serve)

    def submit(self, message: Model) -> None:
        """Queue a job, and do not wait for its outcome."""
        self._sender.send_nowait(_QueuedJob(message, seconds=120))

    def warm_up(self, message: Model) -> None:
        """As `submit`, but only if the child is not running."""
        if not (self._process.child or self._jobs.statistics().current_buffer_used):
            self.submit(message)

    async def run(self, message: Model, seconds: float, *, even_if_cancelled: bool = False) -> str:
        self._sender.send_nowait(job := _QueuedJob(message, seconds))
        try:
            await job.done.wait()
        except trio.Cancelled:
            job.wanted = even_if_cancelled
            job.scope.deadline = trio.current_time() + self._grace
            raise
        if isinstance(job.outcome, PieError):
            raise job.outcome
        return job.outcome

    async def _serve(self) -> None:
        async for job in self._jobs:
            if job.wanted:
                job.outcome = await self._run(job)
                job.done.set()

    async def _run(self, job: _QueuedJob) -> str | PieError:
        cause = f"it took over {job.seconds:g} seconds"
        try:
            async with self._process.use(_IDLE_SECONDS) as child:
                with job.scope, trio.move_on_after(job.seconds):
                    try:
                        return await child.run(job.message)
                    except PieError as refusal:
                        if self._fragile:
                            await self._process.stop()
                        return refusal
                    except ChildFailedError as error:
                        cause = str(error)
                        log.warning("The %s failed: %s %s", self._name, cause, child.log_lines()[-10:])
                await self._process.stop()
        except OSError as error:
            cause = str(error)
            log.warning("The %s did not start: %s", self._name, cause)
        return PieError(self._code, f"The {self._name} process failed: {cause}. See `piehost logs voice`.")
