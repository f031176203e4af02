"""Declaring a capability once. Its schema, manifest entry and validation all come from the function."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar, get_overloads, overload

from pydantic import ValidationError

from pie_contracts import Capability, Category, JsonObject, Preview, Risk
from pie_contracts.bus.capability import BriefResult, EmptyValue, Hook, Normalizer
from pie_contracts.bus.limits import DEFAULT_TIMEOUT_SECONDS
from pie_contracts.bus.schema import schema_of
from pie_contracts.errors import explain, nearest_or_all
from pie_sdk.call import Call
from pie_sdk.signature import Function, Signature, call_parameter, invoke

F = TypeVar("F", bound=Function)


@dataclass(eq=False)
class Tool:
    """What `@tool` makes of a function."""

    _outline: Capability
    """Its capability, which may not have been given its schema yet."""
    _function: Function
    _signature: Signature
    _prepare: Function | None = None
    _undo: Function | None = None

    @property
    def capability(self) -> Capability:
        if self._lacks_schema and self._signature.model:
            self._outline.input_schema = schema_of(self._signature.model)
        return self._outline

    @capability.setter
    def capability(self, capability: Capability) -> None:
        self._outline = capability

    @property
    def _lacks_schema(self) -> bool:
        return "input_schema" not in self._outline.model_fields_set

    def __get__(self, instance: object, owner: type) -> "Tool":
        """A tool that is a method is bound like one."""
        if instance is None:
            return self
        function, prepare, undo = (
            each and each.__get__(instance, owner) for each in (self._function, self._prepare, self._undo)
        )
        assert function
        return replace(self, _function=function, _prepare=prepare, _undo=undo)

    @property
    def location(self) -> tuple[str, int]:
        """The file and line where its function is written."""
        code = getattr(inspect.unwrap(self._function), "__code__", None)
        return (code.co_filename, code.co_firstlineno) if code else ("", 0)

    def _declaring(self, **fields: object) -> "Tool":
        """A copy whose capability has these fields changed."""
        return replace(self, _outline=self._outline.model_copy(update=fields))

    def prepare(self, function: F) -> F:
        """Decorates a function with the tool's own parameters that changes nothing and returns a `Preview`.

        It runs before a model's call. The person who is asked sees the preview, and its `risk` can cause the asking.
        """
        self._prepare, self.capability.prepares = function, True
        return function

    def undo(self, function: F) -> F:
        """Decorates a function that is given what the tool kept with `call.keep_for_undo`, and takes that back."""
        self._undo, self.capability.undoable, self.capability.playtest_safe = function, True, False
        self.capability.stateless = False  # What it keeps goes in the journal.
        return function

    async def run(self, arguments: JsonObject, call: Call) -> object:
        """Every failure comes out as a `PieError`."""
        signature = self._signature
        return await invoke(self._function, lambda: signature.fill(call.name, arguments), signature.call, call)

    async def _preview(self, arguments: JsonObject, call: Call) -> Preview | None:
        if not (prepare := self._prepare):
            return None
        preview: Preview | None = await invoke(
            prepare, lambda: self._signature.fill(call.name, arguments), call_parameter(prepare), call
        )
        return preview

    async def _take_back(self, kept: object, call: Call) -> None:
        assert self._undo
        parameter = call_parameter(self._undo)
        first = [name for name in inspect.signature(self._undo).parameters if name != parameter][:1]
        await invoke(self._undo, lambda: dict.fromkeys(first, kept), parameter, call)


@overload
def tool(function: Function, /) -> Tool: ...
@overload
def tool(
    *,
    name: str | None = ...,
    display_name: str = ...,
    description: str | None = ...,
    schema: JsonObject | None = ...,
    risk: Risk = ...,
    category: Category = ...,
    enabled_by_default: bool = ...,
    requires_confirmation: bool | None = ...,
    undoable: bool = ...,
    timeout: float = ...,
    depends_on: Sequence[str] = ...,
    recommended_next: Sequence[str] = ...,
    kind: Literal["tool", "rpc"] = ...,
    primary: bool = ...,
    rare_arguments: Sequence[str] | None = ...,
    ns: str = ...,
    read_only: bool = ...,
    journaled: bool = ...,
    stateless: bool = ...,
    parallel: bool | None = ...,
    empty_values: dict[str, EmptyValue] | None = ...,
    instructions: str | None = ...,
    alias: bool = ...,
    summed: bool = ...,
    for_players: bool = ...,
    for_roles: bool = ...,
    runs_scripts: bool = ...,
    takes_world: bool = ...,
    claimable: bool = ...,
    normalizer: Normalizer | None = ...,
    needs: Sequence[str] | None = ...,
    redact_result: bool = ...,
    brief_result: BriefResult | None = ...,
    playtest_safe: bool = ...,
    prefers_play: bool = ...,
    opens_level: bool = ...,
    hook: Hook | None = ...,
) -> Callable[[Function], Tool]: ...
def tool(
    function: Function | None = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    schema: JsonObject | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    **properties: object,
) -> Tool | Callable[[Function], Tool]:
    """Make a capability of a function or method. By default its name and docstring are the capability's.

    It takes its arguments as one `Arguments` model, as typed parameters, or, given a JSON `schema`, as a dict.
    A parameter annotated `Call` is given the call. A plain `def` runs in a thread, and is given a `SyncCall`.
    """
    if unknown := properties.keys() - _OPTIONS:
        word = min(unknown)
        raise TypeError(f"@tool has no option `{word}`.{nearest_or_all(word, _OPTIONS)}")

    def declare(function: Function) -> Tool:
        if not inspect.isroutine(function):
            raise TypeError(f'@tool goes on a function, not on {function!r}. Options go by name: @tool(name="x").')
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(f"The tool {function.__name__} must return its result. Use `call.progress`, not `yield`.")
        signature = Signature.of(function, has_schema=schema is not None)
        model = signature.model
        # Making the schemas of its rpcs is a tenth of a kernel's start, and most are never needed.
        waits = properties.get("kind") == "rpc" and model and model.__module__.startswith("pie_contracts.")
        try:
            capability = Capability.model_validate(
                {
                    "name": name or function.__name__,
                    "description": inspect.cleandoc(description or function.__doc__ or ""),
                    **({} if waits else {"input_schema": schema_of(model) if model else schema}),
                    "timeout_seconds": timeout,
                    "empty_values": signature.empty_values,
                    # With no journal and no undo function, it can be undone only because its changes are nested calls.
                    "playtest_safe": bool(properties.get("undoable") and not properties.get("journaled")),
                }
                | properties
            )
        except ValidationError as error:
            raise ValueError(f"The tool {name or function.__name__} is declared wrongly. {explain(error)}") from None
        if capability.stateless and capability.journaled:
            raise ValueError(f"The tool {capability.name} is `journaled`, so it cannot be `stateless`.")
        return Tool(capability, function, signature)

    return declare if function is None else declare(function)


_OPTIONS = sorted(inspect.signature(get_overloads(tool)[1]).parameters)


def tools_of(
    *holders: object, runs_scripts: bool = False, takes_world: bool = False, claimable: bool = False
) -> list[Tool]:
    """Every tool that these objects or modules have as an attribute. An option is added to the `@tool` of each."""
    options = {"runs_scripts": runs_scripts, "takes_world": takes_world, "claimable": claimable}
    shared = {name: True for name, chosen in options.items() if chosen}
    tools: list[Tool] = [
        getattr(holder, name)
        for holder in holders
        for name, member in inspect.getmembers_static(holder)
        if isinstance(member, Tool)
    ]
    return [each._declaring(**shared) for each in tools] if shared else tools


def by_name(tools: Iterable[Tool]) -> dict[str, Tool]:
    named: dict[str, Tool] = {}
    for declared in tools:
        if named.setdefault(declared._outline.name, declared) is not declared:
            raise ValueError(f"Two tools are named {declared.capability.name}.")
    return named
