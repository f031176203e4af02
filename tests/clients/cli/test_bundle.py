import json

import pytest

from pie_contracts import Stamp
from pie_sdk.client import peer_of
from pie_sdk.testing import ScriptedModel
from rig import piehost, refused, tidy_host

ADA = Stamp(role="player", user="ada")


@pytest.mark.heavy
async def test_a_players_turn_in_a_shipped_workspace_has_the_baked_skills_and_no_path(tmp_path):
    doors, shipped = tmp_path / "game/pie/skills/doors", tmp_path / "shipped"
    doors.mkdir(parents=True)
    (doors / "SKILL.md").write_text("---\nname: doors\ndescription: Doors.\n---\nOil the [hinges](hinges.md).")
    (doors / "hinges.md").write_text("They are brass.")
    done = await piehost(tmp_path / "home", "bundle", "shipped", "--project", "game")
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("doors: SKILL.md, hinges.md (")
    (shipped / "pie.toml").write_text('[roles.player]\ntools = ["*"]\nroots = ["persistent"]')
    (shipped / "pie/skills").mkdir()
    (shipped / "pie/skills/broken.md").write_text("---\nopen")

    read = {"name": "read_file", "arguments": {"path": "pie-skill/doors/hinges.md"}}
    prying = [{"name": "bash", "arguments": {"command": "pwd"}}, {"name": "log_read"}, {"name": "project_inspect"}]
    with ScriptedModel([{"tool_calls": [*prying, read]}, {"text": "Brass."}, {"text": "I knock."}]) as model:
        async with tidy_host(shipped, workers=["files", "llm"], model=model) as host:

            async def as_ada(name, arguments):
                return (await peer_of(host.client).exchange(name, arguments, stamp=ADA)).unwrap()

            events = await host.client.events(types=["notice"])
            turn = {"sessionId": (await as_ada("session_new", {}))["sessionId"], "text": "Hinges?", "wait": True}
            await as_ada("chat_send", turn)
            assert "piehost logs files" in (await anext(events)).data["message"]
            await refused(as_ada("skills_install", {"name": "doors", "content": "Kick."}), "FORBIDDEN")
            listed = await host.call("skills_install", {"name": "doors", "content": "Knock first."})
            assert "broken.md" in listed["problems"][0]
            await as_ada("chat_send", turn)
    baked, answered, installed = (request["messages"] for request in model.requests)
    assert "Oil the [hinges]" in baked[0]["content"]
    shell, log, roots, companion = (message["content"] for message in answered[-4:])
    assert ["Only the project's authors" in each for each in (shell, log)] == [True, True]
    assert ("persistent" in roots, companion) == (True, "They are brass.")
    assert [words in installed[0]["content"] for words in ("Knock first.", "Oil")] == [True, False]
    assert str(tmp_path) not in json.dumps(model.requests)
