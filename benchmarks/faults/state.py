"""Reading every mark that a host holds: by asking it, and from its files."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

import trio

from faults.checker import View
from faults.history import PATIENCE_SECONDS
from faults.host import Host
from faults.players import TREE
from faults.writes import BOARDS, BRANCH, LAST_LINE, LEVELS, MADE, NOTES, level_file

_OWN_TREES = {"pulse", TREE, *BOARDS}
_ALL_LEVELS = [*LEVELS, BRANCH]


async def ask(host: Host, name: str) -> View:
    """It first waits for the turns whose clients have left."""
    call, sessions = host.client.call, []
    for path in sorted(host.state.glob("sessions/*.jsonl")):
        session = {"sessionId": path.stem.partition("_")[2]}
        with trio.fail_after(PATIENCE_SECONDS):
            while (await call("chat_get_state", session))["isBusy"]:  # noqa: ASYNC110
                await trio.sleep(0.05)
        sessions.append((await call("chat_get_messages", session))["messages"])
    marks, objects = _in_files(host), []
    for level in _ALL_LEVELS:
        cursor = None
        while True:
            page = await call("scene_query", {"level": level, "limit": 500, "cursor": cursor})
            objects += [(each["name"], level) for each in page["results"]]
            if not (cursor := page.get("cursor")):
                break
    for tree in (await call("behavior_tree_status"))["trees"]:
        if tree["treeId"] not in _OWN_TREES:
            marks += [f"tree:{tree['treeId']}", *[f"active:{tree['treeId']}"] * tree["isActive"]]
    for board in BOARDS:
        marks += [f"key:{key}" for key in (await call("behavior_tree_get_blackboard", {"treeId": board}))["values"]]
    return _view(name, marks, objects, sessions)


def read(host: Host, name: str) -> View:
    """With none of the host's own readers, so a line that is not JSON is an error."""
    files = {level: json.loads((host.project / level_file(level)).read_bytes()) for level in _ALL_LEVELS}
    objects = [(each["name"], level) for level, file in files.items() for each in file["objects"] if each]
    marks = _in_files(host)
    marks += [f"tree:{path.stem}" for path in host.project.glob("pie/trees/*.json") if path.stem not in _OWN_TREES]
    sessions = [
        [entry["message"] for entry in map(json.loads, path.read_bytes().splitlines()) if entry["type"] == "message"]
        for path in host.state.glob("sessions/*.jsonl")
    ]
    return _view(name, marks, objects, sessions).model_copy(update={"blind_to": ["active", "key"]})


def _in_files(host: Host) -> list[str]:
    lines = (line for path in host.project.glob(f"{NOTES}/*.txt") for line in path.read_text().splitlines())
    made = [f"file:{path.read_text()}" for path in host.project.glob(f"{MADE}/*.txt")]
    return made + [f"line:{line}" for line in lines if line != LAST_LINE]


def _view(name: str, marks: list[str], objects: list[tuple[str, str]], sessions: Iterable[list[Any]]) -> View:
    view = View(name=name, marks={}, levels={f"object:{each}": level for each, level in objects})
    marks += [f"object:{each}" for each, _ in objects]
    for message in (message for session in sessions for message in session):
        if message["role"] == "user":
            marks.append(f"message:{json.loads(message['content'][0]['text'])['id']}")
        elif message["role"] == "toolResult":
            view.tool_results.append((message["toolCallId"], message["details"].get("errorCode")))
        elif message["role"] == "assistant" and message["stopReason"] == "stop":
            marks.append(f"reply:{message['content'][0]['text'].removeprefix('Done ')}")
        elif message["role"] == "assistant" and message["stopReason"] == "toolUse":
            view.tool_calls += [block["id"] for block in message["content"] if block["type"] == "toolCall"]
    view.marks = Counter(marks)
    return view
