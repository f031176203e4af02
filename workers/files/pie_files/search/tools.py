"""Listing a folder, and finding files by name or by what they say."""

import functools
import os
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path, PurePath

import trio

from pie_contracts import Category, ErrorCode, PieError
from pie_contracts.agent.messages import Text
from pie_contracts.wording import counted
from pie_contracts.workers.files import MAX_BYTES, FindFiles, GrepText, ListDir, Listing
from pie_files.access.overlay import Overlay
from pie_files.access.roots import ResolvedPath, Root, Roots
from pie_files.access.secret_reads import confirm_read, withheld_secret
from pie_files.files.checks import opening, regular_size
from pie_files.formats.text import valid_unicode, with_note
from pie_files.search.globs import Glob
from pie_files.search.grep import Grep
from pie_files.search.ripgrep import ripgrep
from pie_sdk import Call, tool

_Take = Callable[[bytes], bool]

_MAX_COLUMNS = 500
_GREP_LINE = re.compile(rb"([^\0]+)\0(\d+)([:-])(.*?)\r?", re.DOTALL)


class FileSearchTools:
    """The `list_dir`, `find_files` and `grep_text` tools."""

    roots: Roots
    overlay: Overlay

    @tool(read_only=True, category=Category.PROJECT_READ, rare_arguments=["root", "limit"])
    async def list_dir(self, args: ListDir, call: Call) -> Listing:
        """List one folder, hidden files included. Folders end with `/`."""
        place = self.roots.locate(args.path, args.root, call.stamp)
        layers = self.overlay.layers(place, call.stamp)
        _check_folder(layers[0])
        with opening(place):
            names = await trio.to_thread.run_sync(entries_of, *(each.path for each in layers), abandon_on_cancel=True)
        lines = _ResultLines(args.limit)
        for name in names:
            if not lines.add(name):
                break
        advice = f"There are {len(names):,}. Raise `limit`, or use find_files with a pattern."
        return lines.listing("entry", "entries", advice)

    @tool(read_only=True, category=Category.PROJECT_READ, timeout=60, rare_arguments=["root", "limit"])
    async def find_files(self, args: FindFiles, call: Call) -> Listing:
        """Find files by a glob, at any depth. What .gitignore names is left out."""
        place = self.roots.locate(args.path, args.root, call.stamp)
        _check_folder(self.overlay.top(place, call.stamp))
        glob, lines = Glob(args.pattern), _ResultLines(args.limit)

        def take(record: bytes) -> bool:
            name = self._name(record, place, glob)
            return name is None or lines.add(name)

        async def run(folder: Path, root: Root, take: _Take) -> None:
            await ripgrep(["--files", *_file_filter(glob), "."], folder, root, b"\0", take)

        await self._search(run, place, call, take)
        return lines.listing("file", "files", "Raise `limit`, or narrow `pattern` or `path`.")

    @tool(
        read_only=True,
        category=Category.PROJECT_READ,
        timeout=60,
        rare_arguments=["root", "limit", "literal", "context"],
    )
    async def grep_text(self, args: GrepText, call: Call) -> Listing:
        """Search the text of files, and list `path:line: text`. What .gitignore names is left out."""
        place = self.roots.locate(args.path, args.root, call.stamp)
        with opening(top := self.overlay.top(place, call.stamp)):
            if not (in_folder := top.path.is_dir()):
                regular_size(top)
        if not in_folder:
            await confirm_read(place, call)
        glob, lines = Glob(args.glob or "*"), _ResultLines(args.limit)
        secrets = functools.cache(lambda name: withheld_secret(call.stamp, place.path / os.fsdecode(name), place.root))

        def take(record: bytes) -> bool:
            if not (found := _GREP_LINE.fullmatch(record)):
                return in_folder or lines.add(f"{args.path}: it matches, but is not text")
            if not (name := self._name(found[1], place, glob) if in_folder else args.path):
                return True
            number, sign, text = (part.decode(errors="replace") for part in found.groups()[1:])
            secret = in_folder and secrets(found[1])
            if secret and (secret.lines is None or sign != ":" or int(number) in secret.lines):
                return True  # Not even a count: whether a pattern matches would give a secret away.
            return lines.add(f"{name}{sign}{number}{sign} {text}", counts=sign == ":")

        options = [
            *("--line-number", "--with-filename", "--no-heading", "--no-context-separator", "--crlf"),
            *(f"--max-columns={_MAX_COLUMNS}", "--max-columns-preview", f"--context={args.context}"),
            *(["--ignore-case"] if args.ignore_case else []),
            *(["--fixed-strings"] if args.literal else []),
        ]
        grep = Grep(
            args.pattern, options, _file_filter(glob) if args.glob else [], "." if in_folder else f"./{place.path.name}"
        )
        await self._search(grep.run, place, call, take)
        return lines.listing("match", "matches", "Raise `limit`, or narrow `pattern`, `path` or `glob`.")

    async def _search(
        self, run: Callable[[Path, Root, _Take], Awaitable[None]], place: ResolvedPath, call: Call, take: _Take
    ) -> None:
        """In a playtest, its own files come first, and hide the real ones of their names."""

        def take_unless_hidden(record: bytes) -> bool:
            found = replace(place, path=place.path / os.fsdecode(record.partition(b"\0")[0]))
            return self.overlay.hides(found, call.stamp) or take(record)

        for depth, layer in enumerate(self.overlay.layers(place, call.stamp)):
            folder = layer.path if layer.path.is_dir() else layer.path.parent
            root = place.root if layer is place else replace(place.root, builtin=True)  # No .gitignore applies there.
            await run(folder, root, take_unless_hidden if depth else take)

    def _name(self, found: bytes, folder: ResolvedPath, glob: Glob) -> str | None:
        """The path that read_file takes for a file that ripgrep found, or None if it is not to be shown."""
        relative = PurePath(os.fsdecode(found))
        if not glob.matches(relative.as_posix()) or self.roots.is_private(folder.path / relative, folder.root):
            return None
        return (folder.given / relative).as_posix()


