"""A game's own tools: plain functions, which run on the game's thread."""

import inspect
import logging
import threading
from dataclasses import dataclass, field
from functools import lru_cache

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.bus.codec import pack
from pie_sdk.signature import Function
from pie_sdk.tools import Tool, tool

log = logging.getLogger(__name__)


@lru_cache(maxsize=1024)
def _declare(function: Function) -> Tool:
    """It takes milliseconds, which a crowd of characters of one class should pay once."""
    return tool(function)


def game_tool(function: Function | Tool) -> Tool:
    if isinstance(function, Tool):
        declared = function
    elif inspect.ismethod(function) and next(iter(inspect.signature(function.__func__).parameters), None) == "self":
        declared = _declare(function.__func__).__get__(function.__self__, type(function.__self__))
    else:
        declared = _declare(function)
    capability = declared.capability
    if inspect.iscoroutinefunction(declared._function):
        raise TypeError(f"{capability.name} runs inside `poll`, so it must be a plain `def`, not `async def`.")
    if capability.journaled or capability.prepares or capability.undoable or capability.hook:
        raise TypeError(f"{capability.name} is a game's tool, and those have no journal, preview, undo or hook.")
    return declared


def name_of(function: Function | Tool | str) -> str:
    if isinstance(function, str):
        return function
    return function.capability.name if isinstance(function, Tool) else function.__name__


@dataclass(eq=False)
class QueuedToolCall:
    """A call on its way to the game's thread. It is claimed once: to be run, or to be cancelled."""

    id: str
    stamp: Stamp
    tool: Tool
    values: dict[str, object]
    from_own_session: bool
    """It comes from the session of the conversation that has the tool."""
    _claimed: threading.Lock = field(default_factory=threading.Lock)

    def claim(self) -> bool:
        return self._claimed.acquire(blocking=False)

    def run(self, game_call: object) -> bytes | PieError:
        """`game_call` is for a parameter that asks for it. The result is packed before the game can change it."""
        name, parameter = self.tool.capability.name, self.tool._signature.call
        call = {parameter: game_call} if parameter else {}
        try:
            return pack(self.tool._function(**self.values, **call))
        except PieError as error:
            return error
        except Exception as error:
            log.exception("%s failed.", name)
            return PieError(ErrorCode.INTERNAL, f"{name} failed with {type(error).__name__}: {error}")
