"""What can only be found by reading source: error codes, event types, and the JavaScript and C# APIs."""

import ast
import functools
import re
from pathlib import Path

import pie_contracts.world.play

ROOT = Path(__file__).parents[2]
_PACKAGES = ("contracts/pie_*", "libraries/*/pie_*", "sdk/pie_*", "kernel/pie_*", "workers/*/pie_*", "clients/*/pie_*")


@functools.cache
def modules():
    """By name, the text of every module of the wheel."""
    packages = [path for pattern in _PACKAGES for path in ROOT.glob(pattern) if path.name != "pie_blender"]
    return {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): path.read_text(encoding="utf-8")
        for package in packages
        for path in package.rglob("*.py")
    }


def error_codes():
    """A code is a constant whose value is its name, in `ErrorCode` or beside the worker that raises it."""
    found = (re.findall(r'^ *_?([A-Z][A-Z_]+) = "\1"$', text, re.MULTILINE) for text in modules().values())
    return {f"error {code}": set() for codes in found for code in codes}


def event_types():
    """The type that is given to an `Event` or a `publish`, as a literal or as a constant of the contracts."""
    contracts = "\n".join(text for name, text in modules().items() if name.startswith("pie_contracts."))
    constants = dict(re.findall(r'^([A-Z_]+) = "([a-z_]+)"$', contracts, re.MULTILINE))
    types = {
        value for name, value in vars(pie_contracts.world.play).items() if name.startswith("WORLD_") and value.islower()
    }
    for text in (text for text in modules().values() if "publish" in text):
        for call in (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call)):
            if _last_name(call.func) in ("Event", "publish"):
                for given in (*call.args[:2], *(each.value for each in call.keywords if each.arg == "type")):
                    types.add(given.value if isinstance(given, ast.Constant) else constants.get(_last_name(given)))
    return {f"event {name}": set() for name in types - {None}}


def _last_name(node):
    return getattr(node, "attr", None) or getattr(node, "id", None)


def javascript_api():
    files = [*ROOT.glob("skills/*/*.d.ts"), *ROOT.glob("examples/extensions/*.d.ts")]
    return {
        f"javascript {path.name} {name}": set() for path in files for name in typescript_names(path.read_text("utf-8"))
    }


def typescript_names(text):
    """Declarations and their members, by indentation. What is inside parentheses is a parameter, and is left out."""
    holders = {}
    for line in text.splitlines():
        depth = len(line) - len(line.lstrip())
        declaration = r"(?:export |declare )*(?:interface|type|const|function|class) (\w+)"
        if found := re.match(r" +(?:readonly |get |set )?(\w+)\??[(:<]" if depth else declaration, line):
            holder = holders.get(depth - 2) if depth else ""
            name = None if holder is None else f"{holder} {found[1]}".strip()
            holders[depth] = name if line.endswith("{") else None
            yield from filter(None, [name])


def csharp_api():
    files = (ROOT / "clients" / "unity").rglob("*.cs")
    return {f"csharp {name}": set() for path in files for name in csharp_names(path.read_text("utf-8"))}


def csharp_names(text):
    """The public types of a namespace and the names of their members, by indentation."""
    text = re.sub(r"//.*", "", text)
    for name, members in re.findall(r"^ {4}public enum (\w+)\s*\{(.*?)\}", text, re.MULTILINE | re.DOTALL):
        yield from (name, *(f"{name} {member}" for member in re.findall(r"[A-Z]\w*", members)))
    public_type = r"^ {4}public [\w ]*?(?:class|struct|interface) (\w+)(.*?)^ {4}\}"
    for name, body in re.findall(public_type, text, re.MULTILINE | re.DOTALL):
        yield name
        for head in re.findall(r"^ {8}(?:\[.*?\] )?(?:public|protected) (.*)", body, re.MULTILINE):
            while (plainer := re.sub(r"<[^<>]*>|(?<![\w>])\([^()]*\)", "", head)) != head:  # Generics and tuples.
                head = plainer
            declared = re.split(r"[(\[{=;](?!\])", head)[0]
            if "operator" not in declared:
                yield from (f"{name} {each.split()[-1]}" for each in declared.split(",") if each.strip())
