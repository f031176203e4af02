"""Progress, and an undo function for a change that the host cannot see."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from pie_contracts import Risk
from pie_sdk import SyncCall, tool

CREDITS = Path("CREDITS.txt")
Name = Annotated[str, Field(pattern=r"^[^\r\n]+$")]


@tool(risk=Risk.MEDIUM)
def add_credits(names: list[Name], call: SyncCall) -> str:
    """Add people to the game's credits, one to a line."""
    for done, name in enumerate(names, start=1):
        call.keep_for_undo(name)
        write([*read(), name])
        call.progress(done / len(names), name)
    return f"Added {len(names)} to {CREDITS}."


@add_credits.undo
def remove_credit(name: str) -> None:
    lines = read()
    if name in lines:
        del lines[-1 - lines[::-1].index(name)]
        write(lines)


def read() -> list[str]:
    return CREDITS.read_text(encoding="utf-8").splitlines() if CREDITS.exists() else []


def write(lines: list[str]) -> None:
    CREDITS.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
