from contextvars import ContextVar

import trio
from trio.testing import wait_all_tasks_blocked

from pie_host_process.tasks import TaskPool, background


async def test_a_task_is_used_again_without_the_last_jobs_variables():
    variable, seen = ContextVar("variable", default="unset"), []

    async def job(_scope):
        seen.append((trio.lowlevel.current_task(), variable.get()))
        variable.set("set")

    async with background() as nursery:
        pool = TaskPool(nursery)
        for _ in range(3):
            pool.start_soon(job)
            await wait_all_tasks_blocked()
    assert seen == [(seen[0][0], "unset")] * 3


async def test_a_cancel_ends_one_job_and_no_other():
    go, finished = trio.Event(), []

    async def job(scope):
        await go.wait()
        finished.append(scope)

    async with background() as nursery:
        pool = TaskPool(nursery)
        cancelled, beside = pool.start_soon(job), pool.start_soon(job)
        cancelled.cancel()
        await wait_all_tasks_blocked()
        later = pool.start_soon(job)
        go.set()
        await wait_all_tasks_blocked()
    assert set(finished) == {beside, later}


async def test_a_job_that_ends_in_spite_of_its_cancel_leaves_the_next_uncancelled():
    cancelled = []

    async def job(scope):
        cancelled.append(scope.cancel_called)

    async with background() as nursery:
        pool = TaskPool(nursery)
        pool.start_soon(job).cancel()
        await wait_all_tasks_blocked()
        pool.start_soon(job)
        await wait_all_tasks_blocked()
    assert cancelled == [True, False]
