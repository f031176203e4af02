"""What the log keeps of a call's values: their beginning, without secrets, in time that their size does not affect."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from pie_contracts import Capability, JsonObject
from pie_contracts.bus.schema_walk import resolve_reference, walk_schema
from pie_host_project.secrets.redaction import REDACTED, is_harmless, is_secret_name, plain_name, redact

_MAX_ARGUMENT_CHARACTERS = 16_000
_MAX_RESULT_CHARACTERS = 4_000
_ITEM_CHARACTERS = 20
"""What any value costs, so that many small ones are cut too."""
_MIN_CHARACTERS = 200
"""What a field may still have after a long one, so that a file's path is not lost behind its content."""
_MAX_EXCESS_CHARACTERS = 2_000
_MAX_DEPTH = 12
_MAX_PLAIN_ITEMS = 64
_SCALARS = frozenset({int, float, bool, type(None)})
_MAX_SECRETS = 16


@dataclass(frozen=True)
class _Fields:
    """What a capability's schema says about secrets."""

    schema: JsonObject | None = None
    secret: frozenset[str] = frozenset()
    expected: frozenset[str] | None = None
    """If it takes secrets: the arguments that it has. Any other may be a secret under a wrong name."""

    @classmethod
    def of(cls, schema: JsonObject) -> Self:
        if secret := frozenset(map(plain_name, _write_only(schema))):
            return cls(schema, secret, frozenset(map(plain_name, schema.get("properties", ()))))
        return cls(schema)


def _write_only(root: JsonObject) -> Iterator[str]:
    for schema in walk_schema(root):
        if isinstance(properties := schema.get("properties"), dict):
            yield from (name for name, field in properties.items() if _is_write_only(field, root))


def _is_write_only(field: object, root: JsonObject) -> bool:
    if not isinstance(field, dict):
        return False
    referred = resolve_reference(root, str(field["$ref"])) if "$ref" in field else None
    inner = [field.get("items"), field.get("additionalProperties"), *field.get("anyOf", ()), *field.get("oneOf", ())]
    marked = any(isinstance(each, dict) and each.get("writeOnly") for each in (field, referred))
    return marked or any(_is_write_only(each, root) for each in inner)


_NO_FIELDS = _Fields()
_UNRESOLVED_TOOL_CALL = _Fields(expected=frozenset({"tool"}))


class ExcerptMaker:
    """Makes calls' excerpts. It caches what each schema says about secrets, and remembers the latest secrets."""

    def __init__(self, token: str) -> None:
        self._token = token
        self._fields: dict[str, _Fields] = {}
        self.declared_secrets: deque[str] = deque(maxlen=_MAX_SECRETS)
        """The latest values of `writeOnly` arguments, such as a key that is only in memory."""

    def of_call(
        self, name: str, capability: Capability | None, arguments: object, known: Sequence[str] = ()
    ) -> "CallExcerpt":
        if not capability:
            fields = _UNRESOLVED_TOOL_CALL if name == "tool_call" else _NO_FIELDS
        elif (fields := self._fields.get(name, _NO_FIELDS)).schema is not capability.input_schema:
            fields = self._fields[name] = _Fields.of(capability.input_schema)
        return CallExcerpt(arguments, fields, [self._token, *known], self.declared_secrets)


