"""Two hundred players, each in the middle of a reply at the same moment."""

import contextlib
import json
import sys

import pytest
import trio

from pie_host_process import system
from pie_host_process.tasks import background
from pie_sdk import Call, Worker, tool
from pie_sdk.client import connect_to
from pie_sdk.testing import ScriptedModel
from pie_sdk.testing.scripted_model import Reply
from rig import next_event, refused, tidy_host, token_for

pytestmark = pytest.mark.heavy

PLAYERS = 200


class Villagers(ScriptedModel):
    """Each reply follows from its own request. The first stops after a few words, until it is released."""

    def _take(self, body, headers):
        serial, _ = super()._take(body, headers)
        last = body["messages"][-1]
        text = last["content"] if isinstance(last["content"], str) else last["content"][0]["text"]
        if last["role"] == "tool":
            return serial, Reply(text=f"It says: {text}", chunk_size=8)
        calls = [{"name": f"open_{(int(text) + 1) % PLAYERS}"}, {"name": f"open_{text}"}]
        return serial, Reply(text=f"Door {text:>3}. Wait.", chunk_size=9, hold=True, tool_calls=calls)


def door(number, opened):
    async def open_door(call: Call):
        opened.append((number, call.stamp.user, call.stamp.session))
        return f"Door {number} is open."

    return tool(name=f"open_{number}", for_players=True)(open_door)


@contextlib.contextmanager
def few_files():
    """What macOS gives a process. Those started meanwhile inherit it."""
    if sys.platform == "win32":
        yield
        return
    import resource

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        system.allow_many_files()  # This process holds every player's connection.


class Player:
    def __init__(self, number, client, session):
        self.number, self.client, self.session = number, client, session
        self.hearing = trio.Event()
        self.items, self.turns = {}, []

    async def talk(self):
        here = {"sessionId": self.session}
        cursor = (await self.client.call("timeline_read", here))["cursor"]
        await self.client.call("chat_send", here | {"text": str(self.number), "clientTurnId": "first"})
        while not self.turns:
            batch = await self.client.call("timeline_read", here | {"cursor": cursor, "waitSeconds": 60})
            cursor = batch["cursor"]
            for change in batch["changes"]:
                self._apply(change)
            if f"Door {self.number:>3}." in self.said("assistant"):
                self.hearing.set()

    def _apply(self, change):
        for item in change["snapshot"]["items"] if "snapshot" in change else filter(None, [change.get("item")]):
            assert item["sessionId"] == self.session
            self.items[item["itemId"]] = item
        if delta := change.get("delta"):
            self.items[delta["itemId"]]["text"] += delta["text"]
        self.turns += filter(None, [change.get("turn")])

    def said(self, kind):
        return [item["text"] for item in self.items.values() if item["kind"] == kind]


async def join(host, number, stack):
    token = await token_for(host, f"p{number}")
    address = host.instance.model_copy(update={"token": token})
    client = await stack.enter_async_context(connect_to(lambda: address))
    session = (await client.call("session_new"))["sessionId"]
    await host.call(
        "character_set", {"sessionId": session, "persona": f"Porter {number}.", "tools": [f"open_{number}"]}
    )
    return Player(number, client, session)


async def test_two_hundred_sessions_stream_together_and_none_reaches_another():
    opened = []
    async with contextlib.AsyncExitStack() as stack:
        model = stack.enter_context(Villagers())
        with few_files():
            host = await stack.enter_async_context(tidy_host(workers=["llm"], model=model))
        events, game = await host.client.events(), Worker("game", [door(each, opened) for each in range(PLAYERS)])
        nursery = await stack.enter_async_context(background())
        nursery.start_soon(lambda: game.serve(host.project, home=host.home))
        await next_event(events, "manifest_changed", lambda data: data["owner"] == "game")
        start = (await host.call("events_read"))["cursor"]
        players = [await join(host, number, stack) for number in range(PLAYERS)]

        with trio.fail_after(240):
            async with trio.open_nursery() as talking:
                for player in players:
                    talking.start_soon(player.talk)
                for player in players:
                    await player.hearing.wait()
                assert (len(model.requests), opened) == (PLAYERS, [])
                await reaches_nothing_of(players[1], players[0], start)
                for _ in players:
                    model.release()

    assert sorted(opened) == [(each.number, f"p{each.number}", each.session) for each in players]
    for player in players:
        number = player.number
        assert [(turn["sessionId"], turn["outcome"]) for turn in player.turns] == [(player.session, "completed")]
        assert player.said("user") == [str(number)]
        assert player.said("assistant") == [f"Door {number:>3}. Wait.", f"It says: Door {number} is open."]
    assert len(model.requests) == 2 * PLAYERS
    for request in model.requests:
        (offered,) = (each["function"]["name"] for each in request["tools"])
        assert f"Porter {offered.removeprefix('open_')}." in request["messages"][0]["content"]


async def reaches_nothing_of(victim, intruder, start):
    client, there = intruder.client, {"sessionId": victim.session}
    for name, arguments in {
        "chat_send": {"text": "0", "whenBusy": "steer"},
        "chat_abort": {},
        "chat_get_state": {},
        "session_resume": {},
        "timeline_read": {},
    }.items():
        await refused(client.call(name, there | arguments), "SESSION_NOT_FOUND")
    await refused(client.call("character_set", {"sessionId": intruder.session, "tools": ["*"]}), "FORBIDDEN")
    await refused(client.call(f"open_{intruder.number}"), "FORBIDDEN")
    await refused(client.call("session_list", {"principal": f"player:p{victim.number}"}), "FORBIDDEN")
    assert [each["sessionId"] for each in (await client.call("session_list"))["sessions"]] == [intruder.session]
    for where in there, {}:
        assert victim.session not in json.dumps(await client.call("events_read", where | {"cursor": start}))
