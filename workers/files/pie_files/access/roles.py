"""What the worker itself refuses to other roles, whichever way their call came to it."""

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.bus.wire import OWNER
from pie_host_project.settings import ProjectFile, Role


def authors_only(stamp: Stamp, action: str) -> None:
    if stamp.role != OWNER:
        raise PieError(ErrorCode.FORBIDDEN, f"Only the project's authors may {action}.")


def role_of(stamp: Stamp, settings: ProjectFile) -> Role:
    """A role that pie.toml does not name has a player's defaults."""
    return settings.roles.get(stamp.role) or Role()
