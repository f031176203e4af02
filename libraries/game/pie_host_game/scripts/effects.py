"""What a script's calls have done, so that a report never hides it and a rollback can find it."""

from collections import deque
from typing import Any

from pydantic import ValidationError

from pie_contracts import JsonObject, PieError
from pie_contracts.agent.messages import Image
from pie_contracts.workers.script import FailedCall, Operation
from pie_contracts.world.scene import ObjectRef, is_empty_batch

MAX_LISTED = 1000
_CREATING_ACTIONS = ("create", "duplicate")


class Effects:
    """The writes, failed calls and pictures of one script."""

    def __init__(self) -> None:
        self.count = 0
        self.operations: deque[Operation] = deque(maxlen=MAX_LISTED)
        self.failures: deque[FailedCall] = deque(maxlen=20)
        self.pictures: deque[Image] = deque(maxlen=3)
        self.created: list[tuple[JsonObject, ObjectRef]] = []
        """Each with the arguments that name its world and level, oldest first."""
        self.in_doubt: list[str] = []

    def applied(self, name: str, arguments: JsonObject, result: Any, world: str) -> None:
        fields = result if isinstance(result, dict) else {}
        if name == "scene_object_edit" and is_empty_batch(arguments):
            return
        objects = _refs(fields.get("objects") or ("target" in fields and [fields["target"]]))
        target = objects[0].path if objects else arguments.get("target") or arguments.get("path")
        self.count += 1
        self.operations.append(
            Operation(
                action=str(arguments.get("action") or name)[:100],
                target=target[:500] if isinstance(target, str) else None,
                summary=str(fields.get("summary") or f"Called {name}.")[:500],
            )
        )
        if name == "scene_object_edit" and (keys := fields.get("createdIds")) is not None:
            listed = {ref.id: ref for ref in objects}
            made = [listed.get(key) or ObjectRef(id=key, name=key, path=key) for key in keys]
        elif name == "scene_object_edit":
            made = objects[:1] if arguments.get("action") in _CREATING_ACTIONS else []
        else:
            made = objects[:1] if name == "scene_import" else _refs(fields.get("createdRefs"))
        where = {"world": str(fields.get("world") or world)}
        if name in ("scene_object_edit", "scene_import") and fields.get("level"):
            where["level"] = fields["level"]
        self.created += [(where, ref) for ref in made]

    def failed(self, name: str, error: PieError) -> None:
        self.failures.append(FailedCall(name=name[:100], code=error.code, message=error.message[:1000]))


def _refs(items: object) -> list[ObjectRef]:
    try:
        return [ObjectRef.model_validate(item) for item in items] if isinstance(items, list) else []
    except ValidationError:
        return []
