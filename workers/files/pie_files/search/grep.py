"""Searching text in any encoding. By itself ripgrep knows only UTF-8, and UTF-16 with a BOM."""

import contextlib
import functools
import io
import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import trio

from pie_files.access.roots import Root
from pie_files.search.ripgrep import ripgrep
from pie_host_storage.atomic import writing
from pie_host_storage.charsets import Charset, charset_of

_NOT_UTF8 = ("--files-with-matches", "--invert-match", "--regexp=^.*$")  # A dot matches no invalid byte.


@dataclass(frozen=True)
class Grep:
    """One search of files' text. Files in other encodings are searched in UTF-8 copies."""

    pattern: str
    options: Sequence[str]
    only: Sequence[str]
    """The options that choose files."""
    target: str
    """`.`, or `./NAME` for one file."""

    async def run(self, folder: Path, root: Root, take: Callable[[bytes], bool]) -> None:
        """Hand each line of ripgrep's output to `take`, in UTF-8, until that returns False."""
        charset = functools.cache(lambda name: _foreign_charset(folder / os.fsdecode(name)))
        suspects = await self._suspects(folder, root)
        apart = await trio.to_thread.run_sync(lambda: {name: found for name in suspects if (found := charset(name))})
        wanted = True

        def take_in_utf8(record: bytes) -> bool:
            nonlocal wanted
            name, _, line = record.partition(b"\0")
            if not line.isascii() and (found := charset(name)):
                record = name + b"\0" + found.decode(line, "replace").encode()
            wanted = name in apart or take(record)
            return wanted

        arguments = [*self.options, *self.only, "--regexp", self.pattern, "--", self.target]
        if self.target == "." or not apart:
            await ripgrep(arguments, folder, root, b"\n", take_in_utf8)
        if apart and wanted:
            with tempfile.TemporaryDirectory(prefix="pie-grep-") as copies:
                await trio.to_thread.run_sync(_copy_as_utf8, folder, apart, Path(copies))
                await ripgrep(arguments, Path(copies), replace(root, builtin=True), b"\n", take)

    async def _suspects(self, folder: Path, root: Root) -> list[bytes]:
        """The files in which the pattern might be missed. ASCII is the same in every code page."""
        if self.target != ".":
            return [os.fsencode(self.target)]
        names: list[bytes] = []

        def take(name: bytes) -> bool:
            names.append(name)
            return True

        if not self.pattern.isascii():
            await ripgrep([*_NOT_UTF8, *self.only, "."], folder, root, b"\0", take)
        return names


def _foreign_charset(path: Path) -> Charset | None:
    """None unless it is text that ripgrep cannot read."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        if (found := charset_of(file)) and not found.encoding.startswith(("utf_8", "utf_16") if found.bom else "utf_8"):
            return found
    return None


def _copy_as_utf8(folder: Path, charsets: dict[bytes, Charset], copies: Path) -> None:
    for name, charset in charsets.items():
        with writing(copy := copies / os.fsdecode(name)), (folder / os.fsdecode(name)).open("rb") as file:
            copy.parent.mkdir(parents=True, exist_ok=True)
            file.seek(len(charset.bom))
            source = io.TextIOWrapper(file, charset.encoding, errors="replace", newline="")
            with source, copy.open("w", encoding="utf-8", newline="") as target:
                shutil.copyfileobj(source, target)
