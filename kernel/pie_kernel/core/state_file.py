"""The kernel's small JSON files, which it must not start without understanding."""

from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import explain
from pie_contracts.messages import Stored
from pie_sdk.storage import check_version, read_text


class StateFile(Stored):
    version: int = 1


S = TypeVar("S", bound=StateFile)


def read_state(path: Path, model: type[S], advice: str) -> S:
    """A missing file gives the defaults. A damaged one is refused with the advice."""
    try:
        state = model.model_validate_json(read_text(path) or "{}")
    except ValidationError as error:
        raise PieError(ErrorCode.INVALID_FILE, f"{path}: {explain(error)} {advice}") from None
    check_version(path, state.version, 1)
    return state
