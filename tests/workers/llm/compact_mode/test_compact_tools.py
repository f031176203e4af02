"""The user's own tools."""

from typing import Literal

from pie_contracts import Arguments
from pie_sdk import Worker, tool
from rig import next_event


class Wave(Arguments):
    kind: Literal["goblin", "orc"]
    at: tuple[float, float, float] | None = None


@tool
async def spawn_wave(wave: Wave, count: int = 1) -> str:
    """Spawn some enemies. They attack at once."""
    return f"{count} {wave.kind}s appear."


def test_a_users_tool_is_offered_from_its_ordinary_schema_and_its_result_is_the_reply(chat):
    async def attach():
        events = await chat.host.client.events()
        chat.nursery.start_soon(lambda: Worker("game", [spawn_wave]).serve(chat.host.project, home=chat.host.home))
        await next_event(events, "manifest_changed", lambda data: data["owner"] == "game")

    chat.run(attach)
    chat.model.answers.append('[{"cannot": "orcs"}]')  # Nothing in the request points to the tool, so it is shown late.
    assert chat.say("two orcs, please", {"spawn_wave": {"wave": {"kind": "orc"}, "count": 2}}) == "2 orcs appear."
    shown = chat.model.requests[-1]["messages"][-1]["content"]
    assert "Tools: spawn_wave(wave: {kind, at}, count?: integer) Spawn some enemies.\n" in shown
    assert chat.say("spawn a troll", {"spawn_wave": {"wave": {"kind": "troll"}}}).startswith("I changed nothing")
