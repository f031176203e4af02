"""The host's `diff` and `undo` steps."""

import json

from ...errors import Json, PieError
from ..editing.dependencies import dependants
from ..editing.operations import set_name
from ..editing.transaction import Effect, RecordChange, Transaction
from ..objects.index import ObjectIndex
from ..objects.records import record_of
from .digests import digest
from .history import CallHistory
from .states import State, datablocks, references, restore

_MAX_LISTED = 200


class UndoPlan:
    """What taking back some calls together would change now, and what conflicts with that."""

    def __init__(self, index: ObjectIndex, history: CallHistory, calls: list[Json]) -> None:
        self._index, self._blocks = index, datablocks()
        self._goal: dict[str, Json | None] = {}
        self._net: dict[str, RecordChange] = {}
        self._states: dict[int, State] = {}
        self.conflicts: dict[str, Json] = {}
        self._absent: dict[str, RecordChange] = {}
        for effect in filter(None, [history.effect_of(call) for call in calls]):  # They come newest first.
            self._take_back(effect)
        self._check_hierarchy()
        self._check_dependants()

    def report(self) -> Json:
        changes = [_difference(key, change) for key, change in self._net.items() if change.before != change.after]
        absent = [
            _difference(key, change) | {"absent": True} for key, change in self._absent.items() if key not in self._net
        ]
        return {
            "total": len(changes) + len(absent),
            "absent": len(absent),
            "changes": (changes + absent)[:_MAX_LISTED],
            "conflicts": list(self.conflicts.values()),
        }

    def apply(self, work: Transaction) -> Json:
        blocks = self._blocks
        if not blocks.keys() >= set(references(self._states)):
            raise PieError("UNDO_EXPIRED", "Blender has purged the unused data that this undo would bring back.")
        for key in self._goal:
            if key in work.index.objects:
                work.touch(work.index.objects[key])
            else:
                work.expect(key)
        for uid, state in self._states.items():
            work.remember(blocks[uid], with_collections="collections" in state)
        restore(self._states, blocks)
        work.reindex()
        for key, record in self._goal.items():
            obj = work.index.objects.get(key)
            if record and obj and work.index.name(obj) != record["name"]:  # Another has taken it meanwhile.
                set_name(work, obj, record["name"])
            parent = obj and work.index.parent(obj)
            if bool(record) != bool(obj) or (record and record["parent"] != (parent and work.index.id(parent))):
                problem = f'"{self._net[key].path}" or its parent has been rebuilt since'
                raise PieError("UNDO_CONFLICT", f"{problem}. Undo the later change first.")
        return self.report()

    def _record(self, key: str) -> Json | None:
        """As it will be after what has been taken back so far."""
        if key in self._goal:
            return self._goal[key]
        return record_of(self._index, self._index.objects[key]) if key in self._index.objects else None

    def _take_back(self, effect: Effect) -> None:
        now = {key: self._record(key) for key in effect.changes}
        if all(now[key] == change.before for key, change in effect.changes.items()):
            self._absent |= {key: change for key, change in effect.changes.items() if change.before != change.after}
            return  # The artist has undone it already, with Ctrl-Z.
        for key, change in effect.changes.items():
            if now[key] != change.after:
                self._conflict(change.path, "was changed later" if now[key] else "was deleted later")
            self._goal[key] = change.before
            self._net[key] = self._net.get(key, change)._replace(before=change.before)
        for uid, (key, was) in effect.added.items():
            if uid in self._blocks and digest(self._blocks[uid]) != was:
                self._conflict(effect.changes[key].path, "was worked on later, in Blender")
        for uid, state in effect.inverse.items():
            self._states[uid] = self._states.get(uid, {}) | state

    def _check_hierarchy(self) -> None:
        index = self._index
        for key, record in self._goal.items():
            path, seen = self._net[key].path, {key}
            for child in index.children(index.objects[key]) if not record and key in index.objects else ():
                if index.id(child) not in self._goal:
                    self._conflict(path, f'had "{index.name(child)}" put under it later')
            while record and (above := record["parent"]):
                if above in seen or not (record := self._record(above)):
                    self._conflict(path, "had a parent that was deleted, or put under it, later")
                    break
                seen.add(above)

    def _check_dependants(self) -> None:
        going = {obj: key for key, obj in self._index.objects.items() if not self._goal.get(key, True)}
        for obj, users in dependants(going.keys()).items():
            if names := [user.name for user in users if user.session_uid not in self._states]:
                self._conflict(self._net[going[obj]].path, f'is now needed by "{min(names)}"')

    def _conflict(self, path: str, message: str) -> None:
        self.conflicts.setdefault(path, {"subject": path, "message": message})


def _difference(key: str, change: RecordChange) -> Json:
    path, before, after = change
    difference = {"kind": "object", "subject": path, "id": key}
    if not (before and after):
        return difference | {"action": "created" if after else "deleted"}
    was, now = ({**record, **record["components"], "components": None} for record in (before, after))
    fields = [field for field in was | now if was.get(field) != now.get(field)]
    lines = [
        f"{sign} {field}: {json.dumps(side.get(field))}" for field in fields for sign, side in (("-", was), ("+", now))
    ]
    return difference | {"action": "changed", "diff": "\n".join(lines)}
