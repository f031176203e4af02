"""Small JSON files that name their version. It is read first, since a newer file may have any shape."""

import contextlib
import logging
from pathlib import Path
from typing import TypeVar

from pydantic import ConfigDict, ValidationError
from pydantic_core import from_json

from pie_contracts import ErrorCode, JsonObject, Model, PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.errors import check_version, explain
from pie_host_storage.atomic import write_atomically
from pie_host_storage.user_files import read_text

log = logging.getLogger(__name__)


class StateFile(Model):
    """The base of a small JSON file's model. Fields that it does not know are kept.

    A subclass's default `version` is the newest that it can read.
    """

    model_config = ConfigDict(extra="allow")

    version: int = 1


S = TypeVar("S", bound=StateFile)


def check_json_version(path: Path, text: str | bytes, known: int) -> JsonObject:
    """Returns the object in `text`, a file or its first line. Anything else gives {}, for its reader to report."""
    with contextlib.suppress(ValueError):
        if isinstance(found := from_json(text), dict):
            check_version(path, found.get("version", 1), known)
            return found
    return {}


def read_state(path: Path, model: type[S], advice: str) -> S:
    """A missing file gives the defaults. A damaged one is refused with the advice."""
    text = read_text(path) or "{}"
    check_json_version(path, text, model.model_fields["version"].default)
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        raise PieError(ErrorCode.INVALID_FILE, f"{path}: {explain(error)} {advice}") from None


def read_replaceable_state(path: Path, model: type[S]) -> S:
    """A damaged file gives the defaults too. A newer one is still refused."""
    try:
        return read_state(path, model, "It will be made anew.")
    except PieError as error:
        if error.code == ErrorCode.UNSUPPORTED_VERSION:
            raise
        log.warning("%s", error)
        return model()


def write_state(path: Path, state: StateFile, *, indent: int | None = None) -> None:
    """Atomically, and for this user alone. `indent` is for a file that a person may open."""
    write_atomically(path, to_json(state, indent=indent).encode(), private=True)