class _ResultLines:
    """The lines of a result, up to a number of items and a size."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._lines: list[str] = []
        self._count = 0
        self._bytes = 0
        self._full = False

    def add(self, line: str, *, counts: bool = True) -> bool:
        """False if there was no room for it."""
        line = valid_unicode(line)
        self._bytes += len(line.encode()) + 1
        self._full = self._bytes > MAX_BYTES or self._count + counts > self._limit
        if not self._full:
            self._lines.append(line)
            self._count += counts
        return not self._full

    def listing(self, one: str, many: str, advice: str) -> Listing:
        summary = counted(self._count, one, many)
        note = f"Cut after {summary}. {advice}" if self._full else "" if self._lines else f"No {many}."
        return Listing(
            content=[Text(text=with_note("\n".join(self._lines), note))],
            summary=f"The first {summary}" if self._full else summary,
            truncated=self._full,
            count=self._count,
        )


def entries_of(*folders: Path) -> list[str]:
    names: dict[str, None] = {}
    for folder in folders:
        with os.scandir(folder) as entries:
            for entry in entries:
                names[valid_unicode(entry.name) + "/" * os.path.isdir(entry)] = None  # noqa: PTH112 - never raises
    return sorted(names, key=str.casefold)


def _check_folder(place: ResolvedPath) -> None:
    with opening(place):
        place.path.stat()
    if not place.path.is_dir():
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{place.given} is not a folder. Read it with read_file.")


def _file_filter(glob: Glob) -> list[str]:
    """Spare ripgrep the files that cannot match. Unlike a glob, a type yields to .gitignore."""
    names = glob.plain_names()
    return [*(f"--type-add=wanted:{name}" for name in names), "--type=wanted"] if names else []
