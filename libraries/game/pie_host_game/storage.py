"""A game's saved data: JSON values by key, which last across its levels."""

import json
from collections.abc import Callable, Mapping
from weakref import WeakSet

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.wording import counted
from pie_contracts.world.storage import (
    MAX_CHARACTERS,
    MAX_DEPTH,
    MAX_KEY_CHARACTERS,
    MAX_KEYS,
    StoredValues,
    UseStorage,
)


class Unseen:
    """The keys whose values one reader has yet to be told."""

    def __init__(self, keys: set[str]) -> None:
        self.keys = keys


class Storage:
    """Each value is kept as its JSON text, which is how it goes to and from JavaScript."""

    def __init__(self, values: JsonObject | None = None) -> None:
        self.texts: dict[str, str] = {}
        self.on_change: Callable[[], None] = lambda: None
        self._size = 0
        self._readers = WeakSet[Unseen]()
        self.write({key: to_json(value) for key, value in (values or {}).items()})

    def values(self) -> JsonObject:
        return {key: _value_of(text) for key, text in self.texts.items()}

    def follow(self) -> Unseen:
        self._readers.add(unseen := Unseen(set(self.texts)))
        return unseen

    def write(self, texts: Mapping[str, str | None], by: Unseen | None = None) -> None:
        """All of them, or none. None removes a key."""
        if not (changes := {key: text for key, text in texts.items() if text != self.texts.get(key)}):
            return
        size, count = self._size, len(self.texts)
        for key, text in changes.items():
            if key in self.texts:
                size, count = size - len(key) - len(self.texts[key]), count - 1
            if text is not None:
                _check(key, text)
                size, count = size + len(key) + len(text), count + 1
        if size > MAX_CHARACTERS or count > MAX_KEYS:
            limit = f"A game's storage holds {MAX_KEYS:,} keys, and {MAX_CHARACTERS:,} characters of JSON in all."
            raise PieError(ErrorCode.TOO_LARGE, f"{limit} Store less, or remove some keys.")
        self._size = size
        for key, text in changes.items():
            if text is None:
                del self.texts[key]
            else:
                self.texts[key] = text
        for reader in self._readers:
            if reader is not by:
                reader.keys.update(changes)
        self.on_change()


def _value_of(text: str) -> object:
    """JavaScript writes numbers below 1e21 without an exponent, and the bus has no room for them as integers."""
    return json.loads(text, parse_int=lambda digits: int(digits) if len(digits) < 19 else float(digits))


def _check(key: str, text: str) -> None:
    if not 0 < len(key) <= MAX_KEY_CHARACTERS:
        message = f'A key of the storage has 1 to {MAX_KEY_CHARACTERS} characters, unlike "{key[:100]}".'
        raise PieError(ErrorCode.INVALID_ARGUMENTS, message)
    try:
        layer = [_value_of(text)]
        to_json(layer).encode()
    except (ValueError, RecursionError, PieError):
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f'The value for "{key}" is not JSON.') from None
    for _ in range(MAX_DEPTH + 1):
        holders = (each.values() if isinstance(each, dict) else each for each in layer if isinstance(each, dict | list))
        if not (layer := [member for holder in holders for member in holder]):
            return
    raise PieError(ErrorCode.TOO_LARGE, f'The value for "{key}" is nested more than {MAX_DEPTH} deep.')


def use_storage(storage: Storage, args: UseStorage, world: str) -> StoredValues:
    """What `scene_storage` does."""
    removed = dict.fromkeys(storage.texts if args.clear else args.remove)
    storage.write(removed | {key: to_json(value) for key, value in args.set.items()})
    summary = f"The game's storage has {counted(len(storage.texts), 'key')}."
    return StoredValues(world=world, summary=summary, storage=storage.values())
