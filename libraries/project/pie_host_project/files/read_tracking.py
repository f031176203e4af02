"""What each model has seen of each file, so that it never writes over what it has not.

A view is a small file in the project's state, so all workers share it and it outlasts them. It names the contents by
their digest, since a save can keep a file's size and time. A model and the code that works for it have separate views:
what a script reads, the model has not seen. A person's own calls have none, and are never refused.
"""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from pie_contracts import ErrorCode, Model, PieError
from pie_contracts.bus.copies import is_playtest
from pie_contracts.bus.wire import PLAY
from pie_host_storage.paths import real
from pie_host_storage.served_call import ServedCall

END = 1 << 62
"""The line after any file's last."""
_MAX_VIEWS = 20_000
_TRIM_EVERY = 1000


class _View(Model):
    """What one reader has seen of one file."""

    version: Literal[1] = 1
    digest: str | None
    pending: str | None = None
    """Of a write that was under way. If the worker died, the file may hold either."""
    lines: list[tuple[int, int]] = []
    """The ranges that were seen, each without its end."""
    reply: str | None = None
    """The model's reply that last read something new. The rest of that reply was written without seeing it."""

    def shows(self, digest: str | None) -> bool:
        return digest is not None and digest in (self.digest, self.pending)

    @property
    def first_unseen(self) -> int:
        line = 1
        for start, end in sorted(self.lines):
            line = max(line, end) if start <= line else line
        return line


