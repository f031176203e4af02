from pathlib import Path

from pie_contracts import Risk
from pie_sdk import SyncCall, tool


@tool(risk=Risk.MEDIUM)
def raise_flag(color: str, call: SyncCall) -> str:
    """Raise a flag."""
    call.keep_for_undo(Path("flag.txt").read_text())
    Path("flag.txt").write_text(color)
    return "It is up."


@raise_flag.undo
def lower_flag(color: str) -> None:
    Path("flag.txt").write_text(color)
