"""The routes and the capabilities of this moment, as an OpenAPI 3.1 document."""

from collections.abc import Sequence
from importlib.metadata import version

from pie_contracts import Capability, JsonObject
from pie_contracts.bus.schema import schema_of
from pie_contracts.bus.schema_walk import map_subschemas
from pie_contracts.host.catalog import Manifest
from pie_contracts.host.status import WorkerInfo
from pie_gateway.replies import STATUSES, UNDERSTOOD_BUT_REFUSED

_SCHEMAS = "#/components/schemas"
_TEXT = {"type": "string"}
_TEXT_OR_NULL = {"type": ["string", "null"]}
_KEY = {"$ref": "#/components/parameters/IdempotencyKey"}

_MEANINGS = {status: ", ".join(codes) for status, codes in STATUSES.items()} | {
    UNDERSTOOD_BUT_REFUSED: "Any other error code"
}


def describe(capabilities: Sequence[Capability], server: str) -> JsonObject:
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Pie Host",
            "version": version("pie-host"),
            "description": "A running host. Its capabilities change as workers come and go.",
        },
        "servers": [{"url": server}],
        "security": [{"bearer": []}],
        "paths": _routes() | {f"/{each.kind}/{each.name}": {"post": _operation(each)} for each in capabilities},
        "components": {
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer", "description": "From the entry in ~/.pie/instances."}
            },
            "parameters": {
                "IdempotencyKey": _parameter(
                    "Idempotency-Key",
                    "header",
                    "A repeat gets the first call's answer. The same key with other arguments is refused.",
                    _TEXT | {"minLength": 1, "maxLength": 256},
                )
            },
            "responses": {"Success": _json("The call worked.", "Envelope")}
            | {f"Error{status}": _json(meaning, "Envelope") for status, meaning in sorted(_MEANINGS.items())},
            # Capability names are lower case, so none can clash with these.
            "schemas": _replies() | {each.name: _as_component(each.input_schema, each.name) for each in capabilities},
        },
    }


def _operation(capability: Capability) -> JsonObject:
    return _call({"$ref": f"{_SCHEMAS}/{capability.name}"}) | {
        "operationId": capability.name,
        "summary": capability.display_name,
        "description": capability.guidance,
        "tags": [capability.ns],
        "x-risk": capability.risk,
        "x-read-only": capability.read_only,
    }


def _call(arguments: JsonObject) -> JsonObject:
    return {
        "parameters": [_KEY],
        "requestBody": {"content": {"application/json": {"schema": arguments}}},
        "responses": {"200": {"$ref": "#/components/responses/Success"}} | _errors(*sorted(_MEANINGS)),
    }


def _routes() -> JsonObject:
    def get(name: str, answer: JsonObject, *parameters: JsonObject, errors: Sequence[int] = ()) -> JsonObject:
        responses = {"200": answer} | _errors(401, 403, *errors)
        return {"operationId": f"get{name}", "parameters": list(parameters), "responses": responses}

    def any_capability(name: str) -> JsonObject:
        return {
            "parameters": [_parameter("name", "path", "A capability of either kind.") | {"required": True}],
            "post": _call({"type": "object"}) | {"operationId": name, "summary": "Call any capability"},
        }

    health = get("Health", _json("The host's state, within a second.", "Health"))
    del health["responses"]["401"]
    manifest = get(
        "Manifest",
        _json("The capabilities.", "Manifest"),
        _parameter("namespace", "query", "Only the capabilities in this namespace."),
        _parameter("name", "query", "Only this capability."),
        errors=(400, 404),
    )
    events = get(
        "Events",
        {
            "description": "Server-sent events. Each id is a cursor.",
            "content": {"text/event-stream": {"schema": _TEXT}},
        },
        _parameter("cursor", "query", "Start after this event."),
        _parameter("Last-Event-ID", "header", "The same, and it wins."),
        _parameter("sessionId", "query", "Leave out other sessions' events."),
        _parameter("attend", "query", "A person is watching, and can answer confirmations.", {"type": "boolean"}),
        errors=(400,),
    )
    mcp = {
        "operationId": "postMcp",
        "summary": "The Model Context Protocol, over its streamable HTTP transport",
        "requestBody": {"content": {"application/json": {"schema": {"type": "object"}}}},
        "responses": {"default": {"description": "As that protocol says."}} | _errors(401, 403),
    }
    return {
        "/health": {"get": health | {"security": []}},
        "/instances": {"get": get("Instances", _json("This user's running hosts, without their tokens.", "Instances"))},
        "/manifest": {"get": manifest},
        "/events": {"get": events},
        "/openapi.json": {
            "get": get("OpenApi", {"description": "This document.", "content": {"application/json": {}}})
        },
        "/mcp": {"post": mcp},
        "/tool/{name}": any_capability("callTool"),
        "/rpc/{name}": any_capability("callRpc"),
    }


def _replies() -> JsonObject:
    flag, number = {"type": "boolean"}, {"type": "integer"}
    worker = schema_of(WorkerInfo)
    health = _record(
        ready=flag, instanceId=_TEXT, behaviorTreeActiveCount=number, playModeActive=flag, runtimeActive=flag
    )
    health["properties"] |= {"workers": {"type": "array", "items": worker}, "problem": _TEXT}
    instance = _record(instanceId=_TEXT, projectPath=_TEXT, pid=number, port=number, endpoint=_TEXT)
    return {
        "Envelope": _record(ok=flag, callId=_TEXT_OR_NULL, result={}, error=_TEXT_OR_NULL, errorCode=_TEXT_OR_NULL),
        "Health": health,
        "Instances": _record(instances={"type": "array", "items": instance}),
        "Manifest": _as_component(schema_of(Manifest), "Manifest"),
    }


def _record(**properties: object) -> JsonObject:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _parameter(name: str, place: str, description: str, schema: JsonObject = _TEXT) -> JsonObject:
    return {"name": name, "in": place, "description": description, "schema": schema}


def _json(description: str, schema: str) -> JsonObject:
    return {"description": description, "content": {"application/json": {"schema": {"$ref": f"{_SCHEMAS}/{schema}"}}}}


def _errors(*statuses: int) -> JsonObject:
    return {str(status): {"$ref": f"#/components/responses/Error{status}"} for status in statuses}


def _as_component(schema: JsonObject, name: str) -> JsonObject:
    """The schema as a component. `#` meant the schema itself, and will mean the whole document."""

    def rebase(node: JsonObject) -> JsonObject:
        if "$id" in node:  # References under an `$id` start from it, wherever it is.
            return node
        moved = map_subschemas(node, rebase)
        if (reference := str(node.get("$ref"))) == "#" or reference.startswith("#/"):
            moved["$ref"] = f"{_SCHEMAS}/{name}{reference[1:]}"
        return moved

    return rebase({keyword: value for keyword, value in schema.items() if keyword != "$id"})
