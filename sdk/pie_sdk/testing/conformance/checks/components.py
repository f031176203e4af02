"""Adding, changing and removing components."""

from pie_contracts import ErrorCode, JsonObject
from pie_contracts.world.components import CAMERA_DEFAULTS, SETTABLE
from pie_contracts.world.engine_features import BASIC_COMPONENTS
from pie_sdk.testing.conformance.assertions import expect, expect_error
from pie_sdk.testing.conformance.context import Check, CheckContext


async def _expect_component(ctx: CheckContext, key: str, name: str, wanted: JsonObject | None) -> None:
    expect(f"`components.{name}`", (await ctx.inspect(key)).components.wire().get(name), wanted)


def _lifecycle(name: str, first: JsonObject, change: JsonObject) -> Check:
    async def check(ctx: CheckContext) -> None:
        await ctx.needs_to_set(f"components.{name}", primitive="cube", components={name: first})
        shape = {} if name in ("light", "camera") else {"primitive": "cube"}
        key = await ctx.create("Thing", **shape)
        await ctx.update(key, components={name: first})
        await _expect_component(ctx, key, name, first)
        expect("`total`", (await ctx.query(name=ctx.name("*"), component=name)).total, 1)
        await ctx.update(key, components={name: change})
        await _expect_component(ctx, key, name, first | change)
        await ctx.update(key, components={name: None})
        await _expect_component(ctx, key, name, None)

    check.__doc__ = f"`{name}` is set, searched for, changed in part and removed, and its object keeps its id."
    return check


_SPOT = {"type": "spot", "color": "#ffcc88", "intensity": 4, "innerAngle": 10, "outerAngle": 30}

mesh = _lifecycle("mesh", {"primitive": "sphere"}, {"primitive": "capsule"})
material = _lifecycle("material", {"color": "#336699", "metallic": 0.25, "roughness": 0.75}, {"metallic": 1})
light = _lifecycle("light", _SPOT, {"intensity": 2, "enabled": False})
camera = _lifecycle("camera", {"projection": "perspective", "fov": 40, "near": 0.5, "far": 80}, {"fov": 70})
rigid_body = _lifecycle("rigidBody", {"type": "kinematic", "mass": 4}, {"mass": 9})
collider = _lifecycle("collider", {"shape": "box", "size": [1, 2, 3]}, {"trigger": True})
character_controller = _lifecycle("characterController", {"radius": 0.25, "height": 1.5}, {"maxSlope": 30})
text = _lifecycle("text", {"text": "Checking", "anchor": "bottom"}, {"size": 12})
data = _lifecycle("data", {"hp": 3, "boss": True, "drops": [{"item": "key"}, 2.5]}, {"hp": 2})


async def defaults(ctx: CheckContext) -> None:
    """A component that is added with no fields has the contract's defaults."""
    for name in BASIC_COMPONENTS:
        if name not in ("mesh", "material") and ctx.has(f"components.{name}"):
            wanted = SETTABLE[name].model_validate(CAMERA_DEFAULTS["perspective"] if name == "camera" else {}).wire()
            wanted.pop("shape", None)  # An engine may read a collider's `auto` back as the shape that it chose.
            await _expect_component(ctx, await ctx.create(name, components={name: {}}), name, wanted)


async def removal(ctx: CheckContext) -> None:
    """`remove` clears a field or takes a component away."""
    key = await ctx.create("Lamp", components={"light": {"type": "spot", "intensity": 4}})
    await ctx.update(key, remove=["light.intensity"])
    await _expect_component(ctx, key, "light", {"type": "spot", "intensity": 1})
    await ctx.update(key, remove=["light"])
    await _expect_component(ctx, key, "light", None)


async def colors(ctx: CheckContext) -> None:
    """Every form of a colour reads back as sRGB hex, and on a group it goes to the meshes under it."""
    key = await ctx.create("Crate", primitive="cube")
    forms = (
        ("teal", "#008080"),
        ("#f80", "#ff8800"),
        ([0.2, 0.4, 1], "#3366ff"),
        ({"r": 1, "g": 0, "b": 0}, "#ff0000"),
    )
    for given, wanted in forms:
        await ctx.update(key, color=given)
        await _expect_component(ctx, key, "material", {"color": wanted})
    await ctx.update(ctx.group, color="#102030")
    await _expect_component(ctx, key, "material", {"color": "#102030"})


async def bad_values(ctx: CheckContext) -> None:
    """A component, field or value that the contract does not have is refused, and changes nothing."""
    key = await ctx.create("Lamp", components={"light": {}})
    before = await ctx.snapshot()
    bad_lights: list[JsonObject] = [{"brightness": 2}, {"intensity": -1}, {"type": "neon"}]
    for edits in [{"lamp": {"type": "point"}}, *({"light": fields} for fields in bad_lights)]:
        await expect_error(ctx.update(key, position=[1, 0, 0], components=edits), ErrorCode.INVALID_ARGUMENTS)
    await ctx.expect_scene("after the refusals", before)
