"""Declaring a capability once. Its schema, manifest entry and validation all come from the function."""

import inspect
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, get_type_hints

from pydantic import BaseModel, ValidationError

from pie_contracts import Arguments, Capability, Category, ErrorCode, PieError, Progress, Risk, Stamp, Verb
from pie_contracts.codec import fingerprint
from pie_contracts.errors import explain
from pie_contracts.limits import DEFAULT_TIMEOUT_SECONDS
from pie_contracts.model import JsonObject
from pie_contracts.schema import schema_of
from pie_sdk.peer import OnProgress

log = logging.getLogger(__name__)


class CallLine(Protocol):
    """How a running call reaches the kernel: over the bus in a worker, directly inside the kernel."""

    def report(self, progress: Progress) -> None: ...

    async def nest(self, name: str, arguments: object, on_progress: OnProgress | None) -> Any: ...


class Call:
    """The call that a tool is serving."""

    __slots__ = ("_arguments", "_line", "id", "name", "stamp")

    def __init__(self, call_id: str, name: str, arguments: JsonObject, stamp: Stamp, line: CallLine) -> None:
        self.id = call_id
        self.name = name
        self.stamp = stamp
        self._arguments = arguments
        self._line = line

    @property
    def fingerprint(self) -> str:
        """The same for two calls only if they ask for the same thing."""
        return fingerprint([self.name, self._arguments])

    def progress(self, fraction: float | None = None, message: str | None = None, *, data: object = None) -> None:
        """Tell the caller how far the work has come, from 0 to 1."""
        self._line.report(Progress(fraction=fraction, message=message, data=data))

    async def call(self, name: str, arguments: object = None, *, on_progress: OnProgress | None = None) -> Any:
        """Call another capability with this call's stamp. It is cancelled when this call ends."""
        return await self._line.nest(name, arguments, on_progress)


@dataclass(frozen=True)
class Tool:
    """What `@tool` makes of a function."""

    capability: Capability
    _function: Callable[..., Awaitable[object]]
    _arguments: type[BaseModel]
    _arguments_parameter: str | None
    _call_parameter: str | None

    def __get__(self, instance: object, owner: type) -> "Tool":
        """A tool that is a method is bound like one."""
        return self if instance is None else replace(self, _function=self._function.__get__(instance, owner))

    async def run(self, arguments: JsonObject, call: Call) -> object:
        """Every failure comes out as a `PieError`."""
        name = self.capability.name
        try:
            given: dict[str, object] = {self._call_parameter: call} if self._call_parameter else {}
            if self._arguments_parameter:
                given[self._arguments_parameter] = self._validate(arguments)
            return await self._function(**given)
        except PieError:
            raise
        except Exception as error:
            log.exception("%s failed", name)
            raise PieError(
                ErrorCode.INTERNAL, f"{name} failed with {type(error).__name__}: {error}. See `piehost logs`."
            ) from error

    def _validate(self, arguments: JsonObject) -> BaseModel:
        try:
            return self._arguments.model_validate(arguments)
        except ValidationError as error:
            message = f"Wrong arguments for {self.capability.name}: {explain(error)}"
            raise PieError(ErrorCode.INVALID_ARGUMENTS, message) from None


def tool(
    *,
    risk: Risk = Risk.LOW,
    category: Category = Category.GENERAL,
    kind: Literal["tool", "rpc"] = "tool",
    primary: bool = True,
    ns: str = "",
    read_only: bool = False,
    journaled: bool = False,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    verbs: Sequence[Verb] = (),
) -> Callable[[Callable[..., Awaitable[object]]], Tool]:
    """Make a capability of an async function or method. Its name and docstring are the capability's.

    It may take a parameter annotated with an `Arguments` model, and one annotated with `Call`.
    """

    def declare(function: Callable[..., Awaitable[object]]) -> Tool:
        name = function.__name__
        if not inspect.iscoroutinefunction(function):
            raise TypeError(f"The tool {name} must be an `async def`.")
        arguments: type[BaseModel] = Arguments
        arguments_parameter = call_parameter = None
        hints = get_type_hints(function)
        for parameter in inspect.signature(function).parameters:
            hint = hints.get(parameter)
            if hint is Call:
                call_parameter = parameter
            elif inspect.isclass(hint) and issubclass(hint, BaseModel) and not arguments_parameter:
                arguments, arguments_parameter = hint, parameter
            elif parameter != "self":
                raise TypeError(f"In the tool {name}, annotate `{parameter}` with one Arguments model or with Call.")
        capability = Capability(
            name=name,
            ns=ns,
            kind=kind,
            primary=primary,
            description=inspect.cleandoc(function.__doc__ or ""),
            input_schema=schema_of(arguments),
            risk=risk,
            category=category,
            read_only=read_only,
            journaled=journaled,
            timeout_seconds=timeout,
            verbs=list(verbs) or None,
        )
        return Tool(capability, function, arguments, arguments_parameter, call_parameter)

    return declare


def tools_of(*holders: object) -> list[Tool]:
    """Every tool that these objects or modules have as an attribute."""
    return [
        getattr(holder, name)
        for holder in holders
        for name, member in inspect.getmembers_static(holder)
        if isinstance(member, Tool)
    ]


def by_name(tools: Iterable[Tool]) -> dict[str, Tool]:
    named: dict[str, Tool] = {}
    for declared in tools:
        if named.setdefault(declared.capability.name, declared) is not declared:
            raise ValueError(f"Two tools are named {declared.capability.name}.")
    return named
