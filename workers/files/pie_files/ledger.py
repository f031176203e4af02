"""Landing a write exactly once, and keeping what it replaced.

A record made before the rename could claim a write that never landed, and one made after could miss one that did. So
the intent is noted first and the record made last. After a crash between the two, the file says which it was.
"""

import contextlib
import hashlib
from pathlib import Path

import trio

from pie_contracts import Model
from pie_contracts.files import FileWritten
from pie_sdk import Call, Journal
from pie_sdk.home import private_folder
from pie_sdk.storage import write_atomically, writing

_INTENTS = "intents"
_KEPT_INTENTS = 4
_TIDY_EVERY = 100
_KEPT_VERSION_BYTES = 256 * 1024 * 1024


class _Intent(Model):
    call_id: str
    fingerprint: str
    path: str
    before: str | None = None
    after: str
    result: FileWritten


class Ledger:
    def __init__(self, journal: Journal, versions: Path) -> None:
        self._journal = journal
        self._versions = versions
        intents = map(_Intent.model_validate, journal.get_mark(_INTENTS) or ())
        self._landed = [intent for intent in intents if _holds(Path(intent.path), intent.after)]

    def recover(self, call: Call) -> FileWritten | None:
        """The result of this very call, if an earlier process wrote the file and died before recording that."""
        for intent in self._landed:
            if (intent.call_id, intent.fingerprint) == (call.id, call.fingerprint):
                self._landed.remove(intent)
                return self._record(call, intent)
        return None

    async def land(self, call: Call, path: Path, before: bytes | None, after: bytes, result: FileWritten) -> None:
        """One at a time. Once the write has begun, a cancel waits for it."""
        intent = _Intent(
            call_id=call.id,
            fingerprint=call.fingerprint,
            path=str(path),
            before=None if before is None else _digest(before),
            after=_digest(after),
            result=result.model_copy(update={"diff": ""}),  # Marks are rewritten whole, so they are kept small.
        )

        def write() -> None:
            if before is not None and not (version := self._versions / str(intent.before)).exists():
                with writing(self._versions):
                    private_folder(self._versions)
                write_atomically(version, before, private=True)
            write_atomically(path, after)

        self._journal.set_mark(_INTENTS, [noted.wire() for noted in (*self._landed[-_KEPT_INTENTS:], intent)])
        await trio.to_thread.run_sync(write)
        self._record(call, intent.model_copy(update={"result": result}))
        if self._journal.last_number % _TIDY_EVERY == 0:
            self._tidy()

    def _record(self, call: Call, intent: _Intent) -> FileWritten:
        effect, inverse = ({"path": intent.path, "sha256": digest} for digest in (intent.after, intent.before))
        self._journal.commit(call, effect=effect, inverse=inverse, result=intent.result.wire())
        return intent.result

    def _tidy(self) -> None:
        """Keep the replaced versions that the newest records name, as many as fit."""
        self._journal.trim(self._journal.last_number)
        with contextlib.suppress(OSError):
            unwanted = {path.name: path for path in self._versions.iterdir()}
            room = _KEPT_VERSION_BYTES
            for record in reversed(list(self._journal.records())):
                if (path := unwanted.get(record.inverse["sha256"])) and (room := room - path.stat().st_size) >= 0:
                    del unwanted[path.name]
            for path in unwanted.values():
                path.unlink()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _holds(path: Path, digest: str) -> bool:
    try:
        return path.is_file() and _digest(path.read_bytes()) == digest
    except OSError:
        return False
