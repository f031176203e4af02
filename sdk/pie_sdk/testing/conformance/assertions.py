"""How a check says what it expects, and how it ends if it does not pass."""

import math
from collections.abc import Awaitable, Mapping
from typing import TypeVar

from pydantic import ValidationError

from pie_contracts import Model, PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.errors import explain

M = TypeVar("M", bound=Model)

TOLERANCE = 0.005


class Mismatch(Exception):
    """The check has failed."""

    def __init__(self, expected: str, got: str) -> None:
        self.expected, self.got = expected, got


class LackingError(Exception):
    """The provider has declared that it lacks what the check is about."""


class Skipped(Exception):
    """The check does not apply here."""


def parsed(kind: type[M], answer: object) -> M:
    try:
        return kind.model_validate(answer, by_name=False)
    except ValidationError as error:
        raise Mismatch(f"a result that fits {kind.__name__}", f"{explain(error)} It was {answer!r}") from None


def expect(what: str, got: object, wanted: object) -> None:
    """Numbers need only be close. A dict may have more keys than are wanted."""
    if not matches(got, wanted):
        raise Mismatch(f"{what} to be {_shown(wanted)}", _shown(got))


def expect_that(holds: object, expected: str, got: object) -> None:
    if not holds:
        raise Mismatch(expected, _shown(got))


async def expect_error(call: Awaitable[object], code: str) -> PieError:
    try:
        result = await call
    except PieError as error:
        if error.code != code:
            raise Mismatch(f"the error {code}", f"{error.code}: {error.message}") from None
        return error
    raise Mismatch(f"the error {code}", f"the result {_shown(result)}")


def matches(got: object, wanted: object) -> bool:
    match got, wanted:
        case (bool(), _) | (_, bool()):
            return got is wanted
        case int() | float() as number, int() | float() as other:
            return math.isclose(number, other, abs_tol=TOLERANCE)
        case list() | tuple() as items, list() | tuple() as others:
            return len(items) == len(others) and all(map(matches, items, others))
        case Mapping() as fields, Mapping() as required:
            return all(matches(fields.get(key), value) for key, value in required.items())
    return got == wanted


def _shown(value: object) -> str:
    return to_json(value.wire() if isinstance(value, Model) else value)
