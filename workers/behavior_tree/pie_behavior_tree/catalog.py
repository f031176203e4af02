"""An action as it was registered, and the one that is built in."""

from collections.abc import Callable
from itertools import islice
from typing import NoReturn

from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import field_path
from pie_contracts.model import JsonObject
from pie_contracts.trees import ActionInfo

RECORD_ACTION = ActionInfo(
    name="pie.debug.record_action",
    description="For trying a tree out. Its result repeats its arguments, it is logged, and it sets lastDebugAction.",
)


class Registered:
    def __init__(self, info: ActionInfo) -> None:
        if info.name == RECORD_ACTION.name:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{info.name} is built in. Give your action another name.")
        self.info = info
        self.misfit = _checker(info) if info.input_schema else lambda _arguments: None
        """What is wrong with these arguments, if anything is."""


def _refuse_to_fetch(uri: str) -> NoReturn:
    raise ValueError(f"a schema may not refer to {uri}")


def _checker(info: ActionInfo) -> Callable[[JsonObject], str | None]:
    import jsonschema_rs  # A host with no actions does not pay for it.

    try:
        validator = jsonschema_rs.validator_for(info.input_schema, retriever=_refuse_to_fetch)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        cause = str(error).partition("\n")[0]
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"The inputSchema of {info.name} is unusable: {cause}.") from None

    def misfit(arguments: JsonObject) -> str | None:
        if validator.is_valid(arguments):
            return None
        errors = islice(validator.iter_errors(arguments), 3)
        faults = (f"{field_path(['args', *error.instance_path])}: {error.message[:200]}" for error in errors)
        return f"Wrong arguments for {info.name}. {'; '.join(faults)}."

    return misfit
