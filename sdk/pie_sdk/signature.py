"""Reading a tool's parameters, and filling them from a call."""

import inspect
import logging
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self, get_origin, get_type_hints

import trio
from pydantic import BaseModel, ValidationError, create_model

from pie_contracts import Arguments, ErrorCode, JsonObject, PieError
from pie_contracts.bus.capability import EmptyValue
from pie_contracts.errors import explain
from pie_sdk.call import Call, SyncCall

log = logging.getLogger(__name__)

Function = Callable[..., Any]

_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
_NOT_ASYNCIO = (
    " An `async def` tool runs on trio and cannot await asyncio. Use trio, or `asyncio.run` in a plain `def`."
)


@dataclass(frozen=True)
class Signature:
    """How a function takes a call's arguments."""

    model: type[BaseModel] | None
    """None if the tool has a JSON Schema of its own, and takes the arguments as they come."""
    whole: str | None
    """The parameter that takes all the arguments as one value. Without it, each has its own."""
    call: str | None
    named: inspect.Signature | None = None
    """The parameters that a tool with its own schema takes one by one."""

    @classmethod
    def of(cls, function: Function, *, has_schema: bool, call: str | None = None) -> Self:
        parameters = dict(inspect.signature(function).parameters)
        parameters.pop("self", None)
        call = call or call_parameter(function)
        parameters.pop(call or "", None)
        hints = _hints(function, parameters.values())
        only = next(iter(parameters)) if len(parameters) == 1 else None
        if only and parameters[only].kind not in _BY_NAME:
            only = None
        hint = hints.get(only or "")
        if has_schema:
            is_dict = (get_origin(hint) or hint) is dict
            takes_all = only and (is_dict or (hint is None and only in ("args", "arguments")))
            return (
                cls(None, only, call) if takes_all else cls(None, None, call, inspect.Signature([*parameters.values()]))
            )
        if only and inspect.isclass(hint) and not get_origin(hint) and issubclass(hint, BaseModel):
            return cls(hint, only, call)
        fields: dict[str, Any] = {}
        for name, parameter in parameters.items():
            if name not in hints or parameter.kind not in _BY_NAME:
                raise TypeError(
                    f"In the tool {function.__name__}, `{parameter}` must be a named parameter with a type, "
                    f"such as `{name}: str`. Or give @tool a `schema`."
                )
            fields[name] = (hints[name], ... if parameter.default is parameter.empty else parameter.default)
        return cls(create_model(function.__name__, __base__=Arguments, **fields) if fields else Arguments, None, call)

    @property
    def empty_values(self) -> dict[str, EmptyValue] | None:
        """In our own contracts an empty value means nothing unless they say so. For a user's model it is unknown."""
        bases = set(self.model.__mro__ if self.model else ()) - set(Arguments.__mro__)
        if any(base.__module__.startswith("pie_contracts.") for base in bases):
            return dict(getattr(self.model, "empty_values", {}))
        return None

    def fill(self, name: str, arguments: JsonObject) -> dict[str, object]:
        if self.named is not None:
            try:
                self.named.bind(**arguments)
            except TypeError as error:
                raise PieError(ErrorCode.INVALID_ARGUMENTS, f"Wrong arguments for {name}: {error}.") from None
        if not self.model:
            return {self.whole: arguments} if self.whole else dict(arguments)
        try:
            validated = self.model.model_validate(arguments)
        except ValidationError as error:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"Wrong arguments for {name}: {explain(error)}") from None
        return {self.whole: validated} if self.whole else dict(vars(validated))


def _hints(function: Function, parameters: Iterable[inspect.Parameter]) -> dict[str, Any]:
    """Only these parameters', since the return type may be a name that is defined further down."""
    annotations = {each.name: each.annotation for each in parameters if each.annotation is not each.empty}
    names = getattr(inspect.unwrap(function), "__globals__", {})
    return get_type_hints(SimpleNamespace(__annotations__=annotations), names, include_extras=True)


def call_parameter(function: Function) -> str | None:
    """The parameter that takes the call. Annotations are not evaluated: a name may exist only for a type checker."""
    for name, parameter in inspect.signature(function).parameters.items():
        hint = parameter.annotation
        spelled = isinstance(hint, str) and hint.rpartition(".")[2] in ("Call", "SyncCall", "GameCall")
        of_a_game = getattr(hint, "__name__", None) == "GameCall"
        if spelled or of_a_game or hint in (Call, SyncCall) or (name == "call" and hint is parameter.empty):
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
        raise PieError(ErrorCode.INTERNAL, f"{call.name} failed with {_describe(error, function)}") from error


def _describe(error: BaseException, function: Function) -> str:
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:  # A nursery wraps even a lone error.
        error = error.exceptions[0]
    frames = list(traceback.walk_tb(error.__traceback__))
    source = getattr(getattr(inspect.unwrap(function), "__code__", None), "co_filename", None)
    lines = [line for frame, line in frames if frame.f_code.co_filename == source]
    where = f" ({Path(source).name}, line {lines[-1]})" if source and lines else ""
    if inspect.iscoroutinefunction(function):
        in_asyncio = any(frame.f_globals.get("__package__") == "asyncio" for frame, _ in frames)
        if in_asyncio or "no running event loop" in str(error) or "like asyncio" in str(error):
            return f"{type(error).__name__}{where}.{_NOT_ASYNCIO}"
    return f"{type(error).__name__}: {error}{where}. See `piehost logs`."
