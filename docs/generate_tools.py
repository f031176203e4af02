"""Write docs/reference/tools.md from the manifest of a default host. Give a path to write somewhere else."""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import trio

from pie_contracts import Capability, JsonObject
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.limits import DEFAULT_TIMEOUT_SECONDS
from pie_contracts.host.catalog import Manifest
from pie_sdk.testing import run_host

_INTRODUCTION = f"""\
# Tools

Every capability of a host with the default workers. `python docs/generate_tools.py` writes this page from the manifest,
so do not edit it. `piehost manifest` gives a running host's, with the full schemas.

| Flag | Meaning |
|---|---|
| read-only | It changes nothing |
| confirmed | A model needs a person's yes |
| previewed | It works out each call's risk beforehand, so some calls may need a yes |
| undoable | `call_undo` and `turn_rewind` can take it back |
| journaled | It is safe to send again after a crash |
| searched for | A model finds it with `tool_search`, and is not offered it at first |
| disabled | It is off until you enable it |

The time limit is {DEFAULT_TIMEOUT_SECONDS:g} s unless another is given. Required arguments are in bold.
"""
_SECTIONS = {
    "Tools for models": "Programs and people can call these too.",
    "RPC methods": "These are for programs and people. A model cannot call them.",
    "Aliases": "These take [Pie's arguments](pie-unity.md). The risk that counts is that of the tool behind each.",
}


def page(capabilities: Sequence[Capability]) -> str:
    parts = [_INTRODUCTION]
    for title, lead in _SECTIONS.items():
        members = sorted((each for each in capabilities if _section(each) == title), key=lambda each: each.name)
        parts += [f"## {title}\n\n{lead}\n", _index(members), *map(_entry, members)]
    return "\n".join(parts)


def _section(capability: Capability) -> str:
    return "Aliases" if capability.alias else "Tools for models" if capability.kind == "tool" else "RPC methods"


def _index(members: Sequence[Capability]) -> str:
    links: dict[str, list[str]] = {}
    for each in members:
        links.setdefault(each.ns, []).append(f"[{each.name}](#{each.name})")
    return _table(("Namespace", "Names"), [(namespace, ", ".join(links[namespace])) for namespace in sorted(links)])


def _entry(capability: Capability) -> str:
    seconds = capability.timeout_seconds
    flags = {
        f"{capability.risk.capitalize()} risk": True,
        "read-only": capability.read_only,
        "confirmed": capability.kind == "tool" and capability.requires_confirmation,
        "previewed": capability.prepares,
        "undoable": capability.undoable,
        "journaled": capability.journaled,
        "searched for": capability.for_models and not capability.primary,
        "disabled": not capability.enabled,
        f"{seconds:g} s" if seconds else "no time limit": seconds != DEFAULT_TIMEOUT_SECONDS,
    }
    facts = ", ".join(flag for flag, holds in flags.items() if holds)
    text = f"### {capability.name}\n\n{_prose(capability.guidance)}\n\n*{facts}.*\n"
    rows = list(_arguments(capability.input_schema))
    return f"{text}\n{_table(('Argument', 'Type', 'Meaning'), rows)}" if rows else text


def _arguments(schema: JsonObject) -> Iterator[tuple[str, str, str]]:
    for name, each in schema.get("properties", {}).items():
        meaning = _prose(each.get("description", ""))
        if each.get("default") not in (None, "", [], {}):
            meaning += f" Default `{to_json(each['default'])}`."
        yield f"**`{name}`**" if name in schema.get("required", ()) else f"`{name}`", _type(each), meaning.strip()


def _type(schema: JsonObject) -> str:
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(dict.fromkeys(map(_type, branches)))
    if "enum" in schema:
        return ", ".join(f"`{value or to_json(value)}`" for value in schema["enum"])
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    if schema.get("properties"):
        return f"`{{{', '.join(schema['properties'])}}}`"
    declared = schema.get("type", "any")
    return declared if isinstance(declared, str) else " or ".join(declared)


def _prose(text: str) -> str:
    """On one line, and with nothing outside its code spans that Markdown would take for emphasis or a tag."""
    return re.sub(r"(`[^`]*`)|[*<]", lambda found: found[1] or f"\\{found[0]}", " ".join(text.split()))


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    head, *body = ("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in (heads, *rows))
    return head + "|---" * len(heads) + "|\n" + "".join(body)


async def main(path: Path) -> None:
    async with run_host() as host:
        manifest = Manifest.model_validate(await host.call("manifest"))
        if not (health := await host.call("health"))["ready"]:
            sys.exit(f"A worker is not serving, so its tools would be missing: {to_json(health['workers'], indent=2)}")
    path.write_text(page(manifest.capabilities), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    trio.run(main, Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "reference/tools.md")
