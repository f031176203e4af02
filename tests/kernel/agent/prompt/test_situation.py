"""What the model is told of the level, as a loopback server receives it."""

import contextlib
import itertools

import pytest
import trio

from pie_contracts import Stamp
from pie_sdk import Client
from pie_sdk.client import peer_of
from pie_sdk.testing import ScriptedModel
from proxy_engine import proxy_engine
from rig import calls, tidy_host, until

WORKERS = ("scene", "llm")
DONE = {"text": "Done.", "times": -1}


def edits(**edit):
    return calls("scene_object_edit", **edit)


def text_in(message):
    content = message["content"] or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


class Agent:
    def __init__(self, host, model):
        self.host, self.model, self.call = host, model, host.call

    async def edit(self, action, target=None, **fields):
        return await self.call("scene_object_edit", {"action": action, "target": target, **fields})

    def told(self, request=-1):
        """The notes about the scene that are new in a request."""
        messages = self.model.requests[request]["messages"]
        start = max((n for n, each in enumerate(messages) if each["role"] == "assistant"), default=0)
        said = "\n".join(text_in(each) for each in messages[start:] if each["role"] == "user")
        return "".join(part.partition("</scene>")[0] for part in said.split("<scene>")[1:])

    async def say(self, text="Go on.", **options):
        """What the turn's first request said anew of the scene."""
        first = len(self.model.requests)
        turn = await self.call("chat_send", {"text": text, "wait": True, **options})
        assert turn["outcome"] == "completed", turn
        return self.told(first)

    async def saved(self, text):
        path = self.host.project / "pie/scenes/main.json"
        await until(lambda: path.exists() and text in path.read_text())
        return path


async def start(host, model):
    agent = Agent(host, model)
    await agent.edit("create", name="Crate", primitive="cube", position=[1, 0.5, 0], scale=[2, 1, 1], tags=["loot"])
    await agent.edit("create", name="Lamp", components={"light": {}})
    return agent


async def test_the_outline_comes_once_before_the_prompt_and_is_no_part_of_the_chat():
    with ScriptedModel([DONE]) as model:
        async with tidy_host(workers=WORKERS, model=model) as host:
            agent, events = await start(host, model), await host.client.events()
            told = await agent.say("Where am I?")
            assert 'level "main" open, with 2 objects' in told
            assert "Crate cube [1,0.5,0] 2x1x1 #loot\nLamp [0,0,0] light" in told
            assert text_in(model.requests[0]["messages"][-1]).endswith("Where am I?")
            assert await agent.say() == ""

            seen = [(await anext(events)).data]
            while "outcome" not in seen[-1]:
                seen.append((await anext(events)).data)
            views = ("chat_get_messages", "chat_get_history", "session_export", "session_list", "session_tree")
            assert "Crate" not in str([seen, [await host.call(view) for view in (*views, "timeline_read")]])
            assert (await host.call("chat_get_state"))["messageCount"] == 4


@contextlib.asynccontextmanager
async def after_the_outline(*script):
    """An agent that has had its first turn. Whatever follows, no request may change what an earlier one held."""
    with ScriptedModel([*script, DONE]) as model:
        async with tidy_host(workers=WORKERS, model=model) as host:
            agent = await start(host, model)
            await agent.say()
            yield agent
    for earlier, later in itertools.pairwise(model.requests):
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
        assert later["tools"] == earlier["tools"]


async def test_its_own_edit_and_a_change_that_was_taken_back_are_no_news():
    async with after_the_outline(edits(action="update", target="Crate", color="red")) as agent:
        assert (agent.told(), await agent.say()) == ("", "")
        await agent.edit("update", "Lamp", position=[1, 1, 1])
        await agent.edit("update", "Lamp", position=[0, 0, 0])
        assert await agent.say() == ""


async def test_a_later_request_says_what_others_changed_deleted_and_added():
    async with after_the_outline(edits(action="update", target="Crate", color="red")) as agent:
        await agent.edit("update", "Crate", position=[5, 0, 0])
        await agent.edit("destroy", "Lamp")
        await agent.edit("create", name="Ball", primitive="sphere")
        await agent.edit("create", name="Mistake")
        await agent.edit("destroy", "Mistake")
        changed, deleted, added = (await agent.say()).strip().splitlines()[1:]
    assert changed.startswith("- Changed Crate")
    assert changed.endswith(": position (5, 0, 0)")
    assert deleted.startswith('- Deleted "Lamp"')
    assert added.startswith('- Added sphere "Ball"')


async def test_an_edit_of_the_levels_file_is_news():
    async with after_the_outline() as agent:
        path = await agent.saved("Lamp")
        path.write_text(path.read_text().replace('"Lamp"', '"Globe"'))
        assert 'was "Lamp"' in await agent.say()


async def test_another_level_being_opened_is_news():
    async with after_the_outline() as agent:
        await agent.call("scene_open", {"name": "cave", "create": True})
        assert 'now has the level "cave" open, with no objects. Other levels: main.' in await agent.say()


