"""Pictures of a world."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pie_contracts.agent.messages import Content
from pie_contracts.model import Arguments, Model
from pie_contracts.world.checks import Route
from pie_contracts.world.components import Coordinates
from pie_contracts.world.frames import Packed
from pie_contracts.world.scene import InLevel, SceneResult

RENDER_FAILED = "RENDER_FAILED"

Pixels = Annotated[int, Field(ge=64, le=3840)]
Side = Literal["three-quarter", "front", "back", "left", "right", "top", "bottom"]


class TakeScreenshot(InLevel):
    """The arguments of `scene_screenshot`."""

    camera: str | None = Field(default=None, min_length=1, description="The camera's object.")
    target: str | None = Field(default=None, min_length=1, description="An object to frame, with what is under it.")
    view: Side | Coordinates | None = Field(
        default=None, description="The side to look from (front is +Z), or [x, y, z] towards the eye."
    )
    width: Pixels = 1280
    height: Pixels = 720
    include_ui: bool = Field(default=True, alias="includeUI", description="Whether to draw the on-screen UI.")
    colliders: bool = Field(default=False, description="Outline colliders and triggers. Invisible ones are red.")
    names: bool = Field(default=False, description="Label the objects in view.")
    route: Route | None = Field(default=None, description="Draw the way that scene_path finds, or where it is blocked.")
    path: str | None = Field(default=None, min_length=1, description="A .png in the project, to keep it.")

    @model_validator(mode="after")
    def _has_one_viewpoint(self) -> Self:
        if self.camera and (self.target or self.view):
            raise ValueError("give either a `camera`, or a `target` and `view`")
        if self.view == (0, 0, 0):
            raise ValueError("`view` is a direction, so it cannot be [0, 0, 0]")
        return self


class Screenshot(SceneResult):
    """The result of `scene_screenshot`."""

    content: list[Content] = Field(description="A line on what is shown, then the picture.")
    path: str = Field(description="The PNG file's absolute path.")
    width: int
    height: int
    camera: str | None = Field(default=None, description="The path of the camera that took it, if one did.")
    warnings: list[str] = Field(default_factory=list, description="What is not shown, and why.")


class KeepScreenshot(Arguments):
    """The arguments of `scene_screenshot_keep`."""

    data: Packed = Field(description="The PNG.")
    path: str | None = Field(default=None, min_length=1, description="The `path` that scene_screenshot was given.")


class SaveScreenshot(Arguments):
    """The arguments of `scene_screenshot_save`."""

    name: str = Field(pattern=r"^[\w-]+\.png$", description="The file name of a recent screenshot.")
    path: str = Field(min_length=1, description="The .png to write, inside the project.")


class SavedScreenshot(Model):
    """Where a screenshot's file is."""

    path: str


class CameraStart(Model):
    """A following camera's pose in the world. It is empty if the camera follows nothing."""

    id: str | None = None
    position: Coordinates | None = None
    rotation: Coordinates | None = None
