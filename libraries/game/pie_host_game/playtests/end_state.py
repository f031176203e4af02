"""The assertions of a recorded playtest: what the play has changed that a player would care about."""

import json
from collections.abc import Iterator, Mapping
from itertools import islice

from pie_host_game.playtests.evidence import protagonists
from pie_host_world.references import readable_target
from pie_host_world.scene import Scene, SceneObject

_MAX_OF_A_KIND = 6
_MAX_VALUE_CHARACTERS = 200
_MAX_NAMESAKES = 20

HELPERS = """\
function same(ctx, what, found, wanted) {
  const [is, was] = [found, wanted].map((value) => JSON.stringify(value));
  ctx.assert(is === was, `${what} is ${is}. In the recording it was ${was}.`);
}

async function standsAt(ctx, name, wanted) {
  const { position } = await ctx.inspect(name);
  const distance = Math.hypot(...wanted.map((part, axis) => part - position[axis]));
  ctx.assert(distance < 0.01, `${name} is at [${position}]. In the recording it was at [${wanted}].`);
}
"""


def same(what: str, expression: str, value: object) -> str:
    return f"same(ctx, {source_of(what)}, {expression}, {source_of(value)});"


def is_plain(value: object) -> bool:
    """Short, and the same as JSON text however it was stored."""
    return isinstance(value, str | int | float) and len(str(value)) <= _MAX_VALUE_CHARACTERS


def assertions(start: Mapping[str, SceneObject], scene: Scene) -> list[str]:
    """Statements of JavaScript, which hold of `scene`. `start` has its level's objects."""
    changed = [(start.get(key), item) for key, item in scene.objects.items() if start.get(key) is not item]
    changed.sort(key=lambda pair: pair[1].rank)
    kept = [(before, item) for before, item in changed if before]
    leads = protagonists(scene)
    moved = [item for before, item in kept if before.position != item.position and item not in leads]
    moved.sort(key=lambda item: not item.components.rigid_body)
    kinds = [
        (_stands(scene, item) for item in leads or moved[:3]),
        (line for before, item in kept for line in _shown(scene, before, item)),
        (line for before, item in kept for line in _data(scene, before, item)),
        (_active(scene, item) for before, item in kept if before.active != item.active),
        _counts(start, scene, [item for before, item in changed if not before]),
    ]
    return [line for kind in kinds for line in islice(kind, _MAX_OF_A_KIND)]


def _stands(scene: Scene, item: SceneObject) -> str:
    place = [round(part, 3) + 0 for part in item.position]
    return f"await standsAt(ctx, {source_of(readable_target(scene, item.id))}, {source_of(place)});"


def _field(scene: Scene, item: SceneObject, what: str, member: str, value: object) -> str:
    name = readable_target(scene, item.id)
    return same(f"{what} of {name}", f"(await ctx.inspect({source_of(name)})).{member}", value)


def _shown(scene: Scene, before: SceneObject, item: SceneObject) -> Iterator[str]:
    for component, field in ("text", "text"), ("bar", "value"), ("button", "text"):
        old, new = (getattr(getattr(each.components, component), field, None) for each in (before, item))
        if old != new and is_plain(new):
            yield _field(scene, item, f"The {field}", f"components.{component}?.{field}", new)


def _data(scene: Scene, before: SceneObject, item: SceneObject) -> Iterator[str]:
    for key, value in (item.components.data or {}).items():
        if value != (before.components.data or {}).get(key) and is_plain(value):
            member = key if key.isascii() and key.isidentifier() else f"[{source_of(key)}]"
            yield _field(scene, item, f"The {key}", f"components.data?.{member}", value)


def _active(scene: Scene, item: SceneObject) -> str:
    return _field(scene, item, "`active`", "active ?? true", item.active)


def _counts(start: Mapping[str, SceneObject], scene: Scene, new: list[SceneObject]) -> Iterator[str]:
    """Of what has gone or come, by name. A branch counts by its root."""
    gone = [item for key, item in start.items() if key not in scene.objects]
    roots = [item for item in gone if not item.parent or item.parent in scene.objects]
    roots += [item for item in new if not item.parent or item.parent in start]
    for name in dict.fromkeys(item.name for item in roots):
        if "*" not in name and (count := scene.count_named(name)) <= _MAX_NAMESAKES:
            found = f"(await ctx.query({{ name: {source_of(name)} }})).results.length"
            yield same(f"The number of objects called {name}", found, count)


def source_of(value: object) -> str:
    """As a person would write it in JavaScript. An object's keys must be plain words."""
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key}: {source_of(each)}' for key, each in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(source_of, value))}]"
    return json.dumps(value, ensure_ascii=False).removesuffix(".0")
