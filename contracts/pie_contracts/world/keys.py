"""The names of keyboard keys, and the other spellings that are accepted."""

import string

from pie_contracts.errors import ErrorCode, PieError, did_you_mean

_NAMED = ("space", "up", "down", "left", "right", "enter", "escape", "tab", "backspace", "shift", "control", "alt")
_KEYS = (*_NAMED, *string.ascii_lowercase, *string.digits, *(f"f{number}" for number in range(1, 13)))
KEY_NAMES = f"There are a to z, 0 to 9, f1 to f12, {', '.join(_NAMED)}."
# As browsers and Unity spell them.
SPELLINGS = (
    {key: key for key in _KEYS}
    | {" ": "space", "spacebar": "space", "return": "enter", "esc": "escape", "ctrl": "control"}
    | {f"key{letter}": letter for letter in string.ascii_lowercase}
    | {f"{prefix}{digit}": digit for prefix in ("digit", "alpha") for digit in string.digits}
    | {name: way for way in ("up", "down", "left", "right") for name in (f"arrow{way}", f"{way}arrow")}
    | {
        name: key
        for key in ("shift", "control", "alt")
        for side in ("left", "right")
        for name in (key + side, side + key)
    }
)


def key_named(name: str) -> str:
    if key := SPELLINGS.get(name.casefold()):
        return key
    hint = did_you_mean(name, SPELLINGS) or f" {KEY_NAMES}"
    raise PieError(ErrorCode.INVALID_ARGUMENTS, f'There is no key "{name}".{hint}')
