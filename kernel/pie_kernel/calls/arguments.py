"""Refusing a call whose arguments cannot be made to fit its capability's schema."""

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.coercion import coerce_and_check
from pie_contracts.model import JsonObject
from pie_kernel.core.registry import Entry


def checked(entry: Entry, arguments: object) -> JsonObject:
    """The arguments to send to the capability's owner."""
    capability = entry.capability
    converted, problems = coerce_and_check(entry.validator, capability.input_schema, arguments)
    if problems:
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"Wrong arguments for {capability.name}: {' '.join(problems)}")
    return converted
