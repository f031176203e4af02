"""Making up writes whose every effect can be counted afterwards."""

import itertools
import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from faults.history import Request
from pie_contracts import JsonObject
from pie_contracts.bus.codec import to_json

NOTES, MADE = "notes", "made"
"""The project's folders for the files that are edited, and for those that are created."""
LAST_LINE = "END"
BOARDS = [f"board-{number}" for number in range(4)]
"""The trees whose blackboards are written."""
LEVELS = ["main", "two"]
"""Those that the user switches between."""
BRANCH = "branch"
"""The level, and the author of the notes, that are checked out."""
_NOTES_EACH = 32
_SCRIPT = "export async function run(ctx, args) { for (const each of args.calls) await ctx.call(each[0], each[1]); }"


def level_file(name: str) -> str:
    return f"pie/scenes/{name}.json"


class Step(NamedTuple):
    """One call of a write, and the marks that it leaves."""

    name: str
    arguments: JsonObject
    marks: list[str]
    worker: str


class Author:
    """One client's writes. It edits only its own notes, so that its undos seldom meet a later change."""

    def __init__(self, name: str, seed: int, project: Path) -> None:
        self.chance = random.Random(f"{seed} {name}")
        self._names = (f"{name}-{number}" for number in itertools.count())
        self._notes = [f"{NOTES}/{name}-{number}.txt" for number in range(_NOTES_EACH)]
        (project / NOTES).mkdir(exist_ok=True)
        for path in self._notes:
            (project / path).write_text(f"{LAST_LINE}\n")

    def _objects(self, count: int) -> Step:
        names = list(itertools.islice(self._names, count))
        edits = [{"action": "create", "name": name} for name in names]
        arguments: JsonObject = dict(edits[0]) if count == 1 else {"edits": edits}
        return Step("scene_object_edit", arguments, [f"object:{name}" for name in names], "scene")

    def _line(self) -> Step:
        name, path = next(self._names), self.chance.choice(self._notes)
        arguments = {"path": path, "oldText": LAST_LINE, "newText": f"{name}\n{LAST_LINE}"}
        return Step("edit_file", arguments, [f"line:{name}"], "files")

    def _file(self) -> Step:
        name = next(self._names)
        return Step("write_file", {"path": f"{MADE}/{name}.txt", "content": name}, [f"file:{name}"], "files")

    def _mixture(self) -> list[Step]:
        steps = [self._objects(1), self._line(), self.chance.choice([self._file, self._line])(), self._objects(2)]
        self.chance.shuffle(steps)
        return steps

    def request(self, name: str, arguments: JsonObject, *workers: str) -> Request:
        return Request(id=next(self._names), name=name, arguments=arguments, workers=list(workers))

    def _alone(self, step: Step) -> Request:
        return self.request(step.name, step.arguments, step.worker).model_copy(update={"steps": [step.marks]})

    def create(self) -> Request:
        return self._alone(self._objects(1))

    def batch(self) -> Request:
        return self._alone(self._objects(3))

    def edit(self) -> Request:
        return self._alone(self._line())

    def write(self) -> Request:
        return self._alone(self._file())

    def tree(self) -> Request:
        name = next(self._names)
        arguments = {"treeId": name, "start": True, "root": {"type": "wait_until_stopped"}}
        return self._alone(Step("behavior_tree_create", arguments, [f"tree:{name}", f"active:{name}"], "behavior_tree"))

    def key(self) -> Request:
        name = next(self._names)
        arguments = {"treeId": self.chance.choice(BOARDS), "entries": {name: True}}
        return self._alone(Step("behavior_tree_set_blackboard", arguments, [f"key:{name}"], "behavior_tree"))

    def script(self, level: str | None = None) -> Request:
        steps = [self._objects(1), self._line(), self._objects(2)] if level else self._mixture()
        calls = [[step.name, step.arguments] for step in steps]
        request = self.request("script_run", {"script": _SCRIPT, "args": {"calls": calls}}, "script", "v8")
        request.arguments |= {"level": level} if level else {}
        request.steps = [step.marks for step in steps]
        return request

    def turn(self, session_id: str) -> Request:
        """Its message tells the model what to call. Last it reads a note, and writes it back with one more line."""
        steps, request = self._mixture(), self.request("chat_send", {}, "llm")
        line, request.rewrites = next(self._names), self.chance.choice(self._notes)
        steps.append(Step("read_file", {"path": request.rewrites}, [], "files"))
        calls = [{"name": step.name, "arguments": step.arguments} for step in steps]
        text = to_json({"id": request.id, "calls": calls, "line": line})
        request.arguments = {"text": text, "sessionId": session_id, "clientTurnId": request.id, "wait": True}
        request.steps = [*(step.marks for step in steps), [f"line:{line}"]]
        return request

    def taking_back(self, target: Request) -> Request | None:
        """An undo, a rewind or a destruction of a write that has succeeded, if it is of a kind that has one."""
        assert target.success
        if target.name == "behavior_tree_set_blackboard":
            return None
        if target.name == "chat_send":
            arguments = {"clientTurnId": target.id, "sessionId": target.arguments["sessionId"]}
            request = self.request("turn_rewind", arguments, "scene", "files")
        elif target.name == "behavior_tree_create" and self.chance.random() < 0.5:
            request = self.request("behavior_tree_destroy", {"treeId": target.arguments["treeId"]}, "behavior_tree")
        else:
            workers = ["scene", "files"] if target.name == "script_run" else target.workers
            request = self.request("call_undo", {"callId": target.success.call_id}, *workers)
        request.takes_back = target.id
        return request


WEIGHTS: dict[Callable[[Author], Request], int] = {
    Author.create: 5,
    Author.batch: 2,
    Author.edit: 5,
    Author.write: 2,
    Author.script: 3,
    Author.tree: 1,
    Author.key: 2,
}
"""The writes that need no session, and how often each is made."""
