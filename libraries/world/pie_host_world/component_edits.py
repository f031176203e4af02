"""Adding, changing and removing an object's components."""

from pydantic import ValidationError
from pydantic.alias_generators import to_camel

from pie_contracts import JsonObject
from pie_contracts.errors import did_you_mean, explain, nearest_or_all
from pie_contracts.world.components import CAMERA_DEFAULTS, SETTABLE, Components, foreign_joint_fields
from pie_contracts.world.edits import invalid_edit
from pie_contracts.world.scene import ComponentEdits
from pie_host_world.component_guide import guide_to
from pie_host_world.scene import shared_components

_LETTERING = {"fontFamily": "font", "fontSize": "size", "fontWeight": "bold", "weight": "bold"}
_OTHER_NAMES = {
    "material": {"map": "texture", "image": "texture", "repeat": "tiling", "textureScale": "tileSize"},
    "environment": {
        "sky": "skyColor",
        "background": "skyColor",
        "ambient": "ambientIntensity",
        "fog": "fogFar",
        "fogDensity": "fogFar",
        "fogStart": "fogNear",
        "fogEnd": "fogFar",
    },
    "particles": {"count": "burst", "startColor": "color", "startSize": "size", "emitting": "enabled"},
    "text": _LETTERING,
    "button": _LETTERING,
}
_IMPORTED = ("skin", "source")
_FIELDS = {name: [to_camel(field) for field in kind.model_fields] for name, kind in SETTABLE.items()}


def edited(components: Components, edits: ComponentEdits) -> Components:
    """Fields that are not given stay. Null removes a component or a key of `data`, and resets a field."""
    values = components.model_dump(exclude_defaults=True)
    for name, fields in edits.items():
        if name in _IMPORTED:
            _check_unchanged(name, fields, values.get(name))
        elif name != "data" and name not in SETTABLE:
            hint = nearest_or_all(name, [*SETTABLE, "data"])
            raise invalid_edit(f'components: there is no component "{name[:100]}".{hint}')
        elif fields is None:
            values.pop(name, None)
        else:
            values[name] = _merged(name, values.get(name), fields)
    if (
        edits.get("joint") is not None
        and not components.joint
        and not {"rigidBody", "characterController"} & {*values, *edits}
    ):
        values["rigidBody"] = {}
    if "mesh" in edits and "index" not in values.get("mesh", {}):
        values.pop("skin", None)
    if "index" in values.get("mesh", {}) and (edits.get("material") or {}).get("texture"):
        raise invalid_edit(
            "components.material.texture is for primitives. An imported mesh keeps its own; `color` tints it."
        )
    try:
        return shared_components(values)
    except ValidationError as error:
        wrong = error.errors()[0]["loc"][:1]
        guide = "".join(f"\n{guide_to(name)}" for name in SETTABLE if (name,) == wrong)
        raise invalid_edit(f"components.{explain(error)}{guide}") from None
    except ValueError as error:
        raise invalid_edit(f"components: {error}.") from None


def _merged(name: str, old: JsonObject | None, fields: JsonObject) -> JsonObject:
    if name == "data":
        return {key: value for key, value in ((old or {}) | fields).items() if key not in fields or value is not None}
    _check_fields(name, fields)
    if name == "mesh" and "index" in fields:
        _check_unchanged("mesh.index", fields["index"], (old or {}).get("index"))
    if name == "mesh" and fields.get("primitive"):
        fields = fields | {"index": None}
    if name == "joint" and old and fields.get("type", old.get("type")) != old.get("type"):
        old = _for_type(old, fields["type"])
    if name == "camera":
        return _camera(old, fields)
    return _without_nulls((old or {}) | fields)


def _camera(old: JsonObject | None, fields: JsonObject) -> JsonObject:
    """A change of projection drops the value that only the other one has, as an end to `follow` does what needs it."""
    kept, unset = dict(old or {}), [field for field, value in fields.items() if value is None]
    projection = "orthographic" if (kept | fields).get("projection") == "orthographic" else "perspective"
    if projection == "orthographic":
        kept.pop("fov", None)
    if projection != kept.get("projection", "perspective") or (projection == "perspective" and "follow" in unset):
        kept.pop("height", None)
    if "follow" in unset:
        kept.pop("firstPerson", None)
    if projection == "perspective" and kept.get("near") == 0:
        del kept["near"]
    defaults = dict(CAMERA_DEFAULTS[projection])
    if projection == "perspective" and (old is not None or "far" in fields):
        del defaults["far"]  # Without one, it sees for ever.
    return defaults | _without_nulls(kept | fields)


def _for_type(joint: JsonObject, kind: object) -> JsonObject:
    """A change of type drops the values that the new one lacks."""
    lacking = [to_camel(field) for field in foreign_joint_fields(str(kind or "hinge"))]
    return {field: value for field, value in joint.items() if field not in lacking}


def _check_fields(name: str, fields: JsonObject) -> None:
    for field in fields:
        if field not in (known := _FIELDS[name]):
            problem = f'components.{name}: there is no field "{field[:100]}".{_hint(name, field, known)}'
            raise invalid_edit(f"{problem}\n{guide_to(name)}")


def _hint(name: str, field: str, known: list[str]) -> str:
    """Models guess at the names that other engines use."""
    if "shadow" in field.lower() and name in ("mesh", "material", "light"):
        return f" Use {'light' if name == 'light' else 'material'}.shadows."
    return f" Use `{meant}`." if (meant := _OTHER_NAMES.get(name, {}).get(field)) else did_you_mean(field, known)


def _without_nulls(fields: JsonObject) -> JsonObject:
    return {field: value for field, value in fields.items() if value is not None}


def _check_unchanged(name: str, given: object, present: object) -> None:
    """What was read from an object can be sent back whole."""
    if isinstance(given, dict):
        given = {field: tuple(value) if isinstance(value, list) else value for field, value in given.items()}
    if given != present:
        raise invalid_edit(f"components.{name} comes from scene_import, and cannot be edited.")
