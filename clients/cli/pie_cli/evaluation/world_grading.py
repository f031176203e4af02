"""Grading the state in which an agent left the project."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from pie_cli.evaluation.placement import any_overlap, is_placed, kept_its_base
from pie_cli.evaluation.task_format import ExpectedOutcome, NewObjects
from pie_cli.evaluation.values import ANY, PLACEMENTS, equal, meets
from pie_cli.evaluation.world import GradedObject, ProjectState, fields_of
from pie_contracts import JsonObject
from pie_contracts.bus.codec import to_json
from pie_host_world.reference_fields import REFERENCE_FIELDS, with_ids_mapped

_STORED_AS = {"size": "scale", "onTopOf": "position", "beside": "position"}
_FREE_IN_A_COPY = ("name", "parent", "position", "prefab")
_FREE_WHEN_NEW = (*_FREE_IN_A_COPY, "tags", "material", "collider")
_BLANK: JsonObject = {"active": True, "layer": 0, "rotation": (0, 0, 0), "scale": (1, 1, 1)}
_GAME_FILES = ("pie/mods/*", "pie/trees/*", "pie/playtests/*", "pie/prefabs/*")


@dataclass
class Grade:
    """The faults of one attempt."""

    misses: list[str] = field(default_factory=list)
    """What was asked for and not done."""
    wrong_edits: list[str] = field(default_factory=list)
    """What was done and not asked for."""

    @property
    def passed(self) -> bool:
        return not (self.misses or self.wrong_edits)

    def add(self, fault: str, *, is_an_edit: bool) -> None:
        (self.wrong_edits if is_an_edit else self.misses).append(fault)


def targets_of(outcome: ExpectedOutcome) -> list[str]:
    """The names in it that must be found in the starting world."""
    sources = [new.copy_of for new in outcome.create if new.copy_of]
    return [*outcome.change, *outcome.delete, *sources, *(outcome.answer.names if outcome.answer else ())]


class WorldGrader:
    """Compares the project's state with one expected outcome."""

    def __init__(
        self, outcome: ExpectedOutcome, start: ProjectState, previous: ProjectState, now: ProjectState
    ) -> None:
        """`previous` is the world before the latest prompt. A fault that was there already is a miss, not an edit."""
        self._outcome, self._start, self._previous, self._now = outcome, start, previous, now
        self._grade = Grade()
        # An object that was made again at its old path counts as the old one.
        remade = {each.path: each for each in now.objects.values() if each.id not in start.objects}
        pairs = {key: now.objects.get(key) or remade.pop(each.path, None) for key, each in start.objects.items()}
        self._became = {key: each for key, each in pairs.items() if each}
        self._was = {each.id: key for key, each in self._became.items()}
        # But a reference to the old one now refers to nothing.
        self._old_ids = dict.fromkeys(self._became, "") | self._was

    def grade(self) -> Grade:
        self._old_objects()
        self._new_objects()
        self._files()
        return self._grade

    def _old_objects(self) -> None:
        start, wanted = self._start, dict[str, JsonObject]()
        named = [each for pattern in self._outcome.delete for each in start.find(pattern)]
        to_delete = {each.id for top in named for each in (top, *start.descendants(top))}
        for pattern, fields in self._outcome.change.items():
            for each in start.find(pattern):
                wanted[each.id] = wanted.get(each.id, {}) | fields
        for key, before in start.objects.items():
            after = self._became.get(key)
            if not after and key not in to_delete:
                if not before.parent or before.parent in self._became:
                    self._grade.add(f"{before.path} was deleted.", is_an_edit=key in self._previous.objects)
            elif after and key in to_delete:
                self._grade.add(f"{before.path} is still there.", is_an_edit=False)
                self._compare(before, after, {})
            elif after:
                self._compare(before, after, wanted.get(key, {}))

    def _compare(self, before: GradedObject, after: GradedObject, wanted: JsonObject) -> None:
        old, new = fields_of(before), _fields_with_ids(after, self._old_ids)
        new["parent"] = self._was.get(new["parent"], new["parent"])
        changed = set(_differences(old, new))
        if not before.prefab:  # To gain a link takes nothing from it.
            changed.discard("prefab")
        if "parent" in changed:
            changed = changed - {"position"} if _stayed(before, after) else changed | {"position"}
        elif _stayed(before, after) or (wanted.keys() & {"scale", "size", "rotation"} and kept_its_base(before, after)):
            changed.discard("position")
        for name, fault in self._unmet(after, wanted, before):
            self._grade.add(fault, is_an_edit=self._just_changed(after, name))
        for name in sorted(changed):
            if not _is_covered(name, wanted):
                was, is_now = (_shown(self._value(each, name)) for each in (before, after))
                fault = f"{before.path}: {name} went from {was} to {is_now}."
                self._grade.add(fault, is_an_edit=self._just_changed(after, name))

    def _unmet(self, item: GradedObject, wanted: JsonObject, before: GradedObject | None) -> Iterator[tuple[str, str]]:
        """The stored field behind each failure, and what is wrong."""
        for name, want in wanted.items():
            if name in PLACEMENTS:
                if not any(is_placed(name, item, other) for other in self._find_now(want) if other is not item):
                    relation = "on top of" if name == "onTopOf" else name
                    yield "position", f"{item.path}, at {_shown(item.world_position)}, is not {relation} {want}."
            elif not meets(name, value := self._value(item, name), want, before and self._value(before, name)):
                yield _STORED_AS.get(name, name), f"{item.path}: {name} is {_shown(value)}, not {_shown(want)}."

    def _find_now(self, pattern: str) -> list[GradedObject]:
        old = [self._became[each.id] for each in self._start.find(pattern) if each.id in self._became]
        return old or self._now.find(pattern)

    def _value(self, item: GradedObject, name: str) -> Any:
        """As a task gives it. A reference is its object's name at the start."""
        derived = {
            "position": item.world_position,
            "size": item.bounds and item.bounds.size,
            "parent": item.path.split("/")[-2] if item.parent else "/",
        }
        value = (fields_of(item, defaults=True) | derived).get(name)
        if not isinstance(value, str) or name not in REFERENCE_FIELDS:
            return value
        key = value if item is self._start.objects.get(item.id) else self._old_ids.get(value, value)
        target = self._start.objects.get(key) or self._now.objects.get(key)
        return target.name if target else None

    def _just_changed(self, item: GradedObject, name: str | None = None) -> bool:
        """Whether the latest prompt's edits touched this field of it, or with no name any field."""
        if not (earlier := self._previous.objects.get(item.id)):
            return True
        touched = _differences(fields_of(earlier), fields_of(item))
        return any(name in (None, each) or (name, each) == ("position", "parent") for each in touched)

    def _new_objects(self) -> None:
        new = [each for each in self._now.objects.values() if each.id not in self._was]
        slots = [entry for entry in self._outcome.create for _ in range(entry.count)]
        filled = _pair_up([[each.id for each in new if not self._faults(each, entry)] for entry in slots])
        made = [self._now.objects[key] for key in filled]
        for entry in self._outcome.create:
            if any_overlap([each for each in made if slots[filled[each.id]] is entry]):
                self._grade.add("The new objects overlap each other.", is_an_edit=any(map(self._just_changed, made)))
        unfilled = [entry for index, entry in enumerate(slots) if index not in filled.values()]
        copies = [each for each in made if slots[filled[each.id]].copy_of]
        explained = set(filled) | {each.id for top in copies for each in self._now.descendants(top)}
        # An empty object may be made to hold the others.
        explained |= {each.id for item in made for each in self._now.ancestors(item) if not each.components.wire()}
        extra = {each.id: each for each in new if each.id not in explained}
        for item in () if self._outcome.may_create else (each for each in extra.values() if each.parent not in extra):
            fault = f"{item.path} was created."
            if unfilled:
                unfilled.remove(nearest := min(unfilled, key=lambda entry: len(self._faults(item, entry))))
                fault = " ".join([fault, *self._faults(item, nearest)])
            self._grade.add(fault, is_an_edit=self._just_changed(item))
        for entry in unfilled:
            described = entry.fields | ({"copyOf": entry.copy_of} if entry.copy_of else {})
            self._grade.add(f"No new object has {_shown(described)}.", is_an_edit=False)

    def _faults(self, item: GradedObject, entry: NewObjects) -> list[str]:
        """Why it is not the new object that was asked for."""
        source = self._start.find(entry.copy_of)[0] if entry.copy_of else None
        faults = [fault for _, fault in self._unmet(item, entry.fields, source)]
        free = dict.fromkeys(_FREE_IN_A_COPY if source else _FREE_WHEN_NEW, ANY) | entry.fields
        twins = self._twins(item, source) if source else {}
        for name in _differences(fields_of(source) if source else _BLANK, _fields_with_ids(item, twins)):
            if not _is_covered(name, free):
                faults.append(f"{item.path}: {name} is {_shown(self._value(item, name))}.")
        if source and not faults and len(self._now.descendants(item)) != len(self._start.descendants(source)):
            faults.append(f"{item.path} does not have the parts of {source.path}.")
        if source and any_overlap([item, source]) and entry.fields.get("position") != ANY:
            faults.append(f"{item.path} is inside {source.path}.")
        return faults

    def _twins(self, copy: GradedObject, source: GradedObject) -> dict[str, str]:
        """For the copy and each of its parts, the id of what it is a copy of."""
        parts = {each.path.removeprefix(source.path): each.id for each in (source, *self._start.descendants(source))}
        copies = (copy, *self._now.descendants(copy))
        return {each.id: parts.get(each.path.removeprefix(copy.path), each.id) for each in copies}

    def _files(self) -> None:
        start, now, outcome = self._start.files, self._now.files, self._outcome
        changed = sorted(path for path in start.keys() | now.keys() if start.get(path) != now.get(path))
        for pattern in outcome.write:
            if not any(fnmatchcase(path, pattern) and path in now for path in changed):
                self._grade.add(f"{pattern} was not written.", is_an_edit=False)
        for path in changed:
            is_new = path not in start
            allowed = [*outcome.write, *outcome.may_write, *(_GAME_FILES if outcome.playtest and is_new else ())]
            if not any(fnmatchcase(path, pattern) for pattern in allowed):
                what = "created" if is_new else "changed" if path in now else "deleted"
                is_an_edit = self._previous.files.get(path) != now.get(path)
                self._grade.add(f"The file {path} was {what}.", is_an_edit=is_an_edit)


