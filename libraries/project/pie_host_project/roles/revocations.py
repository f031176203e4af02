"""The roles' tokens that the owner has taken back. The kernel writes the list, and the gateway also reads it."""

from pathlib import Path

from pydantic import Field

from pie_contracts import ErrorCode, PieError
from pie_host_project.roles.tokens import Bearer
from pie_host_storage.state_file import StateFile, read_state, write_state
from pie_host_storage.watching import Version, version_of

REVOKED = "token_revoked"
"""The type of the event that says that the list has changed."""


class _RevokedFile(StateFile):
    """`revoked.json`."""

    tokens: list[str] = Field(default_factory=list, description="By `Bearer.fingerprint`.")
    generations: dict[str, int] = Field(default_factory=dict, description="A principal's earlier ones are revoked.")


class Revocations:
    """The list of revoked tokens, read again whenever its file changes."""

    def __init__(self, state: Path) -> None:
        self._path = state / "revoked.json"
        self._version: Version = ()
        self._file = _RevokedFile()
        self._tokens: set[str] = set()

    def holds(self, bearer: Bearer) -> bool:
        """Whether the token is revoked. While the file is damaged all are, and making or revoking one says why."""
        try:
            return bearer.generation < self.generation_of(bearer.stamp.principal) or bearer.fingerprint in self._tokens
        except PieError:
            return True

    def generation_of(self, principal: str) -> int:
        return self._current().generations.get(principal, 0)

    def add_token(self, bearer: Bearer) -> None:
        if bearer.fingerprint not in self._current().tokens:
            self._write(tokens=[*self._file.tokens, bearer.fingerprint])

    def add_user(self, principal: str) -> None:
        """All the tokens that they have been given so far."""
        generation = self.generation_of(principal) + 1
        self._write(generations=self._file.generations | {principal: generation})

    def _write(self, **changes: object) -> None:
        write_state(self._path, self._file.model_copy(update=changes))

    def _current(self) -> _RevokedFile:
        if (version := version_of(self._path)) != self._version:
            self._file = read_state(self._path, _RevokedFile, "Mend it, or delete it and host.json to end every token.")
            self._version, self._tokens = version, set(self._file.tokens)
        return self._file


def revoked() -> PieError:
    message = "This token has been revoked. Get a new one from the host's owner."
    return PieError(ErrorCode.UNAUTHORIZED, message, {"revoked": True})
