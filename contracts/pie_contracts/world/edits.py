"""Normalizes the arguments of `scene_object_edit`, for the built-in scene and for every engine.

A normalized edit has only fields that its action takes, its colours in hex, its vectors as lists, no repeated tag, and
what it removes as nulls. It is still an edit that a caller could have sent, so an engine that reads every spelling
needs no change. It depends on the arguments alone, so a call that is sent again has the same fingerprint.

What depends on the scene can only be right atomically with the edit, and is each provider's: which name is free,
whether a component is new and takes its defaults, and rolling back a batch. The conformance suite holds those to one
rule.
"""

from functools import cache

from pydantic import ValidationError, create_model

from pie_contracts.errors import ErrorCode, PieError, explain, nearest_or_all
from pie_contracts.model import JsonObject
from pie_contracts.wording import listing
from pie_contracts.world.colors import to_hex
from pie_contracts.world.components import SETTABLE, Components, Frozen
from pie_contracts.world.placement import PLACING
from pie_contracts.world.scene import ComponentEdits, Edit, EditScene, is_empty_batch

_SHORTHANDS = {"primitive": "mesh", "color": "material"}
"""The fields of an edit that are short for the same field of a component."""
_COLOR_FIELDS = {
    name: {"color", "emissive", "background"}
    | {field.alias for key, field in kind.model_fields.items() if key.endswith("_color")}
    for name, kind in SETTABLE.items()
}
_STACKING = {"z": "order", "zIndex": "order"}
_OTHER_NAMES = {
    "text": _STACKING,
    "button": _STACKING | {"label": "text", "fontSize": "size", "textColor": "color"},
    "bar": _STACKING | {"label": "text"},
    "image": _STACKING | dict.fromkeys(("src", "image", "texture", "file"), "path") | {"background": "color"},
}
"""What the fields of a game's UI are called elsewhere."""
_CALL_FIELDS = {"edits", "world", "level"}


def normalized_edits(args: EditScene, *, for_engine: bool = False) -> list[Edit]:
    """The call's edits, in order. Raises a `PieError` for one that no scene could apply.

    Components' values and empty updates are checked only `for_engine`. The built-in scene checks them as it goes.
    """
    if not args.edits:
        return [_normalized(args, for_engine)]
    if beside := _given(args):
        raise invalid_edit(f"Give either `edits` or a single edit. Move {_quoted(beside)} into an item of `edits`.")
    edits: list[Edit] = []
    try:
        for edit in args.edits:
            edits.append(_normalized(edit, for_engine))
    except PieError as error:
        raise batch_error(len(edits), error) from None
    return edits


def normalized_arguments(arguments: JsonObject) -> JsonObject | None:
    """The same, as an engine is sent them. None for an empty batch, which leaves an engine nothing to do."""
    if is_empty_batch(arguments):
        return None
    try:
        args = EditScene.model_validate(arguments)
    except ValidationError as error:
        raise invalid_edit(f"Wrong arguments for scene_object_edit: {explain(error)}") from None
    edits = [edit.model_dump(exclude_unset=True, exclude={"edits"}) for edit in normalized_edits(args, for_engine=True)]
    return arguments | {"edits": edits} if args.edits else edits[0]


def batch_error(index: int, error: PieError) -> PieError:
    """The failure of a whole batch, given that of one of its edits."""
    return PieError(error.code, f"edits[{index}]: {error.message} No edit of the batch was applied.", error.details)


def component_edits(edit: Edit) -> ComponentEdits:
    """Its `components`, with the shorthands `primitive` and `color` written out."""
    edits = dict(edit.components or {})
    for field, component in _SHORTHANDS.items():
        if (value := getattr(edit, field)) is not None:
            edits[component] = (edits.get(component) or {}) | {field: value}
    return edits


def updated_fields(edit: Edit) -> set[str]:
    """The names of the object's fields and components that an update sets. Raises if there are none."""
    fields = _given(edit) | edit.model_fields_set & {"parent"}  # A null parent detaches.
    fields = fields - {"action", "target", "components", "remove", *_SHORTHANDS} | component_edits(edit).keys()
    if not fields:
        raise invalid_edit("update needs something to change, such as `position`, `color` or `name`.")
    return fields


def _normalized(edit: Edit, for_engine: bool) -> Edit:
    _check_action(edit)
    if not edit.model_fields_set.isdisjoint(PLACING):
        if edit.scatter and edit.scatter.on:
            edit = edit.model_copy(update={"on": edit.scatter.on})
        _check_placing(edit)
    if for_engine and edit.action == "update":
        updated_fields(edit)
    changes: JsonObject = {}
    if edit.color is not None:
        changes["color"] = to_hex(edit.color)
    if edit.tags:
        changes["tags"] = list(dict.fromkeys(edit.tags))
    if edit.components:
        for field, component in _SHORTHANDS.items():
            long_form = edit.components.get(component, {})
            if (long_form is None or field in long_form) and getattr(edit, field) is not None:
                raise invalid_edit(f"`{field}` is short for `components.{component}.{field}`. Give only one.")
        components = {name: _component(name, fields) for name, fields in edit.components.items()}
        if for_engine:
            components = {name: fields and _validated(name, fields) for name, fields in components.items()}
        if for_engine or components != edit.components:  # Validation may make 1 into True, which Python finds equal.
            changes["components"] = components
    return edit.model_copy(update=changes) if changes else edit


