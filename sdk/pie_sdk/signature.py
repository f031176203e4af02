"""Reading a tool's parameters, and filling them from a call."""

import inspect
import logging
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self, get_origin, get_type_hints

import trio
from pydantic import BaseModel, ValidationError, create_model

from pie_contracts import Arguments, ErrorCode, PieError
from pie_contracts.errors import explain
from pie_contracts.model import JsonObject
from pie_sdk.call import Call, SyncCall

log = logging.getLogger(__name__)

Function = Callable[..., Any]


@dataclass(frozen=True)
class Signature:
    model: type[BaseModel] | None
    """None if the tool has a JSON Schema of its own, and takes the arguments as they come."""
    whole: str | None
    """The parameter that takes all the arguments as one value. Without it, each has its own."""
    call: str | None

    @classmethod
    def of(cls, function: Function, *, has_schema: bool) -> Self:
        hints = get_type_hints(function, include_extras=True)
        parameters = dict(inspect.signature(function).parameters)
        parameters.pop("self", None)
        call = call_parameter(function)
        parameters.pop(call or "", None)
        only = next(iter(parameters)) if len(parameters) == 1 else None
        hint = hints.get(only or "")
        if has_schema:
            is_dict = (get_origin(hint) or hint) is dict
            takes_all = only and (is_dict or (hint is None and only in ("args", "arguments")))
            return cls(None, only if takes_all else None, call)
        if inspect.isclass(hint) and not get_origin(hint) and issubclass(hint, BaseModel):
            return cls(hint, only, call)
        fields: dict[str, Any] = {}
        for name, parameter in parameters.items():
            if name not in hints or parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(
                    f"In the tool {function.__name__}, `{parameter}` must be a named parameter with a type, "
                    f"such as `{name}: str`. Or give @tool a `schema`."
                )
            fields[name] = (hints[name], ... if parameter.default is parameter.empty else parameter.default)
        return cls(create_model(function.__name__, __base__=Arguments, **fields) if fields else Arguments, None, call)

    def fill(self, name: str, arguments: JsonObject) -> dict[str, object]:
        if not self.model:
            return {self.whole: arguments} if self.whole else dict(arguments)
        try:
            validated = self.model.model_validate(arguments)
        except ValidationError as error:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"Wrong arguments for {name}: {explain(error)}") from None
        return {self.whole: validated} if self.whole else dict(validated)


def call_parameter(function: Function) -> str | None:
    hints = get_type_hints(function)
    for name in inspect.signature(function).parameters:
        if hints.get(name) in (Call, SyncCall) or (name == "call" and name not in hints):
            return name
    return None


async def invoke(function: Function, given: Callable[[], dict[str, object]], parameter: str | None, call: Call) -> Any:
    """`parameter` takes the call. Every failure comes out as a `PieError`."""
    try:
        values = given()
        if inspect.iscoroutinefunction(function):
            return await function(**values, **{parameter: call} if parameter else {})
        # The thread is waited for, so that a call is never reported as stopped while it goes on.
        return await trio.to_thread.run_sync(
            partial(function, **values, **{parameter: SyncCall(call)} if parameter else {})
        )
    except PieError:
        raise
    except (Exception, SystemExit) as error:
        log.exception("%s failed", call.name)
        source = getattr(getattr(function, "__code__", None), "co_filename", None)
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == source]
        where = f" ({Path(source).name}, line {lines[-1]})" if source and lines else ""
        raise PieError(
            ErrorCode.INTERNAL, f"{call.name} failed with {type(error).__name__}: {error}{where}. See `piehost logs`."
        ) from error
