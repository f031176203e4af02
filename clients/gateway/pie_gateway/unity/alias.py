"""Declares one of Pie's tools as an alias of ours, and the errors that aliases raise."""

from collections.abc import Callable
from typing import Literal

from pie_contracts import Category, ErrorCode, PieError
from pie_sdk import Tool, tool
from pie_sdk.signature import Function


def alias(
    category: Category = Category.GENERAL, *, read_only: bool = False, kind: Literal["tool", "rpc"] = "tool"
) -> Callable[[Function], Tool]:
    """An alias only translates. Risk, confirmation, undo and the time limit are those of the calls nested in it."""
    return tool(
        alias=True,
        primary=False,
        ns="unity",
        timeout=0,
        category=category,
        read_only=read_only,
        kind=kind,
        prefers_play=category == Category.SCENE_OPERATION,  # Pie's scripts talk to the running game if there is one.
    )


def invalid(message: str) -> PieError:
    return PieError(ErrorCode.INVALID_ARGUMENTS, message)


def unsupported(message: str) -> PieError:
    """For what Unity has and the scene does not."""
    return PieError(ErrorCode.UNSUPPORTED, message)
