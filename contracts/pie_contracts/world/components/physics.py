"""The components that physics reads."""

from typing import Literal, Self

from pydantic import Field, model_validator
from pydantic.alias_generators import to_camel

from pie_contracts.world.components.fields import (
    MAX_SPEED,
    STILL,
    Component,
    Coordinates,
    Fraction,
    Layer,
    Length,
    ObjectTarget,
)


class RigidBody(Component):
    """In play, physics moves it. With no collider of its own or under it, it collides as its mesh."""

    type: Literal["dynamic", "kinematic"] = Field(default="dynamic", description="Kinematic: nothing pushes it.")
    mass: float = Field(default=1, gt=0, le=1e9, description="Kilograms.")
    gravity_scale: float = Field(default=1, ge=-1000, le=1000)
    linear_damping: float = Field(default=0, ge=0, le=1e6)
    angular_damping: float = Field(default=0.05, ge=0, le=1e6)
    lock_rotation: bool = False
    velocity: Coordinates = Field(default=STILL, description="Metres a second, along the world's axes.")
    angular_velocity: Coordinates = Field(default=STILL, description="Degrees a second, about the world's axes.")


class Collider(Component):
    """It moves with the nearest rigid body at or above it, and otherwise stands still. It scales with its object."""

    shape: Literal["auto", "box", "sphere", "capsule", "cylinder", "mesh"] = Field(
        default="auto", description="`auto` fits the object's mesh."
    )
    size: tuple[Length, Length, Length] | None = Field(default=None, description="By default, the mesh's, or 1 m.")
    center: Coordinates | None = None
    trigger: bool = Field(default=False, description="It stops nothing, and reports what enters and leaves it.")
    friction: float = Field(default=0.5, ge=0, le=100)
    restitution: Fraction = Field(default=0, description="How much it bounces.")
    ignore_layers: tuple[Layer, ...] = Field(default=(), description="It passes through objects on these layers.")


class CharacterController(Component):
    """In play, an upright capsule about the object's origin that walks, falls, and slides along what is solid."""

    radius: Length = 0.5
    height: Length = 2
    keys: bool = Field(
        default=False,
        description="WASD, the arrows, a gamepad or touch walk it, and Space jumps. "
        "W is -Z, or away from a camera that follows it, to which it starts with its back unless it has a rotation.",
    )
    face_movement: bool | None = Field(
        default=None, description="It turns its front, +Z, to where it walks. By default, only if a camera follows it."
    )
    face_aim: bool = Field(
        default=False, description="It turns its front to where the camera that follows it looks, however it walks."
    )
    speed: float = Field(default=5, ge=0, le=MAX_SPEED, description="With `keys`, in metres a second.")
    jump_speed: float = Field(default=5, ge=0, le=MAX_SPEED)
    gravity_scale: float | None = Field(
        default=None, ge=0, le=1000, description="Unset: 1. For a brisk jump of 2 m, give 2.5 and a jumpSpeed of 10."
    )
    step_height: float = Field(default=0.3, ge=0, le=1e6)
    max_slope: float = Field(default=45, ge=0, le=90)
    velocity: Coordinates = Field(default=STILL, description="It tries to walk at x and z. Gravity changes y.")
    grounded: bool = Field(default=False, description="Physics sets this.")


def foreign_joint_fields(kind: str) -> tuple[str, ...]:
    """Those that would do nothing in a joint of this type."""
    of_an_axis, of_a_spring = ("limits", "motor_speed", "motor_force"), ("connected_anchor", "length")
    if kind == "fixed":
        return (*of_an_axis, *of_a_spring, "stiffness", "damping")
    return of_an_axis if kind == "spring" else of_a_spring


class Joint(Component):
    """In play, it holds its object to another or to the world, from where they start. It brings a rigidBody with it."""

    type: Literal["hinge", "slider", "spring", "fixed"] = "hinge"
    connected: ObjectTarget | None = Field(default=None, description="The other object. Without it, the world.")
    anchor: Coordinates = Field(
        default=STILL, description="Where it is held, in its own space. A cube's edge is at 0.5, at any scale."
    )
    axis: Coordinates = Field(
        default=(0, 1, 0), description="In its own space. A hinge turns about it; a slider, along."
    )
    limits: tuple[float, float] | None = Field(
        default=None,
        description="The least and most from its start: a hinge's degrees, or a slider's metres. [0, 0] locks it.",
    )
    motor_speed: float | None = Field(
        default=None,
        ge=-MAX_SPEED,
        le=MAX_SPEED,
        description="Drives it to its limit and holds it there, in those units a second. 0 is a brake.",
    )
    motor_force: float | None = Field(default=None, gt=0, le=1e12, description="The motor's most, or 1000 for each kg.")
    stiffness: float | None = Field(
        default=None,
        ge=0,
        le=1e12,
        description="A spring's N/m, or 100. With no motor, it pulls a hinge or slider to `target`.",
    )
    damping: float | None = Field(default=None, ge=0, le=1e12, description="It resists motion. A spring has 1.")
    target: float = Field(default=0, ge=-1e6, le=1e6, description="In the units of `limits`.")
    connected_anchor: Coordinates | None = Field(
        default=None, description="Spring: its other end, in the space of `connected` or the world's."
    )
    length: float | None = Field(default=None, ge=0, le=1e6, description="Spring: at rest. By default, as it starts.")
    collide: bool = Field(
        default=False, description="Whether the two collide. All else does, so leave a gap around a door."
    )

    @model_validator(mode="after")
    def _can_move(self) -> Self:
        for field in foreign_joint_fields(self.type):
            if getattr(self, field) is not None:
                raise ValueError(f"a {self.type} joint has no `{to_camel(field)}`")
        if self.type == "hinge" and max(map(abs, (*(self.limits or ()), self.target))) > 180:
            raise ValueError("a hinge's `limits` and `target` are from -180 to 180 degrees")
        if self.target and self.type in ("hinge", "slider") and not self.stiffness:
            raise ValueError(
                "`target` needs a `stiffness`. Or open it by motor, as with limits [0, 90] and motorSpeed 60"
            )
        if max(map(abs, self.axis)) < 1e-9:
            raise ValueError("`axis` is a direction, such as [0, 1, 0]")
        if self.limits and self.limits[0] > self.limits[1]:
            raise ValueError("`limits` is [least, most]")
        return self
