"""The capabilities under Pie's names, and in the shape of its manifest."""

from collections.abc import Sequence

from pie_contracts import Capability, JsonObject
from pie_gateway.unity.identity import MODE

SERVED_BY = {
    "chat_get_messages": "unity_chat_get_messages",
    "chat_get_state": "unity_chat_get_state",
    "pie_chat.set_config": "set_config",
}
"""Pie's names that cannot be aliases, because they are taken or have a dot."""

# Pie's client refuses to call a capability whose kind is not the one that it expects.
_TOOLS_IN_PIE = {
    "chat_get_messages",
    "chat_get_state",
    "chat_send",
    "session_new",
    "session_resume",
    "session_tree",
    "skills_install",
    "skills_reload",
}


def manifest(capabilities: Sequence[Capability], namespace: str, name: str) -> JsonObject:
    """A filter that matches nothing is not an error: that is how the client learns that a host lacks a tool."""
    listed = _renamed(capabilities)
    if not (namespace or name):
        return {
            "namespaces": sorted({each.ns for each in listed}),
            "stableTools": sum(_kind(each) == "tool" for each in listed),
            "deprecatedAliases": 0,
        }
    chosen = [each for each in listed if (each.name == name if name else each.ns == namespace)]
    return {"filterNamespace": namespace, "filterName": name, "capabilities": [_entry(each) for each in chosen]}


def _renamed(capabilities: Sequence[Capability]) -> list[Capability]:
    named = {each.name: each for each in capabilities}
    for name, ours in SERVED_BY.items():
        serving = named.pop(ours) if named[ours].alias else named[ours]
        named[name] = serving.model_copy(update={"name": name, "ns": named.get(name, serving).ns})
    return [named[name] for name in sorted(named)]


def _kind(capability: Capability) -> str:
    return "tool" if capability.name in _TOOLS_IN_PIE else capability.kind


def _entry(capability: Capability) -> JsonObject:
    schema = capability.input_schema
    return {
        "schemaVersion": "2",
        "kind": _kind(capability),
        "name": capability.name,
        "ns": capability.ns,
        "description": capability.description,
        "mode": MODE,
        "availableIn": MODE,
        "capabilityKind": "inspect" if capability.read_only else "mutate",
        "source": "builtin",
        "owner": capability.owner,
        "recommendedWorkflow": capability.guidance.removeprefix(capability.description).strip(),
        "readOnly": capability.read_only,
        "destructive": capability.risk.needs_yes,
        "errorCodes": ["CAPABILITY_ERROR"],
        "examples": [],
        "aliases": [],
        "parameters": [
            {"name": name, "type": _type(each), "required": name in schema.get("required", ())}
            for name, each in schema.get("properties", {}).items()
        ],
        **dict.fromkeys(("hostNamespace", "hostDisplayName", "writeScope", "returns"), ""),
        **dict.fromkeys(("deprecated", "convenience", "editorOnly", "runtimeOnly"), False),
        **dict.fromkeys(("requiresMainThread", "canTriggerDomainReload"), False),
    }


def _type(schema: JsonObject | bool) -> str:
    declared = schema.get("type", []) if isinstance(schema, dict) else []
    types = [declared] if isinstance(declared, str) else [each for each in declared if each != "null"]
    return types[0] if len(types) == 1 else "any"
