"""Checking what an extension has registered."""

from pydantic import ValidationError

from pie_contracts import Capability, ErrorCode, Model, PieError
from pie_contracts.bus.capability import Hook
from pie_contracts.bus.codec import pack
from pie_contracts.errors import explain
from pie_contracts.model import JsonObject
from pie_extensions.versions import Declaration
from pie_host_javascript.actions import checked_actions

_FIELDS = {"label": "displayName", "parameters": "inputSchema"} | {
    name: name
    for name in (
        *("name", "description", "risk", "category", "primary", "readOnly", "undoable", "timeoutSeconds"),
        *("enabledByDefault", "requiresConfirmation", "dependsOn", "recommendedNext", "playtestSafe"),
    )
}


class _Tool(Model):
    where: str
    properties: JsonObject


class Registered(Model):
    """As api.js reports it."""

    tools: list[_Tool]
    hooks: list[Hook]
    prompts: list[str]
    actions: list[JsonObject]

    def checked(self) -> Declaration:
        tools, actions = [_capability(tool) for tool in self.tools], checked_actions(self.actions)
        return Declaration(tools=tools, hooks=self.hooks, prompts=self.prompts, actions=actions)


def _capability(tool: _Tool) -> Capability:
    import jsonschema_rs  # A project with no extensions does not pay for it.

    fields = {_FIELDS[key]: value for key, value in tool.properties.items() if key in _FIELDS and value is not None}
    try:
        capability = Capability.model_validate({"playtestSafe": fields.get("undoable", False)} | fields)
        pack(capability)
        jsonschema_rs.meta.validate({key: value for key, value in capability.input_schema.items() if key != "$schema"})
    except ValidationError as error:
        fault = explain(error).replace("inputSchema", "parameters").replace("displayName", "label")
    except (ValueError, PieError) as error:
        fault = f"Its parameters are not a JSON Schema: {str(error).splitlines()[0].rstrip('.')}."
    else:
        if capability.input_schema.get("type", "object") == "object":
            return capability
        fault = 'The "type" of its parameters must be "object".'
    raise PieError(ErrorCode.INVALID_CAPABILITY, f"{tool.where} is declared wrongly. {fault}")
