"""What a run of journal records changed in all, and which later record stands in the way of undoing it.

A record's effect maps each thing that it changed to the new state, and its inverse maps it to the old.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pie_host_storage.journal import Journal, Record

States = Mapping[str, Any]
ReadRecord = Callable[[Record], tuple[States, States]]
"""The states before and after."""


@dataclass
class NetChange:
    """The states before the first of several records and after the last, for each thing that differs."""

    before: dict[str, Any] = field(default_factory=dict)
    after: dict[str, Any] = field(default_factory=dict)
    overtaken: set[str] = field(default_factory=set)
    """Someone else changed these between two of the records."""

    @classmethod
    def of(cls, records: Iterable[Record], read: ReadRecord) -> "NetChange":
        net = cls()
        for before, after in map(read, records):
            for key in after:
                if key not in net.after or net.before[key] == net.after[key]:
                    net.before[key] = before[key]
                elif net.after[key] != before[key]:
                    net.overtaken.add(key)
                net.after[key] = after[key]
        for key in [key for key in net.after if net.before[key] == net.after[key] and key not in net.overtaken]:
            del net.before[key], net.after[key]
        return net

    def clashing(self, now: Callable[[str], Any]) -> list[str]:
        """What an undo would overwrite. A thing that is already as it was before is no obstacle."""
        return [
            key for key in self.after if key in self.overtaken or now(key) not in (self.before[key], self.after[key])
        ]

    def absent(self, now: Callable[[str], Any]) -> set[str]:
        """What is already as it was before, as after a checkout of an older branch."""
        return {key for key in self.after if key not in self.overtaken and now(key) == self.before[key]}


def blame(journal: Journal, records: list[Record], keys: Iterable[str], read: ReadRecord) -> dict[str, Record]:
    """For each of these things, the latest other record that changed it after the first of ours, if there is one."""
    ours, wanted, found = {record.number for record in records}, set(keys), {}
    # What the window explains has left `wanted` by the time the archive is scanned for it.
    for record in journal._newest_first(records[0].number, words=wanted) if wanted else ():
        if record.number not in ours:
            for key in wanted & read(record)[1].keys():
                found[key] = record
                wanted.remove(key)
        if not wanted:
            break
    return found


def states_of(record: Record) -> tuple[States, States]:
    return record.inverse or {}, record.effect or {}
