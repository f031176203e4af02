"""A short life of a project, which leaves something in every stored format."""

import json
from dataclasses import dataclass

from released.saved import perform
from rig import next_event, until

OWNER_TOKEN = "a-token-that-guards-nothing"
_SETTINGS = """\
version = 1
workers = ["scene", "llm", "files", "behavior_tree", "extensions", "tools"]

[roles.player]
spend_per_day = 0.0001
"""
_TOOL = '''\
from pathlib import Path

from pie_contracts import Risk
from pie_sdk import SyncCall, tool


@tool(risk=Risk.MEDIUM)
def raise_flag(color: str, call: SyncCall) -> str:
    """Raise a flag."""
    call.keep_for_undo(Path("flag.txt").read_text())
    Path("flag.txt").write_text(color)
    return "It is up."


@raise_flag.undo
def lower_flag(color: str) -> None:
    Path("flag.txt").write_text(color)
'''
_EXTENSION = """\
export default function (api) {
  api.registerBeforeToolCall((name) => (name === "web_fetch" ? { block: true, reason: "Stay here." } : undefined));
}
"""
_SKILL = "---\nname: {0}\ndescription: About {0}.\n---\nKnock twice on {0}.\n"
NOTES = "Plans\r\nA gate, and a café.\r\n"
_TREE = {"type": "condition", "key": "alert", "value": True, "child": {"type": "wait_until_stopped"}}


@dataclass
class Memories:
    """What the story's user would have to remember."""

    main: str = ""
    fork: str = ""
    interrupted: str = ""
    position: str = ""
    player: str = ""
    newcomer: str = ""
    cursor: str = ""
    destroying: str = ""


