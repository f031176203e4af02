"""What a tree is made from, and its form as a file."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field

from pie_contracts import Arguments, ErrorCode, JsonObject, PieError
from pie_contracts.bus.codec import parse_json, to_json
from pie_contracts.errors import check_version, line_of_value
from pie_contracts.workers.trees import Name
from pie_contracts.world.scene import FileName
from pie_host_trees.spec import TreeSpec, read_entries, read_spec
from pie_host_trees.spec.faults import Faults, SpecModel

VERSION = 1
MAX_FILE_BYTES = 4 * 1024 * 1024

Entries = JsonObject | list[JsonObject]


class TreeDocument(Arguments):
    """The fields that behavior_tree_create and a file have in common."""

    name: str | None = Field(default=None, max_length=128)
    root: JsonObject = Field(description='The top node, such as {"type": "selector", "children": [...]}.')
    blackboard: Entries | None = Field(default=None, description='Its first values, such as {"hp": 3}.')
    shared_blackboard: Name | None = Field(default=None, description="A board that it also reads and writes.")
    shared_entries: Entries | None = Field(default=None, description="First values for keys which that board lacks.")
    play_only: bool = Field(default=False, description="Never run it in the saved level. For anything that moves.")
    start_with_game: bool | None = Field(default=None, description="Start it in each game. By default, `playOnly`.")
    levels: list[FileName] | None = Field(default=None, description="Games have it only in these. By default, in all.")


class _File(SpecModel, TreeDocument):
    model_config = ConfigDict(extra="ignore")  # `SpecModel` reports those, with the nearest word.

    format: Literal["pie-tree"] = "pie-tree"
    version: int = VERSION
    blackboard: Any = None
    shared_entries: Any = None


@dataclass(frozen=True)
class Definition:
    """A checked tree document: its spec, its first values and when it runs."""

    name: str | None
    root: JsonObject
    spec: TreeSpec
    values: JsonObject
    shared: str | None
    shared_values: JsonObject
    play_only: bool
    start_with_game: bool
    levels: list[str] | None = None

    @classmethod
    def of(cls, document: TreeDocument) -> Self:
        if document.shared_entries and not document.shared_blackboard:
            faults = Faults()
            faults.add("sharedEntries", 'They need "sharedBlackboard": the name of the board.')
            faults.raise_if_any("The tree")
        return cls(
            name=document.name or None,
            root=document.root,
            spec=_spec(to_json(document.root)),
            values=_first_values(document.blackboard, "blackboard"),
            shared=document.shared_blackboard,
            shared_values=_first_values(document.shared_entries, "sharedEntries"),
            play_only=document.play_only,
            start_with_game=document.play_only if document.start_with_game is None else document.start_with_game,
            levels=document.levels or None,
        )

    @classmethod
    def from_text(cls, text: str, shown: Path) -> Self:
        try:
            raw = parse_json(text)
        except ValueError as error:
            raise PieError(ErrorCode.INVALID_FILE, f"{shown.as_posix()} is not valid JSON: {error}.") from None
        if isinstance(raw, dict):
            check_version(shown, raw.get("version", VERSION), VERSION)
        try:
            faults = Faults()
            document = faults.read(_File, raw, "")
            faults.raise_if_any("The file")
            assert document
            return cls.of(document)
        except PieError as error:
            lines = [f"{shown.as_posix()}, {_located(text, **fault)}" for fault in error.details.get("faults", ())]
            raise PieError(ErrorCode.INVALID_FILE, "\n".join(lines) or f"{shown.as_posix()}: {error.message}") from None

    def document(self) -> JsonObject:
        said = {
            "name": self.name,
            "playOnly": self.play_only,
            "levels": self.levels,
            "sharedBlackboard": self.shared,
            "sharedEntries": self.shared_values,
            "blackboard": self.values,
        }
        given = {field: value for field, value in said.items() if value}
        return {"startWithGame": self.start_with_game} | given | {"root": self.root}

    def to_file(self) -> bytes:
        document = {"format": "pie-tree", "version": VERSION} | self.document()
        data = f"{to_json(document, indent=2)}\n".encode()
        if len(data) > MAX_FILE_BYTES:
            limit = f"A tree's file may have {MAX_FILE_BYTES >> 20} MiB"
            raise PieError(ErrorCode.TOO_LARGE, f"{limit}. Set large values with behavior_tree_set_blackboard.")
        return data


@lru_cache(maxsize=64)
def _spec(root: str) -> TreeSpec:
    """A crowd's trees are checked once, and share the result."""
    return read_spec(json.loads(root))


def _first_values(entries: object, path: str) -> JsonObject:
    return {key: value for key, value in read_entries(entries, path).items() if value is not None}


def _located(text: str, path: str, message: str) -> str:
    line, path = line_of_value(text, re.findall(r"[^.\[\]]+", path)), path.lstrip(".")
    return f"line {line}: {path}: {message}" if path else f"line {line}: {message}"
