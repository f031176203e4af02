"""The declarations that the protocol implies from a capability's name, namespace or owner.

Release 0.1 had no fields for these, so its workers and engines rely on them. Built-in workers declare the fields.
"""

from pie_contracts.bus.capability import Capability
from pie_contracts.bus.engines import CLAIMED_WORKER
from pie_contracts.model import JsonObject

ROLE_RPCS = ("voice_begin", "voice_append", "voice_end", "voice_cancel", "voice_speak_replies", "voice_stop")
"""Roles may call these whoever provides them, and are told when nobody does."""

_BY_NAME: dict[str, JsonObject] = {
    **{name: {"for_roles": True} for name in ROLE_RPCS},
    **{name: {"redact_result": True} for name in ("log_read", "engine_log_read")},
    **{name: {"brief_result": "scene_values"} for name in ("scene_query", "scene_object_inspect", "scene_raycast")},
    "scene_import": {"brief_result": "scene_objects"},
    "scene_object_edit": {"brief_result": "scene_objects", "normalizer": "scene_edit"},
}


def with_implied(capability: Capability) -> Capability:
    """Give it a capability whose `ns` and `owner` are filled in."""
    flags = {
        "runs_scripts": capability.runs_scripts or capability.ns == "script",
        "takes_world": capability.takes_world or capability.ns in ("scene", "script", "behavior_tree"),
        "claimable": capability.claimable or capability.owner == CLAIMED_WORKER,
    }
    return capability.model_copy(update=flags | _BY_NAME.get(capability.name, {}))
