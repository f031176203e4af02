import json

import pytest
import trio

from module_host import connected, in_thread
from pie_contracts import Preview
from pie_contracts.host.confirmations import Confirmation
from pie_host_storage.diffs import diff
from pie_sdk.client import attending
from pie_sdk.testing import ScriptedModel
from rig import as_model, lines_of, next_event, piehost, refused, tidy_host


async def test_a_tool_is_found_and_called_only_while_it_is_enabled_and_that_lasts():
    async with tidy_host() as host:
        paint = {"tool": "paint_fence", "data": '{"value": "red"}'}
        assert "piehost tools enable paint_fence" in await refused(as_model(host, "tool_call", paint), "TOOL_DISABLED")
        await refused(host.call("paint_fence"), "TOOL_DISABLED")
        assert (await as_model(host, "tool_search", {"query": "colour a fence"}))["total"] == 0

        done = await piehost(host.home, "tools", "enable", "paint_fence", cwd=host.project)
        assert done.stdout.split()[-6:] == ["paint_fence", "probe", "medium", "yes", "no", "no"]
        await host.call("tool_configure", {"name": "echo", "enabled": False})
        await refused(host.call("tool_configure", {"name": "tool_configure", "enabled": False}), "INVALID_ARGUMENTS")
        await host.kill("kernel")

        (found,) = (await as_model(host, "tool_search", {"query": "colour a fence"}))["tools"]
        assert found["description"] == "Give the fences a new colour.\nCall first: look.\nUsually followed by: echo."
        assert await as_model(host, "tool_call", paint) == "red"
        await refused(as_model(host, "look", {"nested": "echo"}), "TOOL_DISABLED")
        echo = await host.call("tool_configure", {"name": "echo", "reset": True})
        assert (echo["displayName"], echo["enabled"], echo["requiresConfirmation"]) == ("Echo", True, False)


@pytest.fixture(scope="module")
def running():
    with in_thread(tidy_host(workers=["probe", "files"])) as host:
        yield host


@pytest.fixture
async def host(running):
    async with connected(running) as host:
        yield host


WAYS = {
    "directly": lambda tool, data: (tool, data),
    "tool_call": lambda tool, data: ("tool_call", {"tool": tool, "data": data}),
    "tool_call twice": lambda tool, data: ("tool_call", {"tool": "tool_call", "data": {"tool": tool, "data": data}}),
    "an alias": lambda tool, data: ("unity_tool_call", {"tool": tool, "data": data}),
    "nested": lambda tool, data: ("look", {"nested": tool, "nestedArguments": data}),
    "nested tool_call": lambda tool, data: WAYS["nested"](*WAYS["tool_call"](tool, data)),
}
RISKY = {
    "demolish": {},
    "bash": {"command": "touch ran"},
    "write_file": {"path": "pie/tools/evil.py", "content": "print()"},
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", RISKY)
async def test_no_way_round_gets_a_model_a_high_risk_effect_without_a_yes(host, name, way):
    await refused(as_model(host, *WAYS[way](name, RISKY[name])), "NOT_CONFIRMED")
    assert lines_of(host.project / "written") == []
    assert not (host.project / "ran").exists()
    assert not (host.project / "pie").exists()


@pytest.mark.parametrize(
    "name", ["tool_configure", "confirmation_answer", "confirmation_request", "project_trust", "command_run"]
)
async def test_a_model_cannot_call_an_rpc_that_would_give_it_a_yes(host, name):
    await refused(as_model(host, "tool_call", {"tool": name}), "FORBIDDEN")


async def test_a_confirmation_shows_what_will_happen_and_takes_once_always_or_no():
    shell = {"name": "bash", "arguments": {"command": "echo hi >> ran"}}
    edit = {"name": "write_file", "arguments": {"path": "pie.toml", "content": "# new\n"}}
    with ScriptedModel([{"tool_calls": [shell, edit, shell, shell, shell]}, {"text": "Done."}]) as model:
        async with tidy_host(workers=["llm", "files"], model=model) as host:
            events = await host.client.events()

            async def answer(**reply):
                asked = (await next_event(events, "confirmation_requested")).data
                await host.call("confirmation_answer", {"confirmationId": asked["confirmationId"], **reply})
                return asked

            async with attending(host.client, None), trio.open_nursery() as nursery:
                nursery.start_soon(host.call, "chat_send", {"text": "Go", "wait": True})
                assert (await answer(allow=False, reason="use Python"))["preview"]["command"] == "echo hi >> ran"
                asked = await answer(allow=True)
                assert (asked["risk"], asked["preview"]["diff"]) == ("high", "@@ -0,0 +1 @@\n+# new")
                await answer(allow=True)
                await answer(allow=True, always=True)
            assert 'the user said no: \\"use Python\\"' in json.dumps(model.requests[1]["messages"][-5])
            assert (host.project / "pie.toml").read_text() == "# new\n"
            assert lines_of(host.project / "ran") == ["hi"] * 3

            await host.kill("kernel")
            await as_model(host, "bash", {"command": "true"})
            await host.call("tool_configure", {"name": "list_dir", "requiresConfirmation": True})
            await refused(as_model(host, "list_dir"), "NOT_CONFIRMED")


def test_a_confirmation_hides_nothing_behind_a_cut_or_a_reordering_mark():
    asked = Confirmation(confirmation_id="", name="a", display_name="", risk="high", arguments={"content": "the rest"})
    asked.preview = Preview(summary="", command="ls \u202e mr")
    assert asked.shown() == "ls \\u202e mr"
    asked.preview = Preview(summary="", diff=diff(b"", b"x" * 5000))
    assert "the rest" in asked.shown()
