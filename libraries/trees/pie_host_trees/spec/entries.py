"""Blackboard values as authors write them: Pie's typed entries, or plain JSON."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from pie_contracts import JsonObject
from pie_host_trees.spec.faults import Faults, SpecModel, one_of
from pie_host_trees.spec.limits import MAX_KEYS, MAX_NAME_LENGTH
from pie_host_trees.spec.values import checked_size, from_text, is_number, same

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]

_TYPES = ("string", "bool", "int", "float", "number", "json", "null")
_TYPED_FIELDS = ("stringValue", "boolValue", "intValue", "numberValue", "jsonValue")
_EMPTY = {"string": "", "bool": False, "int": 0, "float": 0.0, "number": 0.0}


class TypedValue(SpecModel):
    """A value in Pie's form, with a `type` and a field for each type."""

    key: Name | None = None
    type: Annotated[str, one_of("entry type", _TYPES)] | None = None
    value: Any = None
    string_value: str | None = None
    bool_value: bool | None = None
    int_value: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None
    number_value: float | None = None
    json_value: Annotated[Any, AfterValidator(lambda raw: from_text(raw) if isinstance(raw, str) else raw)] = None

    def _by_type(self) -> dict[str, Any]:
        return {
            "string": self.string_value,
            "bool": self.bool_value,
            "int": self.int_value,
            "float": self.number_value,
            "json": self.json_value,
        }

    def conflict(self) -> str | None:
        given = [item for item in (self.value, *self._by_type().values()) if item is not None]
        if self.type is None:
            return 'It has several values. Give one, or a "type" that says which counts.' if len(given) > 1 else None
        value, typed = self.plain(), self._by_type().get("float" if self.type == "number" else self.type)
        if typed is not None and not same(typed, value):
            return f'Its "value" differs from its field for type "{self.type}". Give only one of them.'
        if self.type in _EMPTY and not value and any(given):
            return f'Its value is not in the field for type "{self.type}". Give it as "value", with no type.'
        if self.type in _EMPTY and not (
            type(value) is type(_EMPTY[self.type]) or (self.type in ("float", "number") and is_number(value))
        ):
            return f'Its value is not of type "{self.type}".'
        return None

    def plain(self) -> Any:
        if self.type == "null":
            return None
        typed = self._by_type()
        choices = typed.values() if self.type is None else [typed["float" if self.type == "number" else self.type]]
        return next((item for item in (self.value, *choices) if item is not None), _EMPTY.get(self.type or ""))


class _Entry(TypedValue):
    key: Name


def plain_value(raw: Any) -> Any:
    """A condition's `value`, which may be a typed entry."""
    if isinstance(raw, dict) and (raw.get("type") in _TYPES or any(field in raw for field in _TYPED_FIELDS)):
        return TypedValue.model_validate(raw).plain()
    return raw


def read_entries(raw: object, path: str = "entries") -> JsonObject:
    """Values by key, from a list of entries or an object of plain values. None stands for "remove the key"."""
    faults, values = Faults(), {}
    if isinstance(raw, list | dict) and len(raw) > MAX_KEYS:
        faults.add(path, f"A blackboard holds at most {MAX_KEYS:,} keys.")
    elif isinstance(raw, list | dict):
        if isinstance(raw, list):
            items = [(f"{path}[{index}]", item) for index, item in enumerate(raw)]
        else:
            items = [(f"{path}.{key}"[:200], {"key": key, "value": value}) for key, value in raw.items()]
        for where, item in items:
            if isinstance(item, dict) and item.get("key") == "":
                faults.add(where.removesuffix("."), "A key cannot be empty.")
            elif entry := faults.read(_Entry, item, where):
                values[entry.key] = entry.plain()
                try:
                    checked_size(values[entry.key])
                except ValueError as error:
                    faults.add(where, str(error))
    elif raw is not None:
        faults.add(path, 'Give an object such as {"hp": 3}, or a list of entries such as {"key": "hp", "value": 3}.')
    faults.raise_if_any("The blackboard")
    return values


def typed_entries(values: Mapping[str, Any]) -> list[JsonObject]:
    """Pie's entries. Each has its value once, so that one which is changed and written back has one meaning."""
    return [{"key": key, **_typed(value)} for key, value in values.items()]


def _typed(value: object) -> JsonObject:
    match value:
        case None:
            return {"type": "null"}
        case str():
            return {"type": "string", "stringValue": value}
        case bool():
            return {"type": "bool", "boolValue": value}
        case int():
            return {"type": "int", "intValue": value}
        case float():
            return {"type": "float", "numberValue": value}
    return {"type": "json", "jsonValue": json.dumps(value, ensure_ascii=False)}
