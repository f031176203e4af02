"""The capabilities that a host with every built-in worker serves."""

import importlib
import inspect
import typing

from pydantic import BaseModel, TypeAdapter

from pie_sdk import Tool
from pie_sdk.testing import run_host
from surface.schemas import gives, schema_of_output, takes
from surface.sources import modules


async def capabilities():
    async with run_host() as host:
        manifest, health = await host.call("manifest"), await host.call("health")
    assert health["ready"], f"A worker is not serving, so its capabilities would be missing: {health['workers']}"
    surface, results = {}, _result_models()
    for each in manifest["capabilities"]:
        name = f"capability {each['name']}"
        surface |= {name: {each["kind"], f"in {each['ns']}"}} | takes(f"{name} takes", each["inputSchema"])
        if model := results.get(each["name"]):
            surface |= gives(f"{name} gives", schema_of_output(TypeAdapter(model)))
    return surface


def _result_models():
    """The manifest has no schemas of results, so they come from the functions' annotations."""
    results = {}
    for name in (name for name, text in modules().items() if "@tool" in text):
        module = importlib.import_module(name.removesuffix(".__init__"))
        for holder in (module, *filter(inspect.isclass, vars(module).values())):
            for declared in (each for each in vars(holder).values() if isinstance(each, Tool)):
                result = typing.get_type_hints(declared._function).get("return")
                forms = typing.get_args(result) or [result]
                if all(inspect.isclass(form) and issubclass(form, BaseModel) for form in forms):
                    results[declared.capability.name] = result
    return results
