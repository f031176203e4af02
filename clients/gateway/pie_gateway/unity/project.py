"""Pie's tools for the project as a whole."""

from pie_contracts import Category, JsonObject
from pie_contracts.agent.messages import Text
from pie_contracts.host.catalog import CallTool
from pie_contracts.workers.files import LogRead, LogText, ProjectInfo, Refreshed
from pie_gateway.unity.alias import alias
from pie_gateway.unity.identity import MODE
from pie_sdk import Call


@alias(Category.DEBUGGING, read_only=True)
async def unity_log_read(args: LogRead, call: Call) -> JsonObject:
    """Read the end of a log, as `log_read` does. `content` is plain text."""
    log = LogText.model_validate(await call.call("log_read", args))
    text = "".join(block.text for block in log.content if isinstance(block, Text))
    lines = text.encode()[: log.bytes].decode()  # What follows them is a note to a model.
    return log.wire() | {"path": log.path or "", "content": lines}


@alias(Category.COMPILATION)
async def unity_refresh(call: Call) -> JsonObject:
    """Have an attached engine import what changed, as `refresh` does."""
    refreshed = Refreshed.model_validate(await call.call("refresh"))
    return refreshed.wire() | {"refreshed": refreshed.engine is not None}


@alias(Category.PROJECT_READ, read_only=True)
async def unity_project_inspect(call: Call) -> JsonObject:
    """Describe the project, as `project_inspect` does."""
    project = ProjectInfo.model_validate(await call.call("project_inspect"))
    return project.wire() | {"projectName": project.name, "projectPath": project.path, "mode": MODE}


@alias()
async def unity_tool_call(args: CallTool, call: Call) -> object:
    """Call a tool by name, as `tool_call` does."""
    return await call.call("tool_call", args)
