"""Tests of blackboard keys, with Pie's comparisons."""

import json
import operator
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from pie_host_trees.spec.entries import Name, plain_value
from pie_host_trees.spec.faults import SpecModel, one_of
from pie_host_trees.spec.values import is_number, same

Compare = Callable[[Any, Any], bool]


def _ordering(compare: Compare) -> Compare:
    return lambda a, b: is_number(a) and is_number(b) and compare(a, b)


_UNARY: dict[str, Compare] = {
    "is_set": lambda a, _: a is not None,
    "is_not_set": lambda a, _: a is None,
    "always_true": lambda a, _: True,
}
_BINARY: dict[str, tuple[str, Compare]] = {
    "is_equal": ("==", lambda a, b: a is not None and same(a, b)),
    "is_not_equal": ("!=", lambda a, b: a is None or not same(a, b)),
    "is_greater": (">", _ordering(operator.gt)),
    "is_greater_or_equal": (">=", _ordering(operator.ge)),
    "is_smaller": ("<", _ordering(operator.lt)),
    "is_smaller_or_equal": ("<=", _ordering(operator.le)),
}
_OPERATORS = _UNARY | {word: compare for word, (_, compare) in _BINARY.items()}
_SYMBOLS = {word: symbol for word, (symbol, _) in _BINARY.items()}
_Operator = Annotated[str, one_of("operator", _OPERATORS, {symbol: word for word, symbol in _SYMBOLS.items()})]


class Comparison(SpecModel):
    """One key against a value or another key; or all, or any, of several comparisons."""

    key: Name | None = None
    op: _Operator | None = None
    value: Annotated[Any, AfterValidator(plain_value)] = None
    value_key: Name | None = None
    all: Annotated[list["Comparison"], Field(min_length=1)] | None = None
    any: Annotated[list["Comparison"], Field(min_length=1)] | None = None

    @cached_property
    def _has_operand(self) -> bool:
        return bool({"value", "value_key"} & self.model_fields_set)

    @cached_property
    def operator(self) -> str:
        return self.op or ("is_equal" if self._has_operand else "is_set")

    @cached_property
    def keys(self) -> tuple[str, ...]:
        inner = [key for part in self.all or self.any or () for key in part.keys]
        return tuple(dict.fromkeys(key for key in (self.key, self.value_key, *inner) if key))

    @cached_property
    def text(self) -> str:
        if parts := self.all or self.any:
            texts = [part.text if part.key else f"({part.text})" for part in parts]
            return (" and " if self.all else " or ").join(texts)[:200]
        if self.operator in _UNARY:
            return f"{self.key or ''} {self.operator}".strip()
        operand = self.value_key or json.dumps(self.value, ensure_ascii=False)[:60]
        return f"{self.key} {_SYMBOLS[self.operator]} {operand}"

    def holds(self, look_up: Callable[[str], Any]) -> bool:
        if self.all:
            return all(part.holds(look_up) for part in self.all)
        if self.any:
            return any(part.holds(look_up) for part in self.any)
        operand = look_up(self.value_key) if self.value_key else self.value
        return _OPERATORS[self.operator](look_up(self.key or ""), operand)

    def conflict(self) -> str | None:
        if self.all or self.any:
            alone = len(self.model_fields_set & Comparison.model_fields.keys()) == 1
            return None if alone else 'Give one of "key", "all" and "any". Each part has its own "op" and "value".'
        if not self.key and self.operator != "always_true":
            return 'It needs "key", or a list of comparisons as "all" or "any".'
        if self.operator in _UNARY:
            return None
        if not self._has_operand:
            return f'"{self.operator}" needs "value" or "valueKey".'
        if self.operator not in ("is_equal", "is_not_equal") and not self.value_key and not is_number(self.value):
            return f'"{self.operator}" compares numbers, so "value" must be one.'
        return None
