"""One object against its base: which fields it has overridden, and taking the others from a newer base."""

from pie_contracts import JsonObject
from pie_contracts.world.components import Components
from pie_host_world.reference_fields import with_ids_mapped
from pie_host_world.references import bound
from pie_host_world.scene import Scene, SceneObject, shared_components

_ROOT_FIELDS = ("layer", "tags", "scale")
"""A root's name, parent, position, rotation and `active` are its own."""
_FIELDS = ("name", "parent", "active", "position", "rotation", *_ROOT_FIELDS)
_WHOLE = ("skin", "source")
_ABSENT = object()


def localized(scene: Scene, part: SceneObject, twins: dict[str, str]) -> SceneObject:
    """A prefab's object as one instance has it. `twins` has the instance's ids by the prefab's."""
    components = with_ids_mapped(bound(scene, part.components), twins)
    return part.but(parent=twins.get(part.parent or ""), components=components)


def merged(base: SceneObject, own: SceneObject, new: SceneObject, *, is_root: bool) -> SceneObject:
    """`own`, with the values of `new` wherever it has those of `base`."""
    names = _ROOT_FIELDS if is_root else _FIELDS
    fields = {name: getattr(new, name) for name in names if getattr(own, name) == getattr(base, name)}
    if "parent" in fields and not new.parent:  # This instance has removed that one.
        del fields["parent"]
    return own.but(**fields, components=_merged_components(base.components, own.components, new.components))


def overrides(base: SceneObject, own: SceneObject, *, is_root: bool) -> list[str]:
    """Such as "scale", "material.color", or "light" for a component that was added or removed."""
    found = [name for name in (_ROOT_FIELDS if is_root else _FIELDS) if getattr(own, name) != getattr(base, name)]
    old, now = _values(base.components), _values(own.components)
    for name in old | now:
        if name in old and name in now:
            fields = old[name] | now[name]
            found += [f"{name}.{field}" for field in fields if not _has_same(old[name], now[name], field)]
        else:
            found.append(name)
    return found


def _merged_components(base: Components, own: Components, new: Components) -> Components:
    if own is base or own == base:
        return new
    if new is base or new == base:
        return own
    old, now, newer = _values(base), _values(own), _values(new)
    values = {name: _merged_component(name, old.get(name), now.get(name), newer.get(name)) for name in now | newer}
    return shared_components({name: fields for name, fields in values.items() if fields is not None})


def _merged_component(name: str, base: JsonObject | None, own: JsonObject | None, new: JsonObject | None) -> object:
    if own == base and (own is None or all(_has_same(own, base or {}, field) for field in own)):
        return new
    if own is None or new is None or name in _WHOLE:
        return own
    sources = {field: new if _has_same(own, base or {}, field) else own for field in {**(base or {}), **own, **new}}
    fields = {field: source[field] for field, source in sources.items() if field in source}
    try:
        shared_components({name: fields})
    except ValueError:  # Such as one's inner angle with the other's outer angle.
        return own
    return fields


def _values(components: Components) -> dict[str, JsonObject]:
    return components.model_dump(exclude_defaults=True)


def _has_same(one: JsonObject, other: JsonObject, field: str) -> bool:
    """To Python, 1 is True."""
    a, b = one.get(field, _ABSENT), other.get(field, _ABSENT)
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)
