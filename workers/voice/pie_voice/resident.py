"""A child process that stays between jobs, since it is slow to load."""

import logging
import math
from dataclasses import dataclass, field

import trio

from pie_contracts import Model, PieError
from pie_host_process.child import Child, ChildFailedError

log = logging.getLogger(__name__)

_IDLE_SECONDS = 600


@dataclass
class _Job:
    orders: Model
    seconds: float
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    done: trio.Event = field(default_factory=trio.Event)
    outcome: str | PieError = ""
    wanted: bool = True


class Resident:
    """Jobs run one at a time, in the order given. The child is started on demand, and ends when it is long idle.

    A crash or a hang fails the job with `code`. A job whose caller has left gets `grace` seconds to finish before the
    child is killed. A `fragile` child is also replaced after a job that it refused.
    """

    def __init__(self, nursery: trio.Nursery, name: str, code: str, *, grace: float = 3, fragile: bool = False) -> None:
        self._name, self._code, self._grace, self._fragile = name, code, grace, fragile
        self._child: Child | None = None
        self._submit, self._jobs = trio.open_memory_channel[_Job](math.inf)
        nursery.start_soon(self._serve)

    def tell(self, orders: Model) -> None:
        """For a job whose outcome is of no interest."""
        self._submit.send_nowait(_Job(orders, seconds=120))

    def warm_up(self, orders: Model) -> None:
        """As `tell`, but only if the child is not running."""
        if not (self._child or self._jobs.statistics().current_buffer_used):
            self.tell(orders)

    async def ask(self, orders: Model, seconds: float, *, even_if_cancelled: bool = False) -> str:
        self._submit.send_nowait(job := _Job(orders, seconds))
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
        try:
            while True:
                with trio.move_on_after(_IDLE_SECONDS if self._child else math.inf) as idle:
                    job = await self._jobs.receive()
                if idle.cancelled_caught:
                    await self._stop()
                elif job.wanted:
                    job.outcome = await self._run(job)
                    job.done.set()
        finally:
            await self._stop()

    async def _run(self, job: _Job) -> str | PieError:
        if self._child and not self._child.alive:
            await self._stop()
        cause = f"it took over {job.seconds:g} seconds"
        try:
            child = self._child = self._child or await Child.start(f"pie_voice.children.{self._name}")
            with job.scope, trio.move_on_after(job.seconds):
                return await child.order(job.orders)
        except PieError as refusal:
            if self._fragile:
                await self._stop()
            return refusal
        except (ChildFailedError, OSError) as error:
            cause = str(error)
            log.warning("The %s failed: %s %s", self._name, cause, self._child.log_lines()[-10:] if self._child else "")
        await self._stop()
        return PieError(self._code, f"The {self._name} process failed: {cause}. See `piehost logs voice`.")

    async def _stop(self) -> None:
        child, self._child = self._child, None
        if child:
            await child.stop()