def _fields_with_ids(item: GradedObject, twins: dict[str, str]) -> JsonObject:
    """Its fields, as if each object that it refers to were its twin."""
    return fields_of(item.model_copy(update={"components": with_ids_mapped(item.components, twins)}))


def _differences(old: JsonObject, new: JsonObject) -> list[str]:
    return sorted(name for name in old.keys() | new.keys() if not equal(name, old.get(name), new.get(name)))


def _stayed(before: GradedObject, after: GradedObject) -> bool:
    return equal("position", before.world_position, after.world_position)


def _is_covered(name: str, wanted: JsonObject) -> bool:
    """Whether the task speaks of this stored field, so that a change to it is not collateral."""
    component = name.partition(".")[0]
    return (
        "*" in wanted
        or wanted.get(component) in (ANY, False)
        or any(_STORED_AS.get(each, each) == name or each.startswith(f"{name}.") for each in wanted)
    )


def _pair_up(candidates: list[list[str]]) -> dict[str, int]:
    """A maximum bipartite matching: for as many slots as can have one, an id of its own from among its candidates."""
    slot_of: dict[str, int] = {}

    def fill(slot: int, tried: set[str]) -> bool:
        for key in candidates[slot]:
            if key not in tried:
                tried.add(key)
                if key not in slot_of or fill(slot_of[key], tried):
                    slot_of[key] = slot
                    return True
        return False

    for slot in range(len(candidates)):
        fill(slot, set())
    return slot_of


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, float):
        return f"{round(value, 3):g}"
    return "nothing" if value is None else to_json(value)
