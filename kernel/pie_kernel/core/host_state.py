"""The few facts that a kernel passes on to the next one of its project."""

import secrets
from pathlib import Path

from pydantic import Field

from pie_host_storage.state_file import StateFile, read_state, write_state


class _File(StateFile):
    token: str = Field(default_factory=lambda: secrets.token_hex(32), min_length=16)
    port: int | None = None
    current_session: str | None = None


class HostState:
    """The contents of `host.json`. A host that can have no successor keeps them in memory only."""

    def __init__(self, state: Path, *, has_successors: bool) -> None:
        self._has_successors = has_successors
        self._path = state / "host.json"
        self.facts = read_state(self._path, _File, "Delete it to get a new token and port.")

    def update(self, **changes: object) -> None:
        if (facts := self.facts.model_copy(update=changes)) != self.facts:
            if self._has_successors:
                write_state(self._path, facts, indent=2)
            self.facts = facts
