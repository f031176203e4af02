"""Raw JSON Schema, and a High risk with a preview for the person who is asked."""

from pie_contracts import Category, Preview, Risk
from pie_sdk import SyncCall, tool

SCHEMA = {
    "type": "object",
    "properties": {"objectName": {"type": "string", "description": "Its name, or its path or id if that is shared."}},
    "required": ["objectName"],
}


@tool(
    schema=SCHEMA,
    risk=Risk.HIGH,
    category=Category.SCENE_OPERATION,
    enabled_by_default=False,
    undoable=True,
    depends_on=["scene_query"],
)
def delete_object(args: dict[str, str], call: SyncCall) -> str:
    """Delete an object from the scene, with everything under it."""
    call.call("scene_object_edit", {"action": "destroy", "target": args["objectName"]})
    return f"Deleted {args['objectName']}."


@delete_object.prepare
def preview(args: dict[str, str], call: SyncCall) -> Preview:
    found = call.call("scene_object_inspect", {"target": args["objectName"]})
    return Preview(summary=f"Delete {found['path']} and everything under it.")
