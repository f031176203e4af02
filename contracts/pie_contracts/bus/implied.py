"""The declarations that the protocol implies from a capability's name, namespace or owner.

Release 0.1 had no fields for these, so its workers and engines rely on them. Built-in workers declare the fields.
"""

from pie_contracts.bus.capability import Capability
from pie_contracts.bus.engines import CLAIMED_WORKER

ROLE_RPCS = ("voice_begin", "voice_append", "voice_end", "voice_cancel", "voice_speak_replies", "voice_stop")
"""Roles may call these whoever provides them, and are told when nobody does."""


def with_implied(capability: Capability) -> Capability:
    """Give it a capability whose `ns` and `owner` are filled in."""
    implied = {
        "runs_scripts": capability.ns == "script",
        "takes_world": capability.ns in ("scene", "script", "behavior_tree"),
        "claimable": capability.owner == CLAIMED_WORKER,
        "for_roles": capability.name in ROLE_RPCS,
        "redact_result": capability.name in ("log_read", "engine_log_read"),
    }
    fields: dict[str, object] = {name: True for name, holds in implied.items() if holds}
    if capability.name == "scene_object_edit":
        fields["normalizer"] = "scene_edit"
    return capability.model_copy(update=fields) if fields else capability
