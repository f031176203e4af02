"""The Python API: what the three packages export, and what those things hand to their users."""

import ast
import dataclasses
import enum
import importlib
import inspect
import textwrap
import typing

from pydantic import BaseModel, TypeAdapter

from pie_contracts.host.status import Instance
from pie_host_storage.journal import Record
from pie_sdk.client import EventStream
from pie_sdk.runner.conversation_state import Signal
from pie_sdk.testing.scripted_model import Reply
from surface.pin import REQUIRED, trait
from surface.schemas import gives, schema_of_output, takes

PACKAGES = ("pie_contracts", "pie_sdk", "pie_sdk.testing")
UNEXPORTED = {
    "pie_sdk.Client.events()": EventStream,
    "pie_sdk.Conversation.on_*": Signal,
    "pie_sdk.Journal.records()": Record,
    "pie_sdk.testing.Host.instance": Instance,
    "pie_sdk.testing.ScriptedModel(script)": Reply,
}
"""Their members are public, though their names are not."""
CONSTRUCTED = {
    *("Arguments", "Facts", "LegalAction", "Model", "Pcm", "PieError", "Preview"),
    *("Runner", "ScriptedModel", "Worker"),
}
"""Users make these. They are only given the other classes."""
INTERNAL = {
    "Call": {"fingerprint", "is_confirmed"},
    "Capability": {"for_models", "guidance", "repeatable"},
    "Context": {"connect", "undo_with"},
    "Instance": {"public"},
    "Journal": {"close", "recall"},
    "PieError": {"failure", "from_failure"},
    "Record": {"files", "fingerprint", "of", "part"},
    "Reply": {"calls", "deltas"},
    "Stamp": {"reaches"},
    "Tool": {"location", "run"},
}
"""Members that have no underscore only because our other packages use them."""
_PROTOCOLS = {"__call__", "__enter__", "__exit__", "__aenter__", "__aexit__", "__aiter__", "__anext__", "__iter__"}


def python_api():
    surface = {}
    for package in map(importlib.import_module, PACKAGES):
        for name in package.__all__:
            surface |= describe(f"python {package.__name__}.{name}", getattr(package, name))
    for name, handed in UNEXPORTED.items():
        surface |= describe(f"python {name}", handed)
    return surface


def describe(name, thing, constructed=CONSTRUCTED):
    if inspect.isfunction(thing):
        return _function(name, thing)
    if not inspect.isclass(thing):
        return {name: set()}
    if issubclass(thing, enum.Enum):
        return {name: set()} | {f"{name} {member.name}": {trait("value", member.value)} for member in thing}
    surface = {name: set()}
    if issubclass(thing, BaseModel) and thing.__name__ in constructed:
        surface = takes(name, thing.model_json_schema(by_alias=False))
    elif issubclass(thing, BaseModel):
        surface = gives(name, schema_of_output(TypeAdapter(thing), by_alias=False))
    elif thing.__name__ in constructed:
        surface |= _function(f"{name} __init__", thing.__init__)
    for ours in reversed([base for base in thing.__mro__ if base is thing or base.__module__.startswith("pie_")]):
        surface |= _members(name, ours)
    hidden = [f"{name} {member} " for member in INTERNAL.get(thing.__name__, ())]
    return {key: traits for key, traits in surface.items() if not f"{key} ".startswith(tuple(hidden))}


def _members(name, cls):
    surface = {f"{name} {attribute}": set() for attribute in _attributes(cls) if not attribute.startswith("_")}
    for key, member in vars(cls).items():
        if key in _PROTOCOLS or not key.startswith(("_", "model_")):
            function = getattr(member, "__func__", member)
            surface |= (
                _function(f"{name} {key}", function) if inspect.isfunction(function) else {f"{name} {key}": set()}
            )
    return surface


def _attributes(cls):
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls)]
    if not inspect.isfunction(constructor := vars(cls).get("__init__")):
        return []
    nodes = ast.walk(ast.parse(textwrap.dedent(inspect.getsource(constructor))))
    stored = (node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
    return [node.attr for node in stored if ast.unparse(node.value) == "self"]


def _function(name, function):
    surface = {name: {"async def" if inspect.iscoroutinefunction(function) else "def"}}
    # The overloads name the options that the function itself takes as `**`.
    for form in (*typing.get_overloads(function), function):
        parameters = [each for each in inspect.signature(form).parameters.values() if each.name not in ("self", "cls")]
        for position, each in enumerate(parameters, start=1):
            stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind)
            traits = {f"position {position}"} if each.kind <= each.POSITIONAL_OR_KEYWORD else set()
            traits |= {"by name"} if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY) else set()
            traits |= {REQUIRED} if each.default is each.empty else set()
            traits |= {trait("default", each.default)} if isinstance(each.default, bool | str) else set()
            surface[f"{name} {stars or each.name}"] = set() if stars else traits
    return surface
