"""The scene's actions, and their arguments."""

import inspect
from typing import Annotated

from pydantic import Field, ValidationError

from pie_contracts import Arguments, ErrorCode, JsonObject, PieError
from pie_contracts.bus.schema import schema_of
from pie_contracts.errors import explain
from pie_contracts.workers.trees import ActionInfo
from pie_contracts.world.components import Coordinates

_TurnSpeed = Annotated[float, Field(ge=0, le=1e6, description="Degrees a second.")]


class ActionArguments(Arguments):
    """The arguments that every action has."""

    object: str = Field(description="Who does it: an id, a path, or a name that only one object has.")
    target: str | Coordinates = Field(description="Another object, or a point [x, y, z] in the world.")


class MoveTo(ActionArguments):
    """Walk to a point or after an object, round what is solid. It fails if there is no way, or if it is stuck."""

    speed: float = Field(default=3, gt=0, le=100, description="Metres a second.")
    stop_distance: float | None = Field(
        default=None,
        ge=0.01,
        le=1e6,
        description="Between their centres, seen from above. By default, as near as fits.",
    )
    turn_speed: _TurnSpeed = 540


class LookAt(ActionArguments):
    """Turn about the vertical until it faces the target."""

    turn_speed: Annotated[_TurnSpeed, Field(gt=0)] = 540


class Distance(ActionArguments):
    """Measure the way to the target in a straight line. The result is {distance, position}."""

    within: float | None = Field(default=None, ge=0, description="Fail if it is further than this.")


class CanSee(ActionArguments):
    """Succeed with {distance, position} if the target is in range, in view and not behind anything solid."""

    range: float = Field(default=20, gt=0, le=1e6, description="Metres.")
    field_of_view: float = Field(default=360, gt=0, le=360, description="Degrees from edge to edge, seen from above.")
    eye_height: float = Field(default=0, ge=-1e6, le=1e6, description="Metres above the object's origin.")


_KINDS: dict[str, type[ActionArguments]] = {
    "scene.move_to": MoveTo,
    "scene.look_at": LookAt,
    "scene.distance": Distance,
    "scene.can_see": CanSee,
}

ACTIONS = [
    ActionInfo(
        name=name, description=inspect.getdoc(kind) or "", input_schema=schema_of(kind), long=kind in (MoveTo, LookAt)
    )
    for name, kind in _KINDS.items()
]


def arguments_of(action: str, arguments: JsonObject) -> ActionArguments:
    try:
        return _KINDS[action].model_validate(arguments)
    except ValidationError as error:
        raise PieError(ErrorCode.INVALID_ARGUMENTS, explain(error)) from None
