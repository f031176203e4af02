"""A level in a few lines, whatever its size."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, get_args

from pie_contracts.world.components import ComponentName, Components
from pie_contracts.world.scene import Bounds
from pie_host_world.scene import Scene, SceneObject
from pie_host_world.transforms import WorldSpace

_MAX_BYTES = 800
"""For the lines about objects. The names of the rest, the tags and the components each take up to `_LIST_BYTES`."""
_LIST_BYTES = 200
_MAX_ENTRIES = 30
_MAX_NAME = 40
_MAX_MEASURED = 2_000
"""The size of a group with more objects than this is not worked out."""
_FEW = 3
"""Up to this many siblings with like names are listed one by one."""
_NUMBERING = re.compile(r"(?<=\D)[ _.(#-]*\d[\d _.)-]*$")
_PLAIN = ("mesh", "material", "source", "skin")


class OutlineEntry(NamedTuple):
    """One object, or many siblings that are named alike."""

    items: list[SceneObject]
    stem: str
    below: int
    """How many objects are under them."""


def entries_of(scene: Scene) -> list[OutlineEntry]:
    """The top level, and then children for as long as there are few lines: first those of groups with tagged ones."""
    entries = _grouped(scene, None)
    done = 0
    while done < len(entries) < _MAX_ENTRIES:
        parents = [entry.items[0].id for entry in entries[done:] if len(entry.items) == 1 and entry.below]
        families, done = [_grouped(scene, parent) for parent in parents], len(entries)
        for family in sorted(families, key=lambda family: not any(entry.items[0].tags for entry in family)):
            if len(entries) + len(family) <= _MAX_ENTRIES or len(entries) <= _FEW:
                entries += family
    return entries


def measurable(entries: Sequence[OutlineEntry]) -> list[SceneObject]:
    """The objects whose bounds the outline can use."""
    singles = (entry for entry in entries[:_MAX_ENTRIES] if len(entry.items) == 1)
    return [entry.items[0] for entry in singles if entry.below <= _MAX_MEASURED]


def outline(scene: Scene, entries: Sequence[OutlineEntry], bounds: Mapping[str, Bounds | None]) -> list[str]:
    if not entries:
        return []
    space, room = WorldSpace(scene), _MAX_BYTES
    lines = ["By path, with world position and size in metres:"]
    for entry in entries:
        line = _line(scene, space, entry, bounds)
        if (room := room - len(line.encode())) < 0:
            break
        lines.append(line)
    unlisted = entries[len(lines) - 1 :]
    if rest := [entry for entry in unlisted if entry.items[0].parent == unlisted[0].items[0].parent]:
        lines.append(f"Also: {brief_list((_label(scene, entry) for entry in rest), len(rest))}")
    if len(scene.objects) > len(lines) - 1:
        tags = Counter(tag for item in scene.objects.values() for tag in item.tags)
        lines += [
            f"{title}: {_tally(counts)}" for title, counts in (("Tags", tags), ("Components", _kinds(scene))) if counts
        ]
    return lines


def one_line(name: str, length: int = _MAX_NAME) -> str:
    """A name on one short line. It may come from an imported file, so it must not pass for the host's own words."""
    line = " ".join(name.split()).replace("<", "‹")  # noqa: RUF001
    return line if len(line) <= length else f"{line[: length - 1]}…"


def brief_list(parts: Iterable[str], total: int) -> str:
    kept: list[str] = []
    room = _LIST_BYTES
    for part in parts:
        if (room := room - len(part.encode()) - 2) < 0:
            break
        kept.append(part)
    return ", ".join([*kept, f"{total - len(kept):,} more"] if total > len(kept) else kept)


def _grouped(scene: Scene, parent: str | None) -> list[OutlineEntry]:
    alike: dict[str, list[SceneObject]] = {}
    for item in scene.children(parent):
        alike.setdefault(_NUMBERING.sub("", item.name), []).append(item)
    return [
        OutlineEntry(part, stem, _count_below(scene, part))
        for stem, items in alike.items()
        for part in ([items] if len(items) > _FEW else [[item] for item in items])
    ]


def _count_below(scene: Scene, items: list[SceneObject]) -> int:
    keys = [item.id for item in items]
    for key in keys:
        keys += scene.child_ids(key)
    return len(keys) - len(items)


def _label(scene: Scene, entry: OutlineEntry) -> str:
    first, *others = entry.items
    name = f"{one_line(entry.stem)}* x{len(entry.items):,}" if others else one_line(first.name)
    above = [one_line(each.name) for each in scene.lineage(first)][:0:-1]
    return "/".join([*above, name])


def _line(scene: Scene, space: WorldSpace, entry: OutlineEntry, bounds: Mapping[str, Bounds | None]) -> str:
    first, *others = entry.items
    parts = [_label(scene, entry)]
    if others:
        axes = list(zip(*map(space.position, entry.items), strict=True))
        parts.append(f"from {_vector(map(min, axes))} to {_vector(map(max, axes))}")
    else:
        parts += [mesh.primitive] if (mesh := first.components.mesh) and mesh.primitive else []
        box, position = bounds.get(first.id), space.position(first)
        if box and not first.components.mesh and not any(position):  # A mere folder, whose origin says nothing.
            parts.append(f"around {_vector(box.center)}")
        elif not first.components.text:
            parts.append(_vector(position))
        parts += ["x".join(map(_number, box.size))] if box else []
        parts += [name for name in _names(first.components) if name not in _PLAIN]
        parts += [] if first.active else ["inactive"]
    parts += [f"#{one_line(tag)}" for tag in first.tags[:_FEW] if all(tag in each.tags for each in others)]
    return " ".join(parts) + (f", {entry.below:,} inside" if entry.below else "")


def _names(components: Components) -> list[str]:
    return [name for name in get_args(ComponentName) if components.get(name) is not None]


def _kinds(scene: Scene) -> Counter[str]:
    shared = {id(item.components): item.components for item in scene.objects.values()}
    kinds: Counter[str] = Counter()
    for key, number in Counter(id(item.components) for item in scene.objects.values()).items():
        kinds.update({name: number for name in _names(shared[key]) if name not in _PLAIN})
    return kinds


def _tally(counts: Counter[str]) -> str:
    return brief_list((f"{one_line(name)} x{number:,}" for name, number in counts.most_common()), len(counts))


def _vector(values: Iterable[float]) -> str:
    return f"[{','.join(map(_number, values))}]"


def _number(value: float) -> str:
    return f"{round(value, 2) + 0.0:.7g}"
