import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from pie_behavior_tree.authored.wall_time import WallTime
from pie_behavior_tree.leases import Leases
from pie_contracts import PieError, Stamp
from pie_contracts.workers.trees import (
    ANSWER_SECONDS,
    ActionInfo,
    ActionResult,
    NextActions,
    RegisterActions,
)
from pie_host_game.trees.definition import Definition, TreeDocument
from pie_host_game.trees.world import TreeWorld
from pie_host_trees.engine import State
from pie_sdk.bus.game_tasks import driving
from workers.behavior_tree.tree_rig import do, once


class Table:
    """A world that is given no frames, and its peers."""

    def __init__(self, driver):
        self.leases = Leases(driver.nursery, driver)
        self.world = TreeWorld("authored", WallTime(driver.tasks), 0, self.leases.offers, driver.tasks)
        self.leases.receivers["authored"] = self.world.receive

    def offer(self, *, long=False, **where):
        return self.leases.register(RegisterActions(actions=[ActionInfo(name="act", long=long)], **where))

    async def put(self, state, *ids):
        with self.world.between_frames():
            for each in ids:
                if each not in self.world.trees:
                    self.world.add(
                        self.world.make(each, Definition.of(TreeDocument(root=once(do("act")))), {}, Stamp())
                    )
                self.world.set_state(state, self.world.trees[each])
        await wait_all_tasks_blocked()

    async def error(self, tree_id):
        await wait_all_tasks_blocked()
        with self.world.between_frames():
            return self.world.trees[tree_id].tree.counters.last_error


@pytest.fixture
async def table():
    async with driving() as driver:
        yield Table(driver)


async def poll(lease, *results, wait=0):
    request = NextActions(lease=lease.id, results=list(results), wait_seconds=wait)
    return await lease.next(request)


async def test_a_trees_own_action_wins_then_its_worlds_then_the_latest(table):
    own, worlds = table.offer(tree_id="a"), table.offer(world="play")
    table.offer()
    latest = table.offer()
    asked = [("play", "a"), ("play", "b"), ("authored", "b")]
    assert [table.leases.offers.find("act", *where).performer for where in asked] == [own, worlds, latest]


async def test_a_silent_peer_loses_its_lease_and_its_actions_fail(table, autojump_clock):
    lease = table.offer()
    await poll(lease, wait=100 * ANSWER_SECONDS)
    await table.put(State.RUNNING, "a")
    await poll(lease)
    await trio.sleep(ANSWER_SECONDS - 0.1)
    assert await table.error("a") is None
    await trio.sleep(0.2)
    assert "did not answer within 5 s" in await table.error("a")
    with pytest.raises(PieError, match="register again"):
        table.leases.named(lease.id)


async def test_a_cancelled_poll_fails_long_actions_at_once(table, autojump_clock):
    lease = table.offer(long=True)
    await table.put(State.RUNNING, "a")
    [start] = (await poll(lease)).starts
    with trio.move_on_after(1):
        await poll(lease, ActionResult(id=start.id, status="running"), wait=None)
    assert "has left" in await table.error("a")


async def test_a_missing_or_improper_result_fails_only_its_own_action(table):
    lease = table.offer()
    await table.put(State.RUNNING, "a", "b", "c")
    batch = await poll(lease)
    assert len(batch.stamps) == 1
    await poll(lease, ActionResult(id=batch.starts[0].id), ActionResult(id=batch.starts[1].id, status="running"))
    assert await table.error("a") is None
    assert "not registered as `long`" in await table.error("b")
    assert "gave no result" in await table.error("c")


async def test_a_compact_batch_has_columns_and_needs_results_only_for_what_did_not_just_succeed(table):
    lease = table.offer()
    await table.put(State.RUNNING, "a", "b")
    batch = await lease.next(NextActions(lease=lease.id, compact=True))
    assert (batch.starts, batch.columns.tree_id, batch.columns.action) == ([], ["a", "b"], ["act", "act"])
    failed = ActionResult(id=batch.columns.id[1], status="failure", error="Too far.")
    await lease.next(NextActions(lease=lease.id, compact=True, results=[failed], wait_seconds=0))
    assert (await table.error("a"), await table.error("b")) == (None, "act: Too far.")
    assert not table.world.trees["a"].tree.running_actions()


async def test_a_start_that_is_cancelled_while_its_peer_is_busy_is_never_sent(table):
    lease = table.offer(long=True)
    await table.put(State.RUNNING, "first")
    [first] = (await poll(lease)).starts
    await table.put(State.RUNNING, "a", "b")
    await table.put(State.STOPPED, "a")
    batch = await poll(lease, ActionResult(id=first.id), wait=None)
    assert ([start.tree_id for start in batch.starts], batch.cancels) == (["b"], [])


@pytest.mark.parametrize(
    ("actions", "said"),
    [
        ([{"name": "a"}, {"name": "a"}], "Two actions"),
        ([{"name": "pie.debug.record_action"}], "built in"),
        ([{"name": "a", "inputSchema": {"type": "thing"}}], "unusable"),
    ],
)
async def test_a_wrong_registration_is_refused(table, actions, said):
    with pytest.raises(PieError, match=said):
        table.leases.register(RegisterActions(actions=actions))
