"""What a script's calls have done, so that a report never hides it and a rollback can find it."""

from collections import deque
from typing import Any

from pydantic import ValidationError

from pie_contracts import PieError
from pie_contracts.messages import Image
from pie_contracts.model import JsonObject
from pie_contracts.scene import ObjectRef
from pie_contracts.script import FailedCall, Operation

MOST_LISTED = 1000
_MAKING = ("create", "duplicate")


class Effects:
    def __init__(self) -> None:
        self.count = 0
        self.operations: deque[Operation] = deque(maxlen=MOST_LISTED)
        self.failures: deque[FailedCall] = deque(maxlen=20)
        self.pictures: deque[Image] = deque(maxlen=3)
        self.created: list[tuple[str, ObjectRef]] = []
        """Each with its world, oldest first."""
        self.unidentified = 0
        """Objects that batches created, and whose ids the results did not give."""
        self.in_doubt: list[str] = []

    def applied(self, name: str, arguments: JsonObject, result: Any, world: str) -> None:
        fields = result if isinstance(result, dict) else {}
        objects = _refs(fields.get("objects") or [fields.get("target")])
        target = objects[0].path if objects else arguments.get("target") or arguments.get("path")
        self.count += 1
        self.operations.append(
            Operation(
                action=str(arguments.get("action") or name)[:100],
                target=target[:500] if isinstance(target, str) else None,
                summary=str(fields.get("summary") or f"Called {name}.")[:500],
            )
        )
        if name == "scene_object_edit":
            made = self._made_by(arguments.get("edits") or [arguments], objects)
        else:
            made = objects[:1] if name == "scene_import" else _refs(fields.get("createdRefs"))
        self.created += [(str(fields.get("world") or world), ref) for ref in made]

    def _made_by(self, edits: list[JsonObject], objects: list[ObjectRef]) -> list[ObjectRef]:
        """Only those that are surely new. Objects are read back in the order of the edits that touched them."""
        actions = [edit.get("action") if isinstance(edit, dict) else None for edit in edits]
        making = sum(action in _MAKING for action in actions)
        leading = next((index for index, action in enumerate(actions) if action not in _MAKING), len(actions))
        made = [] if "destroy" in actions else objects if leading == len(actions) > 1 else objects[:leading]
        self.unidentified += max(0, making - len(made))
        return made

    def failed(self, name: str, error: PieError) -> None:
        self.failures.append(FailedCall(name=name[:100], code=error.code, message=error.message[:1000]))


def _refs(items: object) -> list[ObjectRef]:
    try:
        return [ObjectRef.model_validate(item) for item in items] if isinstance(items, list) else []
    except ValidationError:
        return []
