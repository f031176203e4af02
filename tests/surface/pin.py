"""The pinned surface as text, and what counts as breaking it.

A surface maps each name to its traits. A name's words lead down from its area: `capability scene_query takes limit`.
Most traits are offers, which must stay. The others are demands on the caller, which may only be dropped or loosened.
"""

import json
from pathlib import Path
from typing import NamedTuple

FILE = Path(__file__).with_name("pinned.txt")
COMMAND = "python tests/pin_surface.py"
_HEAD = f"# What the user docs show: `NAME: TRAIT; TRAIT`. `{COMMAND}` writes it.\n"

REQUIRED = "required"
ANY = "any"
CONSTRAINTS = {
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"), "number"),
    **dict.fromkeys(("minLength", "maxLength", "pattern", "format"), "string"),
    **dict.fromkeys(("minItems", "maxItems", "uniqueItems"), "array"),
    **dict.fromkeys(("minProperties", "maxProperties", "additionalProperties"), "object"),
}
"""JSON Schema's keywords, each with the type that it constrains."""
TYPES = ("null", "boolean", "integer", "number", "string", "array", "object")


class Break(NamedTuple):
    name: str
    change: str

    def __str__(self):
        return f"{self.name} {self.change}"


def trait(key, value):
    return f"{key}={json.dumps(value)}".replace(";", r"\u003b")


def read(path=FILE):
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    parts = (line.partition(": ") for line in lines if not line.startswith("#"))
    return {name: set(traits.split("; ")) - {""} for name, _, traits in parts}


def write(surface, path=FILE):
    lines = (f"{name}: {'; '.join(sorted(traits))}" if traits else name for name, traits in sorted(surface.items()))
    path.write_text(_HEAD + "".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")


def breaks(pinned, present):
    """Each way in which a program that was written against `pinned` could now fail."""
    found = []
    for name, before in pinned.items():
        if name in present:
            found += (Break(name, change) for change in _narrowings(before, present[name]))
        elif parent(name) in present or parent(name) not in pinned:
            found.append(Break(name, "is gone"))
    for name in present.keys() - pinned.keys():
        if REQUIRED in present[name] and (holder := parent(name)) in pinned:
            is_a_new_form = "object" in present[holder] and not _accepted(pinned[holder], "object")
            found += [] if is_a_new_form else [Break(name, "is new, and required")]
    return sorted(found)


def renewed(pinned, present, shown):
    """What is pinned next. A name stays even if the docs drop it, since a release's docs may have shown it."""
    return {name: traits for name, traits in present.items() if name in pinned or name in shown}


def differences(pinned, renewed):
    return sorted(name for name in pinned.keys() | renewed.keys() if pinned.get(name) != renewed.get(name))


def parent(name):
    return name.rpartition(" ")[0]


def _narrowings(before, now):
    for each in sorted(before - now):
        if not _is_demand(each) and not _covers(now, each):
            yield f"has lost `{each}`"
    for each in sorted(now - before):
        if _is_demand(each) and not _was_met(before, each):
            yield f"now demands `{each}`"


def _is_demand(each):
    return each == REQUIRED or each.partition("=")[0] in CONSTRAINTS


def _covers(now, offer):
    key, _, value = offer.partition("=")
    if key == "is":
        return _covers(now, _type_of(json.loads(value)))
    return offer in TYPES and bool(now & {offer, ANY, "number" if offer == "integer" else offer})


def _was_met(before, demand):
    """By every value that was allowed before."""
    if demand == REQUIRED:
        return False
    key, _, value = demand.partition("=")
    if not _accepted(before, CONSTRAINTS[key]):
        return True
    earlier = next((json.loads(each.partition("=")[2]) for each in before if each.startswith(f"{key}=")), None)
    if earlier is None:
        return False
    limit = json.loads(value)
    return limit <= earlier if "min" in key.lower() else "max" in key.lower() and limit >= earlier


def _accepted(traits, kind):
    return bool(traits & {kind, ANY, "integer" if kind == "number" else kind})


def _type_of(value):
    return {bool: "boolean", int: "integer", float: "number", str: "string"}.get(type(value), "null")