def prepare(project, home, state, model):
    """What the user writes before the first start. The token is chosen so that nobody takes it for a secret."""
    cost = {"input": 10, "output": 10}
    profile = {"baseUrl": model.base_url, "models": [{"id": "alpha", "contextWindow": 32_000, "cost": cost}]}
    for path, text in {
        project / "pie.toml": _SETTINGS,
        project / "notes.txt": NOTES,
        project / "flag.txt": "white",
        project / "pie/tools/flags.py": _TOOL,
        project / "pie/extensions/homebody.js": _EXTENSION,
        project / "pie/skills/gates/SKILL.md": _SKILL.format("gates"),
        home / "models.json": json.dumps({"version": 1, "profiles": {"scripted": profile}}, indent=2),
        state / "host.json": json.dumps({"token": OWNER_TOKEN}),
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


async def live(host, http, model):
    memories = Memories()
    await host.call("project_trust", {"trusted": True})
    await _have(host, "raise_flag")
    await _build(host, http, memories)
    await _talk(host, model, memories)
    await _play(host, http, model, memories)
    await _begin_a_turn(host, model, memories)
    return memories


async def _have(host, capability):
    events = await host.client.events()
    await host.call("extensions_reload")
    while capability not in {each["name"] for each in (await host.call("manifest"))["capabilities"]}:
        await next_event(events, "manifest_changed")


async def _build(host, http, memories):
    parts = {"rigidBody": {"mass": 3}, "collider": {}, "data": {"loot": ["coin", 2]}}
    await host.call("scene_open", {"name": "cellar", "create": True})
    await _create(host, "Barrel", primitive="cylinder")
    await host.call("scene_open", {"name": "main"})
    await _create(host, "House", primitive="cube", position=[1, 0.5, -2], rotation=[0, 30, 0], color="#aa5500")
    await _create(host, "Lamp", parent="House", active=False, components={"light": {"type": "point"}})
    await _create(host, "Crâte", primitive="cube", tags=["loot"], layer=2, components=parts)
    await _create(host, "Well", primitive="cylinder", scale=[2, 1, 2])
    await host.call("scene_prefab_save", {"target": "House"})
    await host.call("scene_export", {"path": "village.gltf"})
    await host.call("scene_import", {"path": "village.gltf"})
    destroy = {"call": "scene_object_edit", "arguments": {"action": "destroy", "target": "village/Well"}}
    memories.destroying = (await perform(http, destroy))["callId"]
    await _create(host, "Mistake")
    await host.call("call_undo")
    shared = {"sharedBlackboard": "village", "sharedEntries": {"night": False}}
    await host.call("behavior_tree_create", {"treeId": "guard", "start": True, "root": _TREE, **shared})
    await host.call("behavior_tree_set_blackboard", {"treeId": "guard", "entries": {"alert": True, "night": True}})
    await host.call("tool_configure", {"name": "web_search", "enabled": False})
    await host.call("skills_install", {"name": "wells", "content": _SKILL.format("wells")})
    await host.call("skills_bundle")
    (host.project / "pie/skills/gates/SKILL.md").unlink()  # Now only the bundle has it.


async def _create(host, name, **fields):
    await host.call("scene_object_edit", {"action": "create", "name": name, **fields})


async def _talk(host, model, memories):
    async def turn(turn_id, text, *replies):
        model.play(replies)
        result = await host.call("chat_send", {"text": text, "clientTurnId": turn_id, "wait": True})
        assert result["outcome"] == "completed", result
        return result

    first = await turn("greeting", "Hello", {"thinking": "A greeting.", "text": "Hello to you."})
    memories.main, memories.position = first["sessionId"], first["position"]
    await turn("abandoned", "Tell me of dragons", {"text": "There are none."})
    await host.call("session_resume", {"sessionId": memories.main, "position": memories.position})
    await turn("long", "Sing", {"text": "La " * 12_000, "chunk_size": 36_000, "usage": {"total_tokens": 9_000}})
    calls = {
        "scene_object_edit": {"action": "create", "name": "Gate", "primitive": "cube"},
        "write_file": {"path": "notes.txt", "content": "The gate is built.\n"},
        "tool_call": {"tool": "behavior_tree_create", "data": {"treeId": "gatekeeper", "root": _TREE}},
        "raise_flag": {"color": "red"},
        "manage_todo_list": {"action": "create", "items": [{"title": "Paint it"}, {"title": "Lock it"}]},
    }
    tool_calls = [{"name": name, "arguments": arguments} for name, arguments in calls.items()]
    await turn("building", "Build a gate", {"tool_calls": tool_calls}, {"text": "It stands."})
    model.play([{"text": "They greeted each other."}])
    await host.call("chat_compact")
    await host.call("session_rename", {"name": "The gate"})
    memories.fork = (await host.call("session_fork", {"makeCurrent": False, "entryId": await _entry(host)}))[
        "sessionId"
    ]


async def _entry(host):
    """That of the user's second message."""
    entries = (await host.call("session_entries"))["entries"]
    return [each["id"] for each in entries if each.get("message", {}).get("role") == "user"][1]


async def _play(host, http, model, memories):
    memories.player = (await host.call("token_create", {"role": "player", "user": "ada"}))["token"]
    memories.newcomer = (await host.call("token_create", {"role": "player", "user": "bo"}))["token"]
    await host.call("pie_token_revoke", {"role": "player", "user": "eve"})
    (host.project / "server.env").write_text("PORT=80\n")
    await host.call("read_file", {"path": "server.env"})

    async def as_player(call, **arguments):
        return (await perform(http, {"call": call, "arguments": arguments, "token": memories.player}))["result"]

    session = await as_player("session_new")
    await host.call("character_set", {"sessionId": session["sessionId"], "persona": "You are Brom.", "tools": []})
    memories.cursor = (await as_player("timeline_read"))["cursor"]
    model.play([{"text": "Who goes there?"}])
    await as_player("chat_send", text="Let me in", wait=True)


async def _begin_a_turn(host, model, memories):
    memories.interrupted = (await host.call("session_new", {"makeCurrent": False}))["sessionId"]
    session, asked = {"sessionId": memories.interrupted}, len(model.requests)
    tower = {"name": "scene_object_edit", "arguments": {"action": "create", "name": "Tower"}}
    model.play([{"tool_calls": [tower]}, {"hang": True, "after": 0}])
    await host.call("chat_send", session | {"text": "Build a tower", "clientTurnId": "interrupted"})
    await until(lambda: len(model.requests) == asked + 2)
    await host.call("chat_steer", session | {"text": "Make it tall"})
    await host.call("chat_follow_up", session | {"text": "Then a moat"})
    await host.call("chat_add_context", session | {"text": "It begins to rain"})
