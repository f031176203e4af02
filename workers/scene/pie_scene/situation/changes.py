"""What others have changed in a scene since the agent last heard of it."""

from collections.abc import Iterator
from typing import get_args

from pie_contracts.bus.codec import to_json
from pie_contracts.wording import counted
from pie_contracts.world.components import ComponentName
from pie_host_world.names import path_of
from pie_host_world.scene import ObjectChange, Scene, SceneObject
from pie_host_world.summaries import describe, values
from pie_scene.situation.outline import one_line

MAX_FOLLOWED = 2_000
"""If others have changed more objects than this, the agent gets a new outline instead."""
_MAX_LINES = 20
_MAX_LINE = 190
_FIELDS = ("name", "parent", "active", "layer", "tags", "position", "rotation", "scale")
_COMPONENTS = get_args(ComponentName)

Fields = dict[str, object]


class OthersChanges:
    """The objects that others have touched, each as the agent believes it to be. Give it every change in order."""

    def __init__(self) -> None:
        self.believed: dict[str, Fields | None] = {}

    def by_others(self, key: str, before: SceneObject | None) -> None:
        self.believed.setdefault(key, _fields(before) if before else None)

    def by_the_agent(self, key: str, change: ObjectChange) -> None:
        """Only for an object that is in `believed`."""
        if not change.after:
            del self.believed[key]
        elif change.before and (believed := self.believed[key]):
            before = _fields(change.before)
            believed |= {name: value for name, value in _fields(change.after).items() if value != before[name]}

    def lines(self, scene: Scene) -> list[str]:
        """None for an object that is back as it was, or that came or went with its parent."""
        lines = list(self._each(scene))
        rest = len(lines) - _MAX_LINES
        return [*map(clipped, lines[:_MAX_LINES]), *([f"- and {counted(rest, 'more object')}"] if rest > 0 else [])]

    def _each(self, scene: Scene) -> Iterator[str]:
        added = {key for key, fields in self.believed.items() if not fields and key in scene.objects}
        deleted = {key for key, fields in self.believed.items() if fields and key not in scene.objects}
        for key, believed in self.believed.items():
            item = scene.objects.get(key)
            if item and believed:
                if changed := {name for name, value in _fields(item).items() if value != believed[name]}:
                    was = f', was "{believed["name"]}"' if "name" in changed else ""
                    now = ", ".join(_phrases(scene, item, changed))
                    yield f"- Changed {path_of(scene, item)} (id {key}{was}): {now}"
            elif item and item.parent not in added:
                inside = (
                    f", with {counted(len(scene.subtree(item)) - 1, 'object')} inside" if scene.child_ids(key) else ""
                )
                yield f"- Added {describe(scene, item)}{inside} (id {key})"
            elif believed and believed["parent"] not in deleted:
                yield f'- Deleted "{one_line(str(believed["name"]))}" (id {key})'


def clipped(line: str) -> str:
    return one_line(line, _MAX_LINE)


def _fields(item: SceneObject) -> Fields:
    components = item.components.model_dump(exclude_defaults=True)
    return {name: getattr(item, name) for name in _FIELDS} | {name: components.get(name) for name in _COMPONENTS}


def _phrases(scene: Scene, item: SceneObject, changed: set[str]) -> list[str]:
    fields = _fields(item)
    components = [name for name in _COMPONENTS if name in changed]
    return values(scene, item, changed - {"name", *components}) + [
        f"no {name}" if fields[name] is None else f"{name} {to_json(fields[name])}" for name in components
    ] or ["renamed"]
