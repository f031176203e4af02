"""Failures, with the protocol's codes."""

import difflib
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]
"""An object as it is on the wire. The host has checked arguments against the contract's schemas."""


class PieError(Exception):
    """A failed call: a stable code, and a sentence that says what was wrong and what to do."""

    def __init__(self, code: str, message: str, details: Json | None = None) -> None:
        super().__init__(message)
        self.code, self.message, self.details = code, message, details


def invalid(message: str) -> PieError:
    return PieError("INVALID_ARGUMENTS", message)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, with a space before it, or nothing."""
    return "".join(f' Did you mean "{name}"?' for name in difflib.get_close_matches(word[:200], list(known), n=1))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
