"""An action as it was registered."""

from collections.abc import Callable

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.workers.trees import ActionInfo
from pie_host_trees.engine import RECORD_ACTION


class RegisteredAction:
    """An action, with the check of its arguments."""

    def __init__(self, info: ActionInfo) -> None:
        if info.name == RECORD_ACTION.name:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{info.name} is built in. Give your action another name.")
        self.info = info
        self.coerce = _coercer(info) if info.input_schema else lambda arguments: (arguments, None)
        """The arguments as the action wants them, and what is wrong with them, if anything is."""


def _coercer(info: ActionInfo) -> Callable[[JsonObject], tuple[JsonObject, str | None]]:
    from pie_contracts.bus import coercion  # A host with no actions does not pay for it.

    try:
        validator = coercion.validator_of(info.input_schema)
    except ValueError as cause:
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"The inputSchema of {info.name} is unusable: {cause}.") from None

    def coerce(arguments: JsonObject) -> tuple[JsonObject, str | None]:
        converted, problems = coercion.coerce_and_check(validator, info.input_schema, arguments, "args")
        return converted, f"Wrong arguments for {info.name}. {' '.join(problems)}" if problems else None

    return coerce
