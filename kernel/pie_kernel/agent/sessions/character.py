"""A session's character, kept in its file as one of the `custom` entries that Pi leaves alone."""

from pydantic import ValidationError

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.characters import Character
from pie_kernel.agent.sessions.file import Session

_TYPE = "pie-character"


def character_of(session: Session) -> Character | None:
    """The latest on its branch."""
    entry = next((entry for entry in reversed(session.branch) if entry.data.get("customType") == _TYPE), None)
    try:
        return Character.model_validate(entry.data.get("data")) if entry else None
    except ValidationError:  # To go on without it would give the character tools that it was denied.
        raise PieError(ErrorCode.INVALID_FILE, f"{session.path}: its latest {_TYPE} entry is damaged.") from None


def store_character(session: Session, character: Character) -> None:
    session.append("custom", customType=_TYPE, data=character)
