"""Pictures, judged by their pixels. Hues are compared, never exact colours, so any renderer will do."""

import base64
import io
from pathlib import Path

from PIL import Image as Pillow

from pie_contracts import ErrorCode, JsonObject
from pie_contracts.agent.messages import Image
from pie_contracts.world.screenshot import Screenshot
from pie_sdk.testing.conformance.assertions import Mismatch, expect, expect_error, expect_that
from pie_sdk.testing.conformance.context import CheckContext

_WIDTH, _HEIGHT = 128, 96
_HUES = {"red": "#ff0000", "green": "#00ff00", "blue": "#0000ff"}
_LENS = {"camera": {"fov": 90, "near": 0.1, "far": 30}}
"""At 4 m it sees 4 m up and down, so a metre there is 12 pixels."""
_MIDDLE, _RIGHT, _ABOVE, _LEFT, _BELOW = (64, 48), (100, 48), (64, 12), (28, 48), (64, 84)


class _Picture:
    """A screenshot's pixels."""

    def __init__(self, shot: Screenshot) -> None:
        self.shot = shot
        images = [part for part in shot.content if isinstance(part, Image)]
        expect("the types of the images in `content`", [image.mime_type for image in images], ["image/png"])
        try:
            self._pixels = Pillow.open(io.BytesIO(base64.b64decode(images[0].data)), formats=["PNG"]).convert("RGB")
        except (OSError, ValueError) as error:
            raise Mismatch("a PNG in base64", str(error)) from None
        expect("the picture's size", self._pixels.size, [_WIDTH, _HEIGHT])
        expect("`width` and `height`", [shot.width, shot.height], [_WIDTH, _HEIGHT])

    def color(self, place: tuple[int, int]) -> list[int]:
        x, y = place
        return list(self._pixels.crop((x - 1, y - 1, x + 2, y + 2)).resize((1, 1), Pillow.Resampling.BOX).tobytes())

    def expect(self, place: tuple[int, int], hue: str) -> None:
        color = self.color(place)
        own = color[list(_HUES).index(hue)]
        got = f"{color} in {self.shot.path}"
        expect_that(own > 1.4 * sorted(color)[1] + 8, f"{hue} at the pixel {place}, from the top left", got)


async def _take(ctx: CheckContext, **arguments: object) -> _Picture:
    size: JsonObject = {"width": _WIDTH, "height": _HEIGHT, "includeUI": False}
    return _Picture(await ctx.call("scene_screenshot", Screenshot, size | arguments))


def _block(ctx: CheckContext, word: str, hue: str, position: list[float], **fields: object) -> JsonObject:
    return ctx.creation(word, primitive="cube", color=_HUES[hue], position=position, **fields)


def _camera_and_lamp(ctx: CheckContext) -> list[JsonObject]:
    """A camera at the group's origin, with a lamp of its own in case the scene is dark."""
    lamp = ctx.creation("Lamp", components={"light": {"type": "point", "intensity": 8}})
    return [ctx.creation("Eye", components=_LENS), lamp]


async def camera_axes(ctx: CheckContext) -> None:
    """A camera looks along its -Z, with +X to the right, +Y up and a vertical `fov`. It sees the latest edit."""
    await ctx.batch(
        *_camera_and_lamp(ctx),
        _block(ctx, "Wall", "blue", [0, 0, -5], scale=[14, 12, 0.2]),
        _block(ctx, "Right", "red", [3, 0, -4], scale=[1, 1, 0.2]),
        _block(ctx, "Above", "green", [0, 3, -4], scale=[1, 1, 0.2]),
    )
    picture = await _take(ctx, camera=ctx.path("Eye"))
    for place, hue in ((_RIGHT, "red"), (_ABOVE, "green"), (_MIDDLE, "blue"), (_LEFT, "blue"), (_BELOW, "blue")):
        picture.expect(place, hue)
    expect("`camera`", picture.shot.camera, ctx.path("Eye"))
    await ctx.batch(
        {"action": "update", "target": ctx.path("Eye"), "rotation": [0, 0, 90]},
        {"action": "update", "target": ctx.path("Above"), "active": False},
    )
    picture = await _take(ctx, camera=ctx.path("Eye"))
    picture.expect(_BELOW, "red")
    picture.expect(_RIGHT, "blue")


async def framing(ctx: CheckContext) -> None:
    """A target is framed from the side asked for: the front is +Z, and the top is +Y."""
    await ctx.batch(
        _block(ctx, "Body", "blue", [0, 0, 0], scale=[2, 2, 2]),
        _block(ctx, "Face", "red", [0, 0, 1], scale=[1.6, 1.6, 0.2]),
        _block(ctx, "Hat", "green", [0, 1, 0], scale=[1.6, 0.2, 1.6]),
        ctx.creation("Lamp", position=[0, 3, 3], components={"light": {"type": "point", "intensity": 12}}),
    )
    for view, hue in (("front", "red"), ("top", "green")):
        (await _take(ctx, target=ctx.group, view=view)).expect(_MIDDLE, hue)


async def light_direction(ctx: CheckContext) -> None:
    """A light shines along its -Z."""
    ctx.needs("screenshots.lighting")
    spot = {"light": {"type": "spot", "intensity": 40, "innerAngle": 15, "outerAngle": 20}}
    await ctx.batch(
        ctx.creation("Eye", components=_LENS),
        ctx.creation("Wall", primitive="cube", color="#606060", position=[0, 0, -4], scale=[14, 12, 0.2]),
        ctx.creation("Spot", rotation=[0, -37, 0], components=spot),
    )
    picture = await _take(ctx, camera=ctx.path("Eye"))
    lit, unlit = picture.color(_RIGHT), picture.color(_LEFT)
    expected = f"the pixel {_RIGHT}, where the light points, to be brighter than {_LEFT}"
    expect_that(sum(lit) > sum(unlit) + 45, expected, f"{lit} and {unlit} in {picture.shot.path}")


async def files(ctx: CheckContext) -> None:
    """The picture is in the file that the result names. A camera or target that is none is refused."""
    await ctx.batch(*_camera_and_lamp(ctx), ctx.creation("Crate", primitive="cube"))
    file = Path((await _take(ctx, camera=ctx.path("Eye"))).shot.path)
    expect_that(file.is_absolute() and file.is_file(), "`path` to be the absolute path of a file", str(file))
    await expect_error(_take(ctx, camera=ctx.path("Crate")), ErrorCode.INVALID_ARGUMENTS)
    await expect_error(_take(ctx, target=ctx.name("Nothing")), ErrorCode.NOT_FOUND)


async def saving(ctx: CheckContext) -> None:
    """With a `path`, the picture is saved in the project through the host, so that it can be undone."""
    await ctx.batch(*_camera_and_lamp(ctx))
    await expect_error(_take(ctx, camera=ctx.path("Eye"), path=f"{ctx.root}.txt"), ErrorCode.INVALID_ARGUMENTS)
    file = Path((await _take(ctx, camera=ctx.path("Eye"), path=f"{ctx.root}.png")).shot.path)
    expect_that(file.name == f"{ctx.root}.png" and file.is_file(), f"`path` to be {ctx.root}.png", str(file))
    try:
        await ctx.undo(ctx.last_call_id)
        expect_that(not file.exists(), "the undo to remove the file", f"{file} is still there")
    finally:
        file.unlink(missing_ok=True)
