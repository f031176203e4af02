"""A role's turns a minute and its spending, with no host."""

from types import SimpleNamespace

import pytest
import trio

from pie_contracts import PieError, Progress, Stamp
from pie_contracts.workers.llm import ModelInfo
from pie_host_project.settings import AgentOptions, Role
from pie_kernel.agent.models import budget as budget_module
from pie_kernel.agent.models.budget import Budget
from pie_kernel.agent.sessions.quotas import MAX_TURNS_AT_ONCE, Quotas, check_turns_at_once
from pie_kernel.calls.access.policy import Policy
from pie_kernel.calls.call import kernel_call
from rig import refused

ADA, BOB = Stamp(role="player", user="ada"), Stamp(role="player", user="bob")
FREE = ModelInfo(provider="p", id="m", name="m", api="", context_window=1, max_tokens=1)
DEAR = ModelInfo.model_validate(FREE.wire() | {"cost": {"input": 1000, "output": 1000}})


@pytest.fixture
def policy(tmp_path):
    return Policy(tmp_path / "tools.json", AgentOptions(), {"player": Role(turns_per_minute=2)})


def talk(stamp, session, character=None):
    return SimpleNamespace(
        session=SimpleNamespace(stamp=stamp.model_copy(update={"session": session})), character=character
    )


async def test_a_users_sessions_share_their_turns_and_each_character_has_its_own(policy, tmp_path, autojump_clock):
    count = Quotas(policy, tmp_path).count_message
    count(talk(ADA, "a"))
    await trio.sleep(20)
    count(talk(ADA, "b"))
    with pytest.raises(PieError) as caught:
        count(talk(ADA, "c"))
    assert (caught.value.code, caught.value.details) == ("RATE_LIMITED", {"retryAfterSeconds": 40})
    for other in talk(BOB, "d"), *(talk(ADA, f"guard{n}", "a character") for n in range(9)), *[talk(Stamp(), "e")] * 9:
        count(other)
    await trio.sleep(40)
    count(talk(ADA, "c"))
    with pytest.raises(PieError, match="in 20 s"):
        count(talk(ADA, "c"))


def test_only_a_users_own_running_turns_fill_their_room():
    busy = [talk(ADA, "a").session] * MAX_TURNS_AT_ONCE
    check_turns_at_once(BOB, busy)
    with pytest.raises(PieError, match="running at once"):
        check_turns_at_once(ADA, busy)


async def test_a_reply_that_is_given_up_is_charged_and_a_new_day_starts_again(policy, tmp_path, monkeypatch):
    async def given_up(call):
        call.on_progress(Progress(data=[{"index": 0, "type": "text", "text": "x" * 2000}]))
        raise PieError("CANCELLED", "It was cancelled.")

    path = tmp_path / "spent.jsonl"
    monkeypatch.setattr(budget_module, "_day_number", lambda: 1)
    await refused(
        Budget(path, policy).spend(kernel_call("llm_complete", {}, ADA), given_up, DEAR, lambda: 500), "CANCELLED"
    )
    with path.open("ab") as file:
        file.write(b'{"version":1,"day"')
    budget = Budget(path, policy)
    await refused(budget.spend(kernel_call("llm_complete", {}, ADA), None, DEAR, None), "BUDGET_EXCEEDED")
    budget.check(ADA, FREE)
    budget.check(BOB, DEAR)
    monkeypatch.setattr(budget_module, "_day_number", lambda: 2)
    budget.check(ADA, DEAR)

    path.write_text(newer := '{"version":2}\n')
    with pytest.raises(PieError, match="version 2"):
        Budget(path, policy).check(ADA, DEAR)
    assert path.read_text() == newer


async def test_a_clock_that_is_set_back_past_midnight_gives_no_new_budget(policy, tmp_path, monkeypatch):
    path = tmp_path / "spent.jsonl"
    path.write_text(f'{{"version":1,"day":2,"principal":"{ADA.principal}","cost":1000}}\n')
    for day in 2, 1, 2:
        monkeypatch.setattr(budget_module, "_day_number", lambda day=day: day)
        with pytest.raises(PieError, match="is spent"):
            Budget(path, policy).check(ADA, DEAR)
