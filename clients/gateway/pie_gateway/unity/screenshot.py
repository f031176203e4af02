"""Pie's screenshot tool."""

from pydantic import Field

from pie_contracts import Arguments, Category, Model
from pie_contracts.world.screenshot import Pixels, Screenshot, TakeScreenshot
from pie_gateway.unity.alias import alias
from pie_sdk import Call


class CaptureScreenshot(Arguments):
    """The arguments of `unity_screenshot`."""

    width: Pixels = 1280
    height: Pixels = 720
    camera_name: str | None = Field(default=None, description="By default, the first camera.")
    path: str | None = Field(default=None, description="A .png in the project.")
    include_ui: bool = Field(default=True, alias="includeUI")


class CapturedScreenshot(Model):
    """A screenshot's file, without the picture."""

    summary: str
    path: str
    width: int
    height: int
    camera_name: str
    warnings: list[str]


@alias(Category.SCENE_OPERATION)
async def unity_screenshot(args: CaptureScreenshot, call: Call) -> CapturedScreenshot:
    """Take a picture, as `scene_screenshot` does, and give its file's path."""
    wanted = TakeScreenshot(
        camera=args.camera_name or None, path=args.path or None, width=args.width, height=args.height
    )
    wanted.include_ui = args.include_ui
    taken = Screenshot.model_validate(await call.call("scene_screenshot", wanted))
    return CapturedScreenshot.model_validate(taken.wire() | {"cameraName": (taken.camera or "").rpartition("/")[2]})