def digest_of(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def is_for_a_model(call: ServedCall) -> bool:
    """A game's own code is not, even if a model started it: it saves as it likes."""
    is_game = is_playtest(call.stamp.world) or (call.stamp.world == PLAY and not call._written_by)
    return call.stamp.origin == "model" and bool(call.stamp.session or call.stamp.client) and not is_game


def _reply_of(call: ServedCall) -> str | None:
    """The id of a call in a turn is that of the model's reply, a dot, and its place there."""
    return call.id.rpartition(".")[0] if call.id.startswith(f"{call.stamp.session}.") else None


class SeenFiles:
    """Tracks what each model has read, and refuses its writes over anything else.

    Paths are real, and a digest of None stands for no file.
    """

    def __init__(self, project: Path, state: Path) -> None:
        self._project = real(project)
        self._folder = state / "seen"
        self._saves = 0

    def note_read(self, call: ServedCall, path: Path, digest: str | None, lines: tuple[int, int] = (1, END)) -> None:
        if not is_for_a_model(call):
            return
        own = self._names(call, path)[0]
        earlier = view if (view := self._load(own)) and view.shows(digest) else _View(digest=None)
        reply = _reply_of(call) if earlier.first_unseen < END else earlier.reply
        seen = _View(digest=digest, lines=sorted({*earlier.lines, lines}), reply=reply) if digest else None
        if seen and seen == view:
            with contextlib.suppress(OSError):
                os.utime(own)  # Those that were used longest ago are the first to go.
        else:
            self._save(own, seen)

    def knows(self, call: ServedCall, path: Path) -> bool:
        return is_for_a_model(call) and any(map(self._load, self._names(call, path)))

    def check_write(self, call: ServedCall, path: Path, digest: str | None, name: str, *, whole: bool) -> None:
        """Raises `FILE_CHANGED` unless the call may change the file, or replace the `whole` of it."""
        if not is_for_a_model(call):
            return
        views = [view for each in self._names(call, path) if (view := self._load(each))]
        current = [view for view in views if view.shows(digest)]
        if digest is None:
            if views and call._written_by:
                for each in self._names(call, path):  # The refusal tells it all that a read would.
                    self._save(each, None)
                cause = "was deleted or renamed since you read it"
                raise _refusal(name, cause, "Look for where it went. To make it again all the same, repeat the call.")
        elif views and not current:
            raise _refusal(name, "has changed since you read it", "Read it again, and keep what is new in it.")
        elif whole and call._written_by:  # A tool or an extension that makes a file has no need to read it.
            if not current:
                raise _refusal(name, "exists, and you have not read it", "Read it first, or give another path.")
            if (line := max(view.first_unseen for view in current)) < END:
                was_cut = any((line, line) in view.lines for view in current)
                advice = "That line is too long to read, so" if was_cut else f"Read the rest with offset={line},"
                advice += " change a part with edit_file, or delete the file first."
                raise _refusal(name, f"would lose what you have not read, from line {line}", advice)
            if (reply := _reply_of(call)) and all(view.reply == reply for view in current):
                advice = "Look at what read_file gave, keep what is new in it, and write it again."
                raise _refusal(name, "was read in this same reply, so you had not seen it yet", advice)

    @contextlib.contextmanager
    def writing(
        self, call: ServedCall, path: Path, before: str | None, after: str | None, *, whole: bool
    ) -> Iterator[None]:
        """The writer has seen what it writes in this block."""
        if not (is_for_a_model(call) and (call._written_by or self.knows(call, path))):
            yield
            return
        names = self._names(call, path)
        known = [view for view in map(self._load, names) if view and view.shows(before)]
        lines = sorted({span for view in known for span in view.lines})
        reply = known[0].reply if known and not whole else None
        if known:
            self._save(names[0], _View(digest=before, pending=after, lines=lines, reply=reply))
        yield
        self._save(names[0], _View(digest=after, lines=[(1, END)] if whole else lines, reply=reply) if after else None)

    def check_output(self, call: ServedCall, path: Path, before: bytes | None, after: bytes | None, name: str) -> None:
        """For an export or a picture. A model's may replace or delete an earlier one, or a file that it has read."""
        if is_for_a_model(call) and before and before != after:
            digest = digest_of(before)
            names = [self._name(path, "output", digest), *self._names(call, path)]
            if not any((view := self._load(each)) and view.shows(digest) for each in names):
                doing = "To delete it" if after is None else "Give another path. To replace it"
                advice = f"{doing} all the same, call read_file on it first."
                raise _refusal(name, "exists, and someone else made or changed it", advice)
        if after is not None:
            digest = digest_of(after)
            self._save(self._name(path, "output", digest), _View(digest=digest))

    def _names(self, call: ServedCall, path: Path) -> list[Path]:
        """Of the views that the call goes by, with its own first."""
        reader = (call.stamp.principal, call.stamp.session or call.stamp.client)
        model = self._name(path, *reader)
        return [model] if call._written_by == "model" else [self._name(path, *reader, "code"), model]

    def _name(self, path: Path, *reader: str | None) -> Path:
        """It stays the same when the project is moved."""
        path = path.relative_to(self._project) if path.is_relative_to(self._project) else path
        return self._folder / hashlib.sha256(ascii((os.path.normcase(path), reader)).encode()).hexdigest()[:32]

    def _load(self, name: Path) -> _View | None:
        try:
            return _View.model_validate_json(name.read_bytes())
        except (OSError, ValidationError):
            return None

    def _save(self, name: Path, view: _View | None) -> None:
        """It is not synced, and a failure is passed over: the model is then asked to read the file again."""
        with contextlib.suppress(OSError):
            if not view:
                name.unlink()
                return
            if self._saves % _TRIM_EVERY == 0:
                self._trim()
            self._saves += 1
            (draft := name.with_suffix(f".{os.getpid()}")).write_bytes(view.model_dump_json().encode())
            draft.replace(name)

    def _trim(self) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        if len(views := list(os.scandir(self._folder))) > _MAX_VIEWS:
            for old in sorted(views, key=lambda view: view.stat().st_mtime)[: -_MAX_VIEWS // 2]:
                Path(old).unlink(missing_ok=True)


def _refusal(name: str, cause: str, advice: str) -> PieError:
    return PieError(ErrorCode.FILE_CHANGED, f"Nothing was written: {name} {cause}. {advice}")
