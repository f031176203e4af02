"""The width benchmark's calls: a few everyday ones from each family of capabilities."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from pie_contracts import JsonObject
from pie_sdk.client import peer_of
from width_projects import TREE, Project

_PLAY = {"world": "play"}


@dataclass(frozen=True)
class Case:
    family: str
    capability: str
    arguments: Callable[[Project], JsonObject | Awaitable[JsonObject]] = lambda _: {}
    """Made anew for each call, off the clock. It may set the call up."""
    variant: str = ""
    grows: bool = False
    """Its answer or its work has to grow with the project."""
    in_play: bool = False
    nests: bool = True
    """A script may call it."""

    @property
    def name(self) -> str:
        return f"{self.family}: {self.capability}{f', {self.variant}' if self.variant else ''}"

    async def prepare(self, project: Project) -> JsonObject:
        made = self.arguments(project)
        return await made if inspect.isawaitable(made) else made


def _move(project: Project) -> JsonObject:
    return {"action": "update", "target": project.object(), "scale": [1, project.dice.uniform(1, 2), 1]}


def _create(project: Project) -> JsonObject:
    return {"action": "create", "name": project.fresh(), "primitive": "cube", "position": project.point()}


def _new_file(project: Project) -> JsonObject:
    return {"path": f"notes/{project.fresh()}.txt", "content": project.text(100)}


def _in_session(project: Project) -> JsonObject:
    return {"sessionId": project.session}


async def _edit_of_a_file(project: Project) -> JsonObject:
    await project.host.call("write_file", (written := _new_file(project)) | {"content": f"old\n{project.text(400)}"})
    return {"path": written["path"], "oldText": "old\n", "newText": "new\n"}


def _undo_of(name: str, arguments: Callable[[Project], JsonObject]) -> Callable[[Project], Awaitable[JsonObject]]:
    async def prepare(project: Project) -> JsonObject:
        (reply := await peer_of(project.host.client).exchange(name, arguments(project), origin="model")).unwrap()
        return {"callId": reply.call_id}

    return prepare


async def _new_turn(project: Project) -> JsonObject:
    session = (await project.host.call("session_new", {"makeCurrent": False}))["sessionId"]
    return {"sessionId": session, "text": project.text(12), "wait": True}


def _later_turn(project: Project) -> JsonObject:
    return _in_session(project) | {"text": project.text(12), "wait": True}


async def _shipped_skill(project: Project) -> JsonObject:
    skills = (await project.host.call("project_inspect"))["skills"]
    return {"path": next(each["entry"] for each in skills if each["name"] == "pie-host-game")}


EMPTY = Case("none", "echo", lambda _: {"text": "", "position": []})

CASES = [
    Case("scene", "scene_query", lambda p: {"name": p.object()}, "by name"),
    Case("scene", "scene_query", lambda p: {"tag": p.words[0], "limit": 5}, "by tag"),
    Case("scene", "scene_query", lambda p: {"component": "collider", "limit": 20}, "by component"),
    Case("scene", "scene_query", lambda p: {"limit": 20}, "a page"),
    Case("scene", "scene_query", lambda p: {"near": {"position": p.point(), "radius": 5}}, "near"),
    Case("scene", "scene_object_inspect", lambda p: {"target": p.object()}),
    Case("scene", "scene_raycast", lambda p: {"origin": p.point(), "direction": [1, 0, 0], "maxDistance": 20}),
    Case("scene", "scene_overlap", lambda p: {"position": p.point(), "radius": 3}),
    Case("scene", "scene_object_edit", _move, "update"),
    Case("scene", "scene_object_edit", _create, "create"),
    Case("scene", "scene_object_edit", lambda p: {"edits": [_move(p) for _ in range(50)]}, "50 updates"),
    Case("levels", "scene_list", grows=True),
    Case("levels", "scene_game_revision", grows=True),
    Case("levels", "scene_query", lambda p: {"level": "level_0", "limit": 5}, "in another level"),
    Case("levels", "scene_prefab_save", lambda p: {"target": p.object(), "name": p.fresh()}),
    Case("levels", "scene_object_edit", lambda p: {"action": "create", "prefab": "prop"}, "from a prefab"),
    Case("screenshots", "scene_screenshot", lambda p: {"target": p.object(), "width": 320, "height": 180}),
    Case("play", "play_start", lambda _: {"paused": True}, grows=True, in_play=True),
    Case("play", "play_step", lambda _: _PLAY, in_play=True),
    Case("play", "scene_object_inspect", lambda p: _PLAY | {"target": p.object()}, in_play=True),
    Case("mods", "mod_list", lambda _: _PLAY, in_play=True),
    Case("mods", "mod_load", lambda _: _PLAY | {"path": "pie/mods/mod_0.js"}, in_play=True),
    Case("trees", "behavior_tree_status", lambda _: {"treeId": "tree_0"}),
    Case("trees", "behavior_tree_create", lambda p: {"treeId": p.fresh(), "root": TREE}),
    Case("trees", "behavior_tree_simulate", lambda _: {"root": TREE, "seconds": 10}),
    Case("scripts", "script_run", lambda _: {"script": "export function run() { return 1; }"}, nests=False),
    Case("playtests", "playtest_list", grows=True),
    Case("playtests", "playtest_run", lambda _: {"path": "pie/playtests/test_0.js"}, grows=True, nests=False),
    Case("files", "read_file", lambda p: {"path": p.file()}),
    Case("files", "write_file", _new_file),
    Case("files", "edit_file", _edit_of_a_file),
    Case("files", "list_dir", lambda p: {"path": p.file().rpartition("/")[0]}),
    Case("files", "project_inspect", grows=True),
    Case("search", "grep_text", lambda p: {"pattern": f"{p.word()} {p.word()}"}, "rare", grows=True),
    Case("search", "grep_text", lambda p: {"pattern": p.word(), "limit": 20}, "common", grows=True),
    Case("search", "find_files", lambda p: {"pattern": f"**/{p.file().rpartition('/')[2]}"}, grows=True),
    Case("search", "tool_search", lambda _: {"query": "move an object"}),
    Case("bash", "bash", lambda _: {"command": "true"}),
    Case("skills", "skills_list", grows=True),
    Case("skills", "read_file", _shipped_skill, "a shipped skill"),
    Case("skills", "chat_get_system_prompt", _in_session, grows=True),
    Case("sessions", "session_new", lambda _: {"makeCurrent": False}),
    Case("sessions", "session_list", lambda _: {"limit": 2}),
    Case("sessions", "session_stats", _in_session, grows=True),
    Case("sessions", "chat_get_state", _in_session),
    Case("sessions", "timeline_read", _in_session, grows=True),
    Case("sessions", "session_export", lambda p: _in_session(p) | {"path": "export.html"}, grows=True),
    Case("chat", "chat_send", _new_turn, "a first turn", nests=False),
    Case("chat", "chat_send", _later_turn, "a later turn", grows=True, nests=False),
    Case("chat", "command_list"),
    Case("chat", "todo_list", _in_session),
    Case("chat", "model_list"),
    Case("undo", "call_undo", _undo_of("scene_object_edit", _create), "an object", nests=False),
    Case("undo", "call_undo", _undo_of("write_file", _new_file), "a file", nests=False),
    Case("own tools", "own_0", lambda _: {"x": 1}),
    Case("extensions", "extension_0"),
    Case("MCP servers", "outside_echo", EMPTY.arguments),
    Case("host", "audit_read", lambda _: {"limit": 20}),
    Case("host", "audit_read", lambda _: {"failed": True}, "failures", grows=True),
    Case("host", "audit_read", lambda _: {"text": "nowhere"}, "a word", grows=True),
    Case("host", "health", lambda _: {"checkSeconds": 0}, "ready"),
    Case("host", "health", lambda _: {"checkSeconds": 60}, "checked", grows=True),
    Case("host", "manifest"),
    Case("host", "manifest", lambda _: {"name": "bash"}, "one name"),
    Case("host", "worker_list"),
]