class CallExcerpt:
    """What the log keeps of one call. A secret in its arguments is also taken out of its result and its error."""

    __slots__ = ("_found", "_known", "_left", "_remembered", "_secret_names", "arguments", "hides_result")

    def __init__(self, arguments: object, fields: _Fields, known: list[str], remembered: deque[str]) -> None:
        self._secret_names = fields.secret
        self.hides_result = False
        self._remembered = remembered
        self._known = [*known, *remembered]
        self._found: list[str] = []
        self._left = _MAX_ARGUMENT_CHARACTERS
        if fields.expected is None or arguments is None:
            self.arguments = arguments if self._can_keep(arguments) else self._value(arguments, 0)
        elif isinstance(arguments, dict):
            self.arguments = self._mapping(arguments, 0, fields.expected)
        else:
            self.arguments = self._hide(arguments)
        # Only now, or a caller could hide one argument from the log by repeating it as a password.
        self._known += self._found

    def of(self, value: object) -> Any:
        self._left = _MAX_RESULT_CHARACTERS
        return value if self._can_keep(value) else self._value(value, 0)

    def _can_keep(self, value: object) -> bool:
        """Most values need no change, and this finds that out for less than it costs to copy them."""
        if self._secret_names or not _is_small_and_plain(value):
            return False
        try:
            text = to_json(value).decode()
        except PydanticSerializationError:
            return False
        return "image" not in text and "mimeType" not in text and is_harmless(text, self._known)

    def _value(self, value: object, depth: int) -> object:
        self._left -= _ITEM_CHARACTERS
        if type(value) in _SCALARS:
            return value
        if isinstance(value, str):
            return self._text(value)
        if depth > _MAX_DEPTH:
            return "[cut: nested too deep]"
        if isinstance(value, dict):
            return self._mapping(value, depth)
        if isinstance(value, (list, tuple)):
            return self._sequence(value, depth)
        if isinstance(value, bytes):
            return f"[{len(value):,} bytes]"
        if isinstance(value, BaseModel):  # Not dumped, which would take time for all of it.
            aliases = {name: field.alias for name, field in type(value).model_fields.items()}
            return self._mapping({aliases.get(name) or name: each for name, each in value if each is not None}, depth)
        return self._text(str(value))

    def _text(self, text: str) -> str:
        if text.startswith("data:image/") and ";base64," in text[:40]:
            return _image_size(text)
        limit = self._left if self._left > _MIN_CHARACTERS else _MIN_CHARACTERS
        kept = redact(text, limit, self._secret_names, self._known)
        if len(text) > limit:
            self._left -= limit
            return f"{kept}[cut: {len(text) - limit:,} more characters]"
        self._left -= len(text)
        return kept

    def _mapping(self, value: dict[Any, object], depth: int, expected: frozenset[str] | None = None) -> JsonObject:
        kept: JsonObject = {}
        for index, (key, item) in enumerate(value.items()):
            if self._left < -_MAX_EXCESS_CHARACTERS:
                kept["[cut]"] = f"{len(value) - index:,} more fields"
                break
            if not (isinstance(key, str) and len(key) < 16 and key.isascii()):
                key = str(self._value(key, depth))
            if is_secret_name(key[-64:], self._secret_names):
                kept[key] = self._hide(item, declared=plain_name(key) in self._secret_names)
            elif (key == "value" and self._is_secret(value.get("name"))) or (
                expected is not None and plain_name(key) not in expected
            ):
                kept[key] = self._hide(item)
            elif key == "data" and isinstance(item, str) and ("mimeType" in value or value.get("type") == "image"):
                kept[key] = _image_size(item)
            else:
                kept[key] = self._value(item, depth + 1)
        return kept

    def _sequence(self, value: list[object] | tuple[object, ...], depth: int) -> list[object]:
        kept: list[object] = []
        after_secret_option = False
        for item in value:
            if self._left < (0 if kept else -_MAX_EXCESS_CHARACTERS):
                kept.append(f"[cut: {len(value) - len(kept):,} more items]")
                break
            kept.append(self._hide(item) if after_secret_option else self._value(item, depth + 1))
            after_secret_option = isinstance(item, str) and item.startswith("--") and self._is_secret(item)
        return kept

    def _is_secret(self, name: object) -> bool:
        return isinstance(name, str) and is_secret_name(name[-64:], self._secret_names)

    def _hide(self, value: object, *, declared: bool = False) -> object:
        self._left -= _ITEM_CHARACTERS
        if value is None or isinstance(value, bool) or value == "":
            return value
        if isinstance(value, (str, int)) and 4 <= len(secret := str(value)) <= _MAX_ARGUMENT_CHARACTERS:
            if len(self._found) < _MAX_SECRETS:
                self._found.append(secret)
            if declared and len(secret) >= 8 and " " not in secret and secret not in self._remembered:
                self._remembered.append(secret)
        return REDACTED


def _is_small_and_plain(value: object) -> bool:
    items: list[Any] = [value]
    characters = 0
    for item in items:
        kind = type(item)
        if kind is str:
            characters += len(item)
        elif kind not in _SCALARS:
            if (kind is not dict and kind is not list) or len(items) + len(item) > _MAX_PLAIN_ITEMS:
                return False
            items += item
            if kind is dict:
                items += item.values()
    return characters <= _MAX_RESULT_CHARACTERS


def _image_size(base64: str) -> str:
    return f"[about {len(base64) * 3 // 4:,} bytes]"