def _check_action(edit: Edit) -> None:
    if edit.action is None:
        raise invalid_edit("Give an `action`: create, update, duplicate or destroy.")
    if edit.action == "create":
        if edit.target is not None:
            raise invalid_edit(
                "create takes no `target`. Use `name` to name the new object, and `parent` to put it under one."
            )
    elif edit.prefab:
        raise invalid_edit(f"Only create takes a `prefab`. Leave it out to {edit.action} an object.")
    elif edit.target is None:
        raise invalid_edit(f"To {edit.action} an object, give its id, path or name as `target`.")
    elif edit.action in ("destroy", "revert", "unlink") and (extra := _given(edit) - {"action", "target"}):
        raise invalid_edit(f"{edit.action} takes only a `target`. Leave out {_quoted(extra)}.")


def _check_placing(edit: Edit) -> None:
    if not edit.beside and (edit.side or edit.gap):
        raise invalid_edit(
            "`side` and `gap` go with `beside`, which names the other object. `scatter` has its own `gap`."
        )
    for one, other in (("size", "scale"), ("beside", "position"), ("scatter", "beside"), ("scatter", "align")):
        if getattr(edit, one) is not None and getattr(edit, other) is not None:
            raise invalid_edit(f"Give either `{one}` or `{other}`.")
    if edit.on and edit.align and edit.align.y:
        raise invalid_edit("`on` sets the height. Leave out `align.y`.")
    if edit.scatter and edit.action == "update":
        raise invalid_edit("`scatter` makes new objects. Use it with create, or with duplicate for copies of `target`.")
    if edit.scatter and not (edit.on or edit.scatter.area):
        raise invalid_edit('`scatter` needs a surface, as in "on": "Ground", or an `area` about `position`.')


def places(args: EditScene) -> bool:
    """Whether any of its edits measures objects."""
    return any(edit.on or edit.beside or edit.size or edit.align or edit.scatter for edit in args.edits or [args])


def _component(name: str, fields: JsonObject | None) -> JsonObject | None:
    """`data`, and an engine's own components, are passed on as they are."""
    if not fields or name not in SETTABLE:
        return fields
    if name in _OTHER_NAMES:
        fields = _respelled(name, fields)
    return {field: _component_value(name, field, value) for field, value in fields.items()}


def _respelled(name: str, fields: JsonObject) -> JsonObject:
    """A field that is given under both of its names is left for the check of fields to refuse."""
    names = {other: own for other, own in _OTHER_NAMES[name].items() if own not in fields}
    fields = {names.get(field, field): value for field, value in fields.items()}
    if name != "text" and isinstance(size := fields.get("size"), list) and len(size) == 2:
        return {"width": size[0], "height": size[1]} | {key: value for key, value in fields.items() if key != "size"}
    return fields


def _component_value(name: str, field: str, value: object) -> object:
    if field in _COLOR_FIELDS[name] and value is not None:
        return to_hex(value, f"components.{name}.{field}")
    if (name, field) == ("material", "tiling") and isinstance(value, int | float):
        return [value, value]
    if isinstance(value, dict) and value and value.keys() == set(axes := "xyz"[: len(value)]):
        return [value[axis] for axis in axes]
    return value


def _validated(name: str, fields: JsonObject) -> JsonObject:
    """Each value is checked by itself, since only the provider knows the component's others."""
    if name == "data":
        try:
            Components(data={key: value for key, value in fields.items() if value is not None})
        except ValidationError as error:
            raise invalid_edit(f"components.{explain(error)}") from None
    if name not in SETTABLE:
        return fields
    known = [str(field.alias) for field in SETTABLE[name].model_fields.values()]
    if (unknown := min(fields.keys() - known, default=None)) is not None:
        raise invalid_edit(f'components.{name}: there is no field "{unknown[:100]}".{nearest_or_all(unknown, known)}')
    try:
        return _with_optional_fields(name).model_validate(fields).model_dump(mode="json", exclude_unset=True)
    except ValidationError as error:
        raise invalid_edit(f"components.{name}.{explain(error)}") from None


@cache
def _with_optional_fields(name: str) -> type[Frozen]:
    fields: JsonObject = {
        key: (field.rebuild_annotation() | None, None) for key, field in SETTABLE[name].model_fields.items()
    }
    return create_model(name, __base__=Frozen, **fields)


def _given(edit: Edit) -> set[str]:
    return {field for field in edit.model_fields_set - _CALL_FIELDS if getattr(edit, field) is not None}


def _quoted(fields: set[str]) -> str:
    return listing([f"`{field}`" for field in sorted(fields)])


def invalid_edit(message: str) -> PieError:
    return PieError(ErrorCode.INVALID_ARGUMENTS, message)
