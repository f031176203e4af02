"""What a user does while the host works: rename the project, switch level, save a file, lock it, check out a branch."""

import contextlib
import itertools
import json
import os
import random
import stat
import subprocess
from collections.abc import Callable
from pathlib import Path

import trio

from faults.history import Answer, CampaignHistory, Fault, Request, Violation
from faults.host import Host, until
from faults.interfaces import SdkInterface
from faults.workload import Workload
from faults.writes import BRANCH, LAST_LINE, LEVELS, NOTES, Author, level_file
from pie_contracts import PieError

_GIT = ["git", "-c", "user.name=Campaign", "-c", "user.email=campaign@example.invalid", "-c", "gc.auto=0"]


class UserActions:
    """Does what a user would, one thing at a time, beside the other faults."""

    def __init__(self, host: Host, history: CampaignHistory, workload: Workload, seed: int) -> None:
        self._host = host
        self._history = history
        self._workload = workload
        self._serials = itertools.count(1)
        self._levels = itertools.cycle(reversed(LEVELS))
        self._committer = Author(BRANCH, seed, host.project)

    async def act(self, kind: str, chance: random.Random) -> None:
        user_actions = {
            "rename": self._rename,
            "switch": self._switch,
            "save": self._save,
            "lock": self._lock,
            "checkout": self._check_out,
        }
        during = list(self._history.in_flight)
        await user_actions[kind](chance)
        self._history.struck(Fault(victim="user", kind=kind, during=during))

    async def _rename(self, _chance: random.Random) -> None:
        with contextlib.suppress(OSError):  # The disk may be full.
            self._host.rename(f"project-{next(self._serials)}")
        await self._host.serving("scene")

    async def _switch(self, _chance: random.Random) -> None:
        with contextlib.suppress(PieError):
            await self._host.client.call("scene_open", {"name": next(self._levels)})

    async def _save(self, chance: random.Random) -> None:
        """Add an object to a level's file, or a line to a note that a turn is about to write whole."""
        name = f"user-{next(self._serials)}"

        def with_object(text: str) -> str:
            level = json.loads(text)
            return json.dumps(
                level | {"objects": [*level["objects"], {"id": name, "name": name, "order": 0}]}, indent=1
            )

        rewritten = [request.rewrites for request, _ in self._history.in_flight.values() if request.rewrites]
        if rewritten and chance.random() < 0.6:
            mark, path = f"line:{name}", self._host.project / chance.choice(rewritten)
            saved = _save_as_an_editor(path, lambda text: text.replace(LAST_LINE, f"{name}\n{LAST_LINE}"))
        else:
            mark, path = f"object:{name}", self._host.project / level_file(chance.choice(LEVELS))
            saved = _save_as_an_editor(path, with_object)
        if saved:
            request = Request(id=name, name="a save from outside", arguments={"path": str(path)}, steps=[[mark]])
            self._history.answered(request, Answer())

    async def _lock(self, chance: random.Random) -> None:
        """Make the levels or the notes read-only for a while, as Perforce leaves files."""
        project = self._host.project
        levels = [project / level_file(name) for name in LEVELS]
        paths = levels if chance.random() < 0.5 else sorted(project.glob(f"{NOTES}/c*.txt"))
        for path in paths:
            path.chmod(0o444)
        await trio.sleep(0.1)  # A write that had passed its last check is not held against the host.
        before = {path: path.read_bytes() for path in paths if not path.stat().st_mode & stat.S_IWUSR}
        await trio.sleep(chance.uniform(0.2, 1.5))
        for path, data in before.items():
            if path.read_bytes() != data:
                self._history.violated(Violation(kind="misplaced", message=f"The read-only {path.name} was written."))
        for path in paths:
            path.chmod(0o644)

    async def _check_out(self, _chance: random.Random) -> None:
        """Write, commit, check out the commit before, undo, go back, and undo again. Only the last undo can apply.

        Git tracks only this habit's own level and notes, or it would refuse to go back.
        """
        author, interface, project = self._committer, SdkInterface(self._host.peer), self._host.project
        await self._git("init")
        await self._commit()
        write = await self._workload.insist(lambda: author.script(level=BRANCH))
        objects = [mark.removeprefix("object:") for step in write.steps for mark in step if mark.startswith("object:")]
        level = project / level_file(BRANCH)
        await until(lambda: all(f'"{name}"' in level.read_text() for name in objects), "a level to be saved")
        await self._commit()
        for place in "HEAD~1", "-":
            await self._git("checkout", place)
            undo = author.taking_back(write)
            assert undo
            undo.key = undo.id
            await self._workload.persist(interface, undo)

    async def _commit(self) -> None:
        await self._git("add", "--all", level_file(BRANCH), f"{NOTES}/{BRANCH}-*")
        await self._git("commit", "--allow-empty", "--message", "Work")

    async def _git(self, *arguments: str) -> None:
        env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        done = await trio.run_process(
            [*_GIT, *arguments],
            cwd=self._host.project,
            env=env,
            check=False,
            capture_stdout=True,
            stderr=subprocess.STDOUT,
        )
        if done.returncode:
            message = f"git {' '.join(arguments)} failed: {done.stdout.decode()}"
            self._history.violated(Violation(kind="misplaced", message=message))


def _save_as_an_editor(path: Path, change: Callable[[str], str]) -> bool:
    """Like a careful editor, it does not save over what has changed since it was read."""
    draft = path.with_name(f".{path.name}.swp")
    try:
        text = path.read_text()
        draft.write_text(change(text))
        return path.read_text() == text and bool(draft.replace(path))
    except OSError:
        return False
    finally:
        draft.unlink(missing_ok=True)
