"""Letting in people who are not the project's owner."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from pie_contracts.model import Arguments, Model

_MAX_LIFE_SECONDS = 100 * 365 * 86_400


class CreateToken(Arguments):
    """A request for a role's token."""

    role: str = Field(description="`player`, or a role from pie.toml.")
    user: str | None = Field(
        default=None,
        min_length=1,
        max_length=128,
        description="Tokens for the same role and user share their sessions. Without it, a new user is made up.",
    )
    expires_in_seconds: float | None = Field(
        default=None, gt=0, le=_MAX_LIFE_SECONDS, description="Without it, the token does not expire."
    )

    @field_validator("user")
    @classmethod
    def _is_printable(cls, user: str | None) -> str | None:
        if user and not (user.isprintable() and user == user.strip()):
            raise ValueError("a name may have no control characters, and no space at either end")
        return user


class RevokeToken(Arguments):
    """A request to end one token, or all of a user's."""

    token: str | None = Field(default=None, json_schema_extra={"writeOnly": True}, description="One token.")
    role: str | None = Field(default=None, description="Or, with `user`: every token that they have had so far.")
    user: str | None = Field(default=None, min_length=1, max_length=128)

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if not (bool(self.role) == bool(self.user) != bool(self.token)):
            raise ValueError("give either `token`, or both `role` and `user`")
        return self


class Revoked(Model):
    """Whose token was revoked."""

    role: str
    user: str | None = None


class Token(Model):
    """A new token, and whose it is."""

    token: str
    role: str
    user: str
    expires_at: float | None = Field(default=None, description="Unix seconds.")
