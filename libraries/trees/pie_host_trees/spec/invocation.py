"""Naming an action: its arguments, which may refer to the blackboard, and where its result goes."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from pie_contracts import JsonObject
from pie_host_trees.spec.entries import Name
from pie_host_trees.spec.faults import SpecModel, unknown
from pie_host_trees.spec.values import from_text

T = TypeVar("T")

KEY, LITERAL = "$key", "$literal"


def fill(template: Any, look_up: Callable[[str], Any]) -> Any:
    """A copy in which each `{"$key": NAME}` is that key's value, and each `{"$literal": X}` is X untouched."""
    if isinstance(template, list):
        return [fill(item, look_up) for item in template]
    if not isinstance(template, dict):
        return template
    if len(template) == 1:
        [(word, item)] = template.items()
        if word == LITERAL:
            return item
        if word == KEY and isinstance(item, str):
            return look_up(item)
        if word.startswith("$") and word != KEY:
            raise ValueError(unknown("reference", word, (KEY, LITERAL)))
    if KEY in template:
        raise ValueError(f'A reference is {{"{KEY}": "name"}}, with no other field.')
    return {name: fill(item, look_up) for name, item in template.items()}


class FixedArguments(dict[str, Any]):
    """Arguments that are the same in every run, and are never changed. What is worked out from them can be kept."""

    def __init__(self, arguments: JsonObject) -> None:
        super().__init__(arguments)
        self.derived: dict[str, tuple[object, Any]] = {}


def derived(arguments: JsonObject, purpose: str, function: Callable[[JsonObject], T]) -> T:
    """`function(arguments)`. For fixed ones, the latest for each purpose is kept."""
    if not isinstance(arguments, FixedArguments):
        return function(arguments)
    if not (kept := arguments.derived.get(purpose)) or kept[0] is not function:
        kept = arguments.derived[purpose] = function, function(arguments)
    value: T = kept[1]
    return value


def _template(arguments: JsonObject) -> JsonObject:
    fill(arguments, lambda key: None)
    return arguments


_Template = Annotated[
    JsonObject, BeforeValidator(lambda raw: from_text(raw) if isinstance(raw, str) else raw), AfterValidator(_template)
]


class ActionInvocation(SpecModel):
    """An action with its arguments. `action` is optional only because a condition may test keys instead."""

    action: Name = ""
    args: _Template | None = None
    args_json: _Template | None = None
    result_key: Name | None = None
    result_fields: dict[Name, Name] = Field(default_factory=dict)

    def arguments(self, look_up: Callable[[str], Any]) -> Any:
        return fill(self.args or self.args_json or {}, look_up)

    @cached_property
    def referred_keys(self) -> list[str]:
        keys: list[str] = []
        self.arguments(keys.append)
        return keys

    @cached_property
    def fixed_arguments(self) -> FixedArguments | None:
        """If they refer to no key."""
        arguments = None if self.referred_keys else self.arguments(lambda _key: None)
        return FixedArguments(arguments) if isinstance(arguments, dict) else None

    def conflict(self) -> str | None:
        if not self.action:
            return 'It needs "action": the name of a registered action.'
        if self.args and self.args_json:
            return 'Give "args" or "argsJson", not both.'
        return None
