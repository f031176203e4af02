"""The few facts that a kernel passes on to the next one of its project."""

import secrets
from pathlib import Path

from pydantic import Field, ValidationError

from pie_contracts import ErrorCode, PieError
from pie_contracts.codec import to_json
from pie_contracts.errors import explain
from pie_contracts.messages import Stored
from pie_sdk.storage import check_version, read_text, write_atomically


class HostFacts(Stored):
    version: int = 1
    token: str = Field(default_factory=lambda: secrets.token_hex(32), min_length=16)
    port: int | None = None
    current_session: str | None = None


class HostMemory:
    def __init__(self, state: Path, *, has_successors: bool) -> None:
        self._has_successors = has_successors
        self._path = state / "host.json"
        try:
            self.facts = HostFacts.model_validate_json(read_text(self._path) or "{}")
        except ValidationError as error:
            advice = "Delete it to get a new token and port."
            raise PieError(ErrorCode.INVALID_FILE, f"{self._path}: {explain(error)} {advice}") from None
        check_version(self._path, self.facts.version, 1)

    def update(self, **changes: object) -> None:
        if (facts := self.facts.model_copy(update=changes)) != self.facts:
            if self._has_successors:
                write_atomically(self._path, to_json(facts, indent=2).encode(), private=True)
            self.facts = facts
