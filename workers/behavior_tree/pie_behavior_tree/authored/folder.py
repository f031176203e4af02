"""The files in pie/trees: which id each has, and what has become of them since they were last read."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pie_contracts import ErrorCode, PieError
from pie_contracts.workers.trees import TREES_FOLDER
from pie_host_game.trees.definition import MAX_FILE_BYTES, Definition
from pie_host_project.files.path_guard import resolve_inside
from pie_host_storage.user_files import decode_text, read_user_file
from pie_host_storage.watching import version_of

_MAX_NAME_BYTES = 255
_UNSAFE = re.compile(
    r'[\x00-\x1f<>:"/\\|?*]|%(?=[0-9a-f]{2})|^\.|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)).', re.IGNORECASE
)
"""What some system does not allow in a file's name, and what would read as an escape."""


def file_name(tree_id: str) -> str:
    return _UNSAFE.sub(lambda unsafe: f"%{ord(unsafe[0]):02X}", tree_id) + ".json"


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def definition_in(data: bytes, shown: Path) -> Definition:
    return Definition.from_text(decode_text(data, shown), shown)


class TreeFile(NamedTuple):
    """A file that has been read and checked."""

    definition: Definition
    digest: str


class TreeFolder:
    """Reads the files that have changed, and remembers which do not load."""

    def __init__(self, project: Path) -> None:
        self.problems: dict[str, PieError] = {}
        """By tree id."""
        self._project = project
        self._folder = project / TREES_FOLDER
        self._versions: dict[str, tuple[int, ...]] = {}
        self._names: dict[str, str] = {}
        """For the files that a person named otherwise than we would have."""

    def writable(self, tree_id: str) -> Path:
        name = self._name(tree_id)
        if len(os.fsencode(name)) > _MAX_NAME_BYTES:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, "This treeId is too long for a file's name. Shorten it.")
        path = resolve_inside(self._project, TREES_FOLDER) / name
        if path.is_symlink():
            raise PieError(ErrorCode.FORBIDDEN, f"{self.shown(tree_id)} is a link. Edit the file that it leads to.")
        if (problem := self.problems.get(tree_id)) and problem.code == ErrorCode.UNSUPPORTED_VERSION:
            raise problem
        return path

    def shown(self, tree_id: str) -> str:
        return f"{TREES_FOLDER}/{self._name(tree_id)}"

    def ids(self) -> list[str]:
        """Those of the files that are there, and of those that were."""
        names = []
        with contextlib.suppress(OSError):
            names = [path.name for path in self._folder.iterdir()]
        found = {unquote(name[:-5]): name for name in sorted(names) if name.endswith(".json") and name[0] != "."}
        self._names = {tree_id: name for tree_id, name in found.items() if name != file_name(tree_id)}
        return sorted(found.keys() | self._versions.keys())

    def reread(self, tree_id: str) -> None:
        """Have `changes` give this file, even if it is as it was."""
        self._versions[tree_id] = ()

    def changes(self, ids: Iterable[str]) -> Iterator[tuple[str, bool]]:
        """Those whose files have changed, each with whether it is still there."""
        for tree_id in ids:
            if (version := version_of(self._folder / self._name(tree_id)) or None) != self._versions.get(tree_id):
                self.problems.pop(tree_id, None)
                if version:
                    self._versions[tree_id] = version
                else:
                    del self._versions[tree_id]
                yield tree_id, bool(version)

    def read(self, tree_id: str) -> TreeFile:
        path, shown = self._folder / self._name(tree_id), self.shown(tree_id)
        try:
            data = read_user_file(path, MAX_FILE_BYTES) or b""
        except PieError as error:
            raise PieError(error.code, error.message.replace(str(path), shown)) from None
        return TreeFile(definition_in(data, Path(shown)), digest_of(data))

    def _name(self, tree_id: str) -> str:
        return self._names.get(tree_id) or file_name(tree_id)
