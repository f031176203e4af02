"""The components of an imported model, and of its animation."""

from typing import Annotated, Literal

from pydantic import Field

from pie_contracts.world.components.fields import MAX_SPEED, Component, Frozen

MAX_WEIGHT = 1e12

ClipName = Annotated[str, Field(min_length=1, max_length=1000)]


class Animator(Component):
    """In play, it plays a clip of the imported model at or under its object. Inspect the model for its `clips`."""

    clip: ClipName | None = Field(default=None, description="Without one, the model is at rest.")
    speed: float = Field(default=1, ge=-1000, le=1000, description="0 holds the pose, and below 0 it plays backwards.")
    loop: bool = Field(default=True, description="False plays it once, and holds its last pose.")
    fade: float = Field(default=0.2, ge=0, le=1000, description="Seconds over which one clip blends into the next.")
    time: float | None = Field(
        default=None, ge=0, le=1e9, description="Seconds into the clip. In a level, a screenshot then shows that pose."
    )
    auto: bool = Field(
        default=False,
        description="It picks the clip for idle, walk, run, jump or fall from how its character moves. Another "
        "clip plays to its end or, if it loops, until that movement changes.",
    )
    idle: ClipName | None = Field(default=None, description="For `auto`, where a clip's name does not tell.")
    walk: ClipName | None = None
    run: ClipName | None = None
    jump: ClipName | None = None
    fall: ClipName | None = None
    run_speed: float = Field(default=3.5, gt=0, le=MAX_SPEED, description="For `auto`: it runs above this, in m/s.")
    turn: bool = Field(
        default=False,
        description="It turns the model to face the way that its character moves. If the characterController "
        "turns itself, the model just keeps to its front.",
    )
    forward: Literal["+z", "-z"] = Field(default="+z", description="For `turn`: the way that the model faces.")
    finished: bool = Field(default=False, description="Play sets this when a clip that does not loop has ended.")


class Morph(Component):
    """How far an imported mesh is bent towards each of its morph targets. A clip may set this."""

    weights: tuple[Annotated[float, Field(ge=-MAX_WEIGHT, le=MAX_WEIGHT)], ...] = Field(
        default=(), max_length=100_000, description="A number for each target, usually from 0 to 1."
    )


class Skin(Frozen):
    """The skeleton that bends an imported mesh."""

    index: int = Field(ge=0, description="Which skin of the object's source asset.")
    joints: tuple[str, ...] = Field(description="The ids of the objects that bend the mesh.")


class Source(Frozen):
    """Where an imported object came from."""

    asset: str = Field(description="A .glb, relative to the project.")
    node: int | None = Field(default=None, ge=0, description="Which of its nodes. The model's root has none.")
    model: str = Field(description="The id of the model's root. Objects that share it are animated together.")