async def test_a_change_in_the_middle_of_a_turn_is_in_its_next_request():
    script = [edits(action="update", target="Crate", color="red") | {"hold": True}, DONE]
    with ScriptedModel(script) as model:
        async with tidy_host(workers=WORKERS, model=model) as host, trio.open_nursery() as nursery:
            agent = await start(host, model)
            nursery.start_soon(agent.say)
            await until(lambda: model.requests)
            await agent.edit("update", "Crate", color="blue", scale=[3, 3, 3])
            model.release()
    assert agent.told().strip().endswith("): scale (3, 3, 3)")  # The colour is the model's own now.


@pytest.mark.heavy
async def test_another_sessions_edit_is_news():
    with ScriptedModel([{"text": "Hello."}, edits(action="destroy", target="Lamp"), DONE]) as model:
        async with tidy_host(workers=WORKERS, model=model) as host:
            agent = await start(host, model)
            await agent.say()
            await agent.say(**await host.call("session_new", {"makeCurrent": False}))
            assert 'Deleted "Lamp"' in await agent.say()


@pytest.mark.heavy
async def test_a_restart_neither_loses_a_change_nor_repeats_the_outline(tmp_path):
    with ScriptedModel([edits(action="create", name="Own"), DONE]) as model:

        def running():
            return tidy_host(tmp_path / "project", home=tmp_path / "home", workers=WORKERS, model=model)

        async with running() as host:
            agent = await start(host, model)
            await agent.say()
            await agent.edit("destroy", "Lamp")
            await host.kill("scene")
            await host.kill("kernel")
            assert [line[:16] for line in (await agent.say()).strip().splitlines()[1:]] == ['- Deleted "Lamp"']
            path = await agent.saved("Own")
        async with running() as host:
            assert await Agent(host, model).say() == ""
        path.write_text(path.read_text().replace("Crate", "Chest"))
        async with running() as host:
            assert "Chest cube" in await Agent(host, model).say()


@pytest.mark.heavy
async def test_the_outline_comes_again_once_the_model_may_have_lost_track():
    script = [edits(action="create", name="Own"), {"text": "Done.", "times": 3}, {"text": "word " * 25_000}, DONE]
    with ScriptedModel(script) as model:
        async with tidy_host(workers=WORKERS, model=model) as host:
            agent = await start(host, model)
            await agent.say()
            position = await host.call("chat_get_state")
            await host.call("turn_rewind")
            assert "with 2 objects" in await agent.say()
            await host.call("session_resume", {key: position[key] for key in ("sessionId", "position")})
            assert "with 2 objects" in await agent.say()
            await host.call("session_fork")
            assert "with 2 objects" in await agent.say()
            await host.call("chat_compact")
            assert "<scene>" not in str(model.requests[-1])
            assert "with 2 objects" in await agent.say()
            assert str(model.requests[-1]).count("<scene>") == 1


async def test_only_a_model_that_may_query_the_scene_is_told_of_it(tmp_path):
    (tmp_path / "pie.toml").write_text('[roles.scout]\ntools = ["scene_query"]\n')
    with ScriptedModel([DONE]) as model:
        async with tidy_host(tmp_path, workers=WORKERS, model=model) as host:
            agent, told = await start(host, model), {}
            for role in ("player", "scout"):
                user = Client(peer_of(host.client), Stamp(role=role, user="ada"))
                await user.call("chat_send", {"text": "Hello.", "wait": True})
                told[role] = "Crate" in str(model.requests[-1])
            await host.call("character_set", await host.call("session_new") | {"tools": ["play_*"]})
            await agent.say()
            assert told | {"cat": "Crate" in str(model.requests[-1])} == {"player": False, "scout": True, "cat": False}


@pytest.mark.heavy
async def test_a_level_that_cannot_be_read_is_said_once(tmp_path):
    (tmp_path / "pie/scenes").mkdir(parents=True)
    (tmp_path / "pie/scenes/main.json").write_text("{")
    with ScriptedModel([DONE]) as model:
        async with tidy_host(tmp_path, workers=WORKERS, model=model) as host:
            agent = Agent(host, model)
            assert "cannot be read" in await agent.say()
            assert await agent.say() == ""


@pytest.mark.heavy
async def test_an_engines_scene_is_outlined_and_followed_too():
    script = [
        edits(action="update", target="Crate", color="red"),
        {"text": "Done."},
        edits(action="create", name="Own"),
    ]
    with ScriptedModel([*script, DONE]) as model:
        async with tidy_host(workers=[*WORKERS, "gateway"], model=model) as host:
            agent = await start(host, model)
            async with proxy_engine(host):
                told = await agent.say()
                assert "Proxy 1.0 has the scene, with 2 objects" in told
                assert "Crate cube [1,0.5,0] 2x1x1 #loot" in told
                await agent.edit("update", "Lamp", components={"light": {"intensity": 3}})
                [line] = (await agent.say()).strip().splitlines()[1:]
                assert line.startswith("- Changed Lamp")
                assert line.endswith('light {"intensity":3.0}')
                assert await agent.say() == ""
                await agent.edit("update", "Lamp", active=False)
                assert (await agent.say()).strip().endswith("inactive")
