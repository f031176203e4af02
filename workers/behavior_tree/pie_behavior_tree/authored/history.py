"""What a journal record says of trees, besides their files: its inverse has them before, and its effect after."""

from collections.abc import Mapping
from typing import NamedTuple

from pydantic import Field

from pie_behavior_tree.authored.state_log import SavedState
from pie_contracts import JsonObject
from pie_host_storage.journal import Record
from pie_host_storage.net_change import States


class TreeSnapshot(SavedState):
    """A tree as a journal record has it."""

    shared: JsonObject | None = Field(default=None, description="Its shared board's values. None for a new tree.")


class TreeIdentity(NamedTuple):
    """Tells two creations of one spec apart. Running the tree does not change it."""

    digest: str | None
    made_by: str | None


Snapshots = Mapping[str, TreeSnapshot | None]
"""By tree id. None is no tree."""


def written(snapshots: Snapshots) -> JsonObject:
    return {tree_id: each and each.wire() for tree_id, each in snapshots.items()}


def left_by(records: list[Record]) -> Snapshots:
    return _read({tree_id: each for record in records for tree_id, each in (record.effect or {}).items()})


def replaced_by(records: list[Record]) -> Snapshots:
    return _read({tree_id: each for record in records[::-1] for tree_id, each in (record.inverse or {}).items()})


def identity(saved: SavedState | None) -> TreeIdentity | None:
    return TreeIdentity(saved.digest, saved.made_by) if saved else None


def identities(record: Record) -> tuple[States, States]:
    before, after = replaced_by([record]), left_by([record])
    return {id: identity(each) for id, each in before.items()}, {id: identity(each) for id, each in after.items()}


def _read(raw: JsonObject) -> Snapshots:
    return {tree_id: each and TreeSnapshot.model_validate(each) for tree_id, each in raw.items()}
