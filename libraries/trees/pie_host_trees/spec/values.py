"""The JSON values that blackboards and arguments hold."""

import json
import math
import re
from typing import Any

from pie_host_trees.spec.limits import MAX_VALUE_DEPTH, MAX_VALUE_SIZE

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_TOO_DEEP = f"It is nested more than {MAX_VALUE_DEPTH} deep."


def checked_size(value: object) -> int:
    """Items plus characters. Raises ValueError for what is not JSON, or is beyond the limits."""
    size, pending = 1, [(value, 0)]
    while pending:
        item, depth = pending.pop()
        if isinstance(item, str):
            size += len(item)
            if not item.isascii() and _SURROGATE.search(item):
                raise ValueError("Text must be valid Unicode.")
        elif isinstance(item, dict | list | tuple):
            if depth == MAX_VALUE_DEPTH:
                raise ValueError(_TOO_DEEP)
            size += len(item)
            if isinstance(item, dict):
                if not all(isinstance(key, str) for key in item):
                    raise ValueError("An object's keys must be text.")
                item = [*item, *item.values()]
            pending.extend((part, depth + 1) for part in item)
        elif isinstance(item, float):
            if not math.isfinite(item):
                raise ValueError("A number must be finite.")
        elif isinstance(item, int):
            if not -(2**63) <= item < 2**63:
                raise ValueError("An integer must fit in 64 bits.")
        elif item is not None:
            raise ValueError(f"It must be JSON, not {type(item).__name__}.")
        if size > MAX_VALUE_SIZE:
            raise ValueError(f"It has more than {MAX_VALUE_SIZE:,} items and characters.")
    return size


def from_text(text: str) -> Any:
    try:
        value = json.loads(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except ValueError as error:
        raise ValueError(f"The text is not JSON: {error}.") from None
    checked_size(value)
    return value


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def same(a: object, b: object) -> bool:
    """JSON's equality: 1 is 1.0, but unlike in Python it is not true."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(item, b[key]) for key, item in a.items())
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(same, a, b))
    return a == b and isinstance(a, bool) == isinstance(b, bool)
