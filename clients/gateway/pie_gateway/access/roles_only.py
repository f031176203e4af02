"""Requests that a proxy has marked as coming from outside. Only a role's token opens the host to those."""

from starlette.types import Scope

from pie_contracts import ErrorCode, PieError
from pie_host_project.roles.tokens import is_for_a_role

_MARK = b"x-pie-roles-only"


def is_roles_only(scope: Scope) -> bool:
    return any(name == _MARK for name, _ in scope["headers"])


def require_role(token: object) -> None:
    """By its form alone, so the answer does not say whether a guess at the owner's token was right."""
    if not (isinstance(token, str) and is_for_a_role(token)):
        raise PieError(ErrorCode.UNAUTHORIZED, "This address takes only a role's token. Get one from the game.")
