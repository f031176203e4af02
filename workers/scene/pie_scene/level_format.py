"""A level's text: valid JSON in which making, changing or removing an object touches one line."""

import gc
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import ValidationError

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.codec import parse_json
from pie_contracts.errors import explain
from pie_host_storage.atomic import check_version
from pie_host_storage.user_files import MIB, decode_text, has_more_values, read_user_file
from pie_scene.scene import HierarchyError, Scene, SceneObject

FORMAT = "pie-scene"
VERSION = 1
MAX_BYTES = 256 * MIB
MAX_VALUES = 25_000_000

_ADVICE = "Split it into smaller levels or prefabs."
_HEAD = f'{{"format":"{FORMAT}","version":{VERSION},"objects":[\n'.encode()
# JSON allows no comma after a list's last item. With null in that place, every object's line can end in one.
_TAIL = b"null]}\n"
_PAGE_PREFIX = 2


class LevelText:
    """The text in pages, by how the ids begin, so that saving a large level goes through only what has changed."""

    def __init__(self) -> None:
        self._pages: dict[str, bytes] = {}

    @classmethod
    def read(cls, data: bytes, scene: Scene) -> "LevelText | None":
        """`scene` is as `data` was just decoded. None if that is laid out in some other way."""
        lines = data.removeprefix(_HEAD).removesuffix(_TAIL).splitlines(keepends=True)
        if not data.startswith(_HEAD) or len(lines) != len(scene.objects):
            return None
        pages = defaultdict(list)
        for key, line in sorted(zip(scene.objects, lines, strict=True)):
            if not (line.startswith(b'{"id":"%b"' % key.encode()) and line.endswith(b"},\n")):
                return None
            pages[key[:_PAGE_PREFIX]].append(line)
        text = cls()
        text._pages = {prefix: b"".join(page) for prefix, page in pages.items()}
        return text

    def update(self, objects: Mapping[str, SceneObject | None]) -> bytes:
        """Replace these lines, or remove them, and return the whole text."""
        by_page = defaultdict(list)
        for key in objects:
            by_page[key[:_PAGE_PREFIX]].append(key)
        for prefix, keys in by_page.items():
            lines = {line.split(b'"', 4)[3]: line for line in self._pages.get(prefix, b"").splitlines(keepends=True)}
            for key in keys:
                lines[key.encode()] = f"{line_of(item)},\n".encode() if (item := objects[key]) else b""
            self._pages[prefix] = b"".join(lines[key] for key in sorted(lines))
        return b"".join([_HEAD, *(self._pages[prefix] for prefix in sorted(self._pages)), _TAIL])


def line_of(item: SceneObject) -> str:
    return item.model_dump_json(exclude_defaults=True)


def encode_level(objects: Iterable[SceneObject]) -> bytes:
    return LevelText().update({item.id: item for item in objects})


def read_level(path: Path) -> bytes | None:
    return read_user_file(path, MAX_BYTES, _ADVICE)


def as_plain(data: bytes, path: Path) -> bytes:
    """A file's text as `LevelText` keeps it: in UTF-8, with no BOM and no CR."""
    if data.isascii() and b"\r" not in data and b"\0" not in data:
        return data
    return decode_text(data, path).replace("\r\n", "\n").replace("\r", "\n").encode()


def check_size(data: bytes, path: Path) -> None:
    """Also before a write, so that nothing is saved which could not be loaded."""
    if len(data) > MAX_BYTES or has_more_values(data, MAX_VALUES):
        limit = f"a level or a prefab may have {MAX_BYTES // MIB} MiB, and {MAX_VALUES:,} JSON values"
        raise PieError(ErrorCode.TOO_LARGE, f"{path}: {limit}. {_ADVICE}")


def decode_level(data: bytes, path: Path) -> Scene:
    """Any layout of the JSON is read. An error gives the file, the line and the cause."""
    check_size(data, path)
    # Nothing made here is garbage, and looking for some would take half the time of loading a large level.
    gc.disable()
    try:
        return _decode(decode_text(data, path), path)
    finally:
        gc.enable()


def _decode(text: str, path: Path) -> Scene:
    entries = _entries(text, path)
    objects: dict[int, SceneObject] = {}
    for position, entry in enumerate(entries):
        entries[position] = None  # Its memory serves for the next object.
        try:
            if entry is not None:
                objects[position] = SceneObject.model_validate(entry)
        except ValidationError as error:
            raise _broken(path, _line_of_entry(text, position), explain(error).removesuffix(".")) from None
    try:
        return Scene(objects.values())
    except HierarchyError as error:
        position = next(position for position, item in objects.items() if item is error.culprit)
        raise _broken(path, _line_of_entry(text, position), str(error)) from None


def _entries(text: str, path: Path) -> list[object]:
    try:
        level = parse_json(text)
    except ValueError as error:
        if marker := re.search(r"^(<{7}|={7}|>{7})", text, re.MULTILINE):
            raise _broken(path, _line_at(text, marker.start()), "there is an unresolved merge conflict") from None
        line = re.search(r"at line (\d+)", str(error))
        raise _broken(path, int(line[1]) if line else 1, f"this is not valid JSON: {error}") from None
    if not isinstance(level, dict) or level.get("format") != FORMAT:
        raise _broken(path, 1, f'this is not a level, which has "format": "{FORMAT}"')
    check_version(path, level.get("version"), VERSION)
    if unknown := sorted(level.keys() - {"format", "version", "objects"}):
        raise _broken(
            path, _line_at(text, max(0, text.find(f'"{unknown[0]}"'))), f'"{unknown[0]}" is not a known field'
        )
    if not isinstance(entries := level.get("objects"), list):
        raise _broken(path, 1, '"objects" must be a list')
    return entries


def _line_of_entry(text: str, position: int) -> int:
    gap, decoder = re.compile(r"[\s,]*"), json.JSONDecoder()
    opening = re.search(r'"objects"\s*:\s*\[\s*', text)
    if not opening:
        return 1
    offset = opening.end()
    for _ in range(position):
        after = gap.match(text, decoder.raw_decode(text, offset)[1])
        assert after
        offset = after.end()
    return _line_at(text, offset)


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _broken(path: Path, line: int, cause: str) -> PieError:
    return PieError(
        ErrorCode.INVALID_FILE,
        f"{path}, line {line}: {cause}. Mend the file; it is left as it is until then.",
        {"path": str(path), "line": line},
    )
