"""The secrets that the host knows by value, for the audit log, exports and a model's errors and logs to leave out."""

import contextlib
import itertools
import json
import os
import re
import time
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

from pydantic import Field

from pie_contracts import PieError
from pie_host_project.secrets.files import is_named_secret, secret_in, text_of, values_in
from pie_host_project.secrets.keys import host_keys
from pie_host_project.secrets.redaction import REDACTED, assigned_keys, is_random, is_secret_name
from pie_host_storage.state_file import StateFile, read_replaceable_state, write_state
from pie_host_storage.watching import Versions, version_of

_MAX_VALUES = 4000
_MAX_FILES = 64
_MAX_WORDS = 200
_FRESH_SECONDS = 2
_WORD = re.compile(r"""[^\s"'`;|&<>()=,]+""")


class _SecretPaths(StateFile):
    """`secret-files.json`."""

    paths: list[str] = Field(default_factory=list, description="Secret files that calls have named, oldest first.")


class KnownSecrets:
    """The host's token and keys, and what is in the secret files at the project's top or named in a call.

    Only those files' paths are stored.
    """

    def __init__(self, state: Path, token: str, project: Callable[[], Path]) -> None:
        self.words: list[str] = []
        """The secrets with no space in them. Redacting any other could hide a command from the log."""
        self._token = token
        self._project = project
        self._path = state / "secret-files.json"
        self._file = read_replaceable_state(self._path, _SecretPaths)
        self._values: dict[str, None] = {}
        self._read: Versions = {}
        self._fresh_until = 0.0

    def values(self) -> list[str]:
        self.refresh(now=True)
        return [self._token, *self._values]

    def without(self, value: Any) -> Any:
        """JSON data with these secrets taken out of its text."""
        if isinstance(value, dict):
            return {key: self.without(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.without(each) for each in value]
        if isinstance(value, str):
            found = [each for each in (self._token, *self._values) if each in value]
            for secret in sorted(found, key=len, reverse=True):  # One may be a part of another.
                value = value.replace(secret, REDACTED)
        return value

    def add(self, values: Iterable[str]) -> None:
        if new := [value for value in values if value not in self._values]:
            self._values = dict.fromkeys([*self._values, *spellings(new)][-_MAX_VALUES:])
            self.words = [value for value in self._values if " " not in value]

    def refresh(self, *, now: bool = False) -> None:
        if not now and time.monotonic() < self._fresh_until:
            return
        self._fresh_until, project = time.monotonic() + _FRESH_SECONDS, self._project()
        named = (value for name, value in os.environ.items() if is_secret_name(name, frozenset()) and value.isascii())
        self.add([*host_keys(project), *(value for value in named if is_random(value) and not Path(value).anchor)])
        at_top: list[Path] = []
        with contextlib.suppress(OSError):
            at_top = [project / name for name in os.listdir(project) if is_named_secret(Path(name))]  # noqa: PTH208
        for path in *at_top, *map(self._locate, self._file.paths):
            self._learn(path)

    def _learn(self, path: Path) -> None:
        if (version := version_of(path)) != self._read.get(path):
            self._read[path] = version
            if secret := secret_in(path):  # Of an ordinary file, only the keys that their shape would not give away.
                self.add([key for _, key in assigned_keys(text_of(path))] if secret.lines else values_in(text_of(path)))

    def opens_a_secret(self, arguments: object, *, thorough: bool) -> bool:
        """Whether a call's `path` is a secret file. That, and any that its `command` names, are known from now on.

        Unless it is `thorough`, files are judged by name alone, which takes no look at the disk.
        """
        if not isinstance(arguments, dict):
            return False
        if isinstance(command := arguments.get("command"), str):
            for word in _WORD.findall(command)[:_MAX_WORDS]:
                self._note(word, thorough)
        if not (isinstance(path := arguments.get("path"), str) and self._note(path, thorough)):
            return False
        for name, text in arguments.items():  # What is about to be written there.
            if isinstance(text, str) and name not in ("path", "root"):
                self.add(values_in(text))
        return True

    def _locate(self, given: str) -> Path:
        return self._project() / os.path.expanduser(given)  # noqa: PTH111 - never raises for `~x`

    def _note(self, given: str, thorough: bool) -> bool:
        whole = _is_named_secret(given[-200:])
        if not (whole or thorough or given in self._file.paths):
            return False
        with contextlib.suppress(ValueError, PieError):  # No path at all; a full disk.
            if secret := secret_in(path := self._locate(given)):
                whole = secret.lines is None
                self._learn(path)
                if whole and given not in self._file.paths:
                    self._file.paths = [*self._file.paths, given][-_MAX_FILES:]
                    write_state(self._path, self._file)
        return whole


@lru_cache(maxsize=4096)
def _is_named_secret(given: str) -> bool:
    """Remembered, since most calls that have a `path` are about a scene's objects, and repeat it."""
    return is_named_secret(Path(given))


def spellings(values: Iterable[str]) -> list[str]:
    """Each as it is, and as it would be written in an address or in JSON."""
    forms = ((each, quote(each), quote(each, ""), quote_plus(each), json.dumps(each)[1:-1]) for each in values)
    return list(dict.fromkeys(itertools.chain.from_iterable(forms)))
