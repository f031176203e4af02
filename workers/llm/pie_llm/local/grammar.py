"""A llama.cpp grammar for compact mode's schemas.

llama.cpp's own takes an object's keys only in the schema's order, and a small model gives them in the request's order:
after `at`, it would have no way to give the `name`. This one also allows no space, which would cost tokens.
"""

import json

from pie_contracts import JsonObject

ONE_LINE = r"root ::= [^<\n]+"
_PLAIN = r"""
character ::= [^"\\\x7F\x00-\x1F] | "\\" (["\\/nt] | "u" [0-9a-fA-F]{4})
string ::= "\"" character* "\""
filled ::= "\"" [^"\\\x7F\x00-\x20:,}\]] character* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,11})
number ::= integer ("." [0-9]{1,6})?
boolean ::= "true" | "false"
null ::= "null"
array ::= "[" (value ("," value)*)? "]"
object ::= "{" (string ":" value ("," string ":" value)*)? "}"
value ::= string | number | boolean | null | array | object"""
_TYPES = ("string", "integer", "number", "boolean", "null", "array", "object")


def grammar_of(schema: JsonObject) -> str:
    rules: dict[str, str] = {}
    root = _expression(schema, rules)
    return "\n".join([f"root ::= {root}", *(f"{name} ::= {body}" for body, name in rules.items())]) + _PLAIN


def _expression(schema: JsonObject, rules: dict[str, str]) -> str:
    """`rules` gathers a name for each body."""
    if "enum" in schema or "const" in schema:
        body = " | ".join(map(_literal, schema.get("enum") or [schema.get("const")]))
    elif "anyOf" in schema:
        body = " | ".join(_expression(each, rules) for each in schema["anyOf"])
    elif isinstance(kind := schema.get("type"), list):
        body = " | ".join(_expression(schema | {"type": each}, rules) for each in kind)
    elif "properties" in schema:
        body = _object(schema, rules)
    elif "items" in schema:
        body = _array(schema, rules)
    elif kind == "string" and schema.get("minLength"):
        return "filled"
    else:
        return kind if kind in _TYPES else "value"
    return rules.setdefault(body, f"r{len(rules)}")


def _object(schema: JsonObject, rules: dict[str, str]) -> str:
    """The required keys in order, and then the others in any."""
    pairs = {name: f'{_literal(name)} ":" {_expression(each, rules)}' for name, each in schema["properties"].items()}
    required = ' "," '.join(pairs.pop(name) for name in schema.get("required", ()))
    if not pairs:
        return f'"{{" {required} "}}"'
    other = rules.setdefault(" | ".join(pairs.values()), f"r{len(rules)}")
    more = f'("," {other}){{0,{min(len(pairs), 8 if required else 64)}}}'
    return f'"{{" {required} {more} "}}"' if required else f'"{{" ({other} {more})? "}}"'


def _array(schema: JsonObject, rules: dict[str, str]) -> str:
    least, most = schema.get("minItems", 0), schema.get("maxItems")
    if most == 0:
        return '"[]"'
    item = _expression(schema["items"], rules)
    rest = f'("," {item}){{{max(least - 1, 0)},{"" if most is None or most > 100 else most - 1}}}' if most != 1 else ""
    return f'"[" ({item} {rest}){"" if least else "?"} "]"'


def _literal(value: object) -> str:
    """A grammar's string, which has JSON's escapes, of a value's JSON."""
    return json.dumps(json.dumps(value, ensure_ascii=False, separators=(",", ":")), ensure_ascii=False)
