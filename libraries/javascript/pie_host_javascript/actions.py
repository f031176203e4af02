"""Checking what `registerAction` was given."""

import functools
from collections.abc import Iterable
from pathlib import Path

from pydantic import ConfigDict, Field, ValidationError

from pie_contracts import ErrorCode, Model, PieError
from pie_contracts.bus.codec import pack
from pie_contracts.errors import explain
from pie_contracts.model import JsonObject
from pie_contracts.workers.trees import MAX_ACTIONS, ActionInfo, ActionResult, Name


class DeclaredAction(Model):
    model_config = ConfigDict(extra="forbid")

    name: Name
    description: str = Field(default="", max_length=2000)
    parameters: JsonObject = Field(default_factory=dict)
    long: bool = False
    tree_id: Name | None = None


@functools.cache
def actions_source() -> str:
    """It declares the classes `Signal` and `Actions`."""
    return Path(__file__).with_name("actions.js").read_text("utf-8")


def checked_actions(given: list[JsonObject]) -> list[DeclaredAction]:
    if len(given) > MAX_ACTIONS:
        raise PieError(ErrorCode.TOO_LARGE, f"It registers more than {MAX_ACTIONS:,} actions.")
    return [_checked(fields) for fields in given]


def offers(actions: Iterable[DeclaredAction]) -> dict[str | None, list[ActionInfo]]:
    """By the tree that they are for. Each needs a lease of its own."""
    grouped: dict[str | None, list[ActionInfo]] = {}
    for each in actions:
        schema = _closed(each.parameters)
        info = ActionInfo(name=each.name, description=each.description, input_schema=schema, long=each.long)
        grouped.setdefault(each.tree_id, []).append(info)
    return grouped


def _closed(schema: JsonObject) -> JsonObject:
    """JSON Schema lets a misspelled argument through, unless it is told not to."""
    is_plain = schema.get("properties") and schema.keys() <= {"type", "properties", "required", "title", "description"}
    return schema | {"additionalProperties": False} if is_plain else schema


def sendable(result: ActionResult) -> ActionResult:
    """What the bus cannot carry must fail its own action, and not the whole batch."""
    try:
        pack(result)
    except PieError as error:
        return ActionResult.defect(result.id, error.message)
    return result


def _checked(fields: JsonObject) -> DeclaredAction:
    import jsonschema_rs  # Code with no actions does not pay for it.

    try:
        action = DeclaredAction.model_validate(fields)
        pack(action)
        jsonschema_rs.meta.validate({key: value for key, value in action.parameters.items() if key != "$schema"})
    except ValidationError as error:
        fault = explain(error)
    except (ValueError, PieError) as error:
        fault = f"Its parameters are not a JSON Schema: {str(error).splitlines()[0].rstrip('.')}."
    else:
        return action
    raise PieError(ErrorCode.INVALID_CAPABILITY, f"The action {fields.get('name')!s:.128} is declared wrongly. {fault}")
