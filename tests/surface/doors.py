"""What a program reaches from outside: the command line, HTTP, the bus, Pi's commands and the two files of settings."""

import re

import click
from pydantic import TypeAdapter

from pie_cli.main import piehost
from pie_cli.pi_mode import pi_mode_command
from pie_contracts import Event, Progress
from pie_contracts.bus.wire import Header, Hello, Welcome
from pie_contracts.errors import Failure
from pie_contracts.host.status import Instance
from pie_host_models.servers import Document
from pie_host_project.settings import ProjectFile
from pie_llm.providers import profiles
from pie_pi_rpc.commands import COMMANDS, Fields
from pie_voice.models import config as voice_config
from surface.pin import REQUIRED, trait
from surface.schemas import gives, schema_of_output, takes
from surface.sources import modules


def command_line():
    return command("command piehost", piehost) | command("command piehost(--mode)", pi_mode_command)


def command(name, declared):
    surface = {name: set()}
    arguments = [each for each in declared.params if isinstance(each, click.Argument)]
    for each in declared.params:
        traits = {REQUIRED} if each.required else set()
        traits |= {"repeats"} if each.multiple or each.nargs == -1 else set()
        is_flag = getattr(each, "is_flag", False)
        if is_flag or isinstance(getattr(each, "flag_value", None), str):  # It can be given with no value.
            traits.add("flag")
        if isinstance(each.type, click.Choice):
            traits |= {trait("is", value) for value in each.type.choices}
        elif not is_flag:
            traits.add({"integer": "integer", "float": "number"}.get(each.type.name.split()[0], "string"))
        limits = {"minimum": getattr(each.type, "min", None), "maximum": getattr(each.type, "max", None)}
        traits |= {trait(key, limit) for key, limit in limits.items() if limit is not None}
        spellings = [f"#{arguments.index(each) + 1}"] if each in arguments else [*each.opts, *each.secondary_opts]
        surface |= {f"{name} {spelling}": traits for spelling in spellings}
    if isinstance(declared, click.Group):
        context = click.Context(declared)
        for word in declared.list_commands(context):
            surface |= command(f"{name} {word}", declared.get_command(context, word))
    return surface


def routes():
    """Those of a table of routes, and those that a middleware takes for itself."""
    surface = {}
    for module, text in modules().items():
        if module.startswith("pie_gateway."):
            area = "http(X-Pie-Token)" if ".unity." in module else "http"
            for path, methods in re.findall(r'Route\("(/[^"]*)", [\w.]+(?:, methods=\[(.*?)\])?', text):
                surface.setdefault(f"{area} {path}", set()).update(re.findall(r"\w+", methods) or ["GET"])
            if module.endswith("_route"):
                surface |= {f"{area} {path}": set() for path in re.findall(r'scope\["path"\] \S+ \(?"(/\w+)"', text)}
    return {name: methods for name, methods in surface.items() if "/workbench/" not in name}


def bus():
    surface = {}
    for sent in Header, Hello, Progress, Failure, Event:
        surface |= takes(f"bus {sent.__name__.lower()}", sent.model_json_schema())
    surface |= gives("bus welcome", schema_of_output(TypeAdapter(Welcome)))
    return surface | gives("discovery", schema_of_output(TypeAdapter(Instance)))


def pi_commands():
    return {f"pi command {name}": set() for name in COMMANDS} | takes("pi fields", Fields.model_json_schema())


def settings():
    """models.json is read a part at a time, so that one bad entry spoils no other. Here it is put together."""
    parts = {
        "pie.toml": ProjectFile,
        "models.json": Document,
        "models.json profiles *": profiles._Profile,
        "models.json profiles * models []": profiles._ModelEntry,
        "models.json voice": voice_config._Section,
        **{f"models.json voice {job}": voice_config._Entry for job in voice_config._Section.model_fields},
    }
    return {
        key: traits for name, part in parts.items() for key, traits in takes(name, part.model_json_schema()).items()
    }
