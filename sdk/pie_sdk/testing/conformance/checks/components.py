"""Adding, changing and removing components."""

from pie_contracts import ErrorCode
from pie_contracts.model import JsonObject
from pie_contracts.world.components import CAMERA_DEFAULTS, SETTABLE
from pie_sdk.testing.conformance.trial import Trial, expect, refusal


async def _expect_component(trial: Trial, key: str, name: str, wanted: JsonObject | None) -> None:
    expect(f"`components.{name}`", (await trial.inspect(key)).components.wire().get(name), wanted)


async def _life_of(trial: Trial, name: str, first: JsonObject, change: JsonObject) -> None:
    await trial.needs_to_set(f"components.{name}", primitive="cube", components={name: first})
    shape = {} if name in ("light", "camera") else {"primitive": "cube"}
    key = await trial.create("Thing", **shape)
    await trial.update(key, components={name: first})
    await _expect_component(trial, key, name, first)
    expect("`total`", (await trial.query(name=trial.name("*"), component=name)).total, 1)
    await trial.update(key, components={name: change})
    await _expect_component(trial, key, name, first | change)
    await trial.update(key, components={name: None})
    await _expect_component(trial, key, name, None)


async def mesh(trial: Trial) -> None:
    """A mesh is changed and removed, and its object keeps its id."""
    await _life_of(trial, "mesh", {"primitive": "sphere"}, {"primitive": "capsule"})


async def material(trial: Trial) -> None:
    """A material is added, changed in part, and removed."""
    await _life_of(trial, "material", {"color": "#336699", "metallic": 0.25, "roughness": 0.75}, {"metallic": 1})


async def light(trial: Trial) -> None:
    """A light is added, changed in part, switched off, and removed."""
    spot = {"type": "spot", "color": "#ffcc88", "intensity": 4, "innerAngle": 10, "outerAngle": 30}
    await _life_of(trial, "light", spot, {"intensity": 2, "enabled": False})


async def camera(trial: Trial) -> None:
    """A camera is added, changed in part, and removed."""
    await _life_of(trial, "camera", {"projection": "perspective", "fov": 40, "near": 0.5, "far": 80}, {"fov": 70})


async def rigid_body(trial: Trial) -> None:
    """A rigid body is added, changed in part, and removed."""
    await _life_of(trial, "rigidBody", {"type": "kinematic", "mass": 4}, {"mass": 9})


async def collider(trial: Trial) -> None:
    """A collider is added, changed in part, and removed."""
    await _life_of(trial, "collider", {"shape": "box", "size": [1, 2, 3]}, {"trigger": True})


async def character_controller(trial: Trial) -> None:
    """A character controller is added, changed in part, and removed."""
    await _life_of(trial, "characterController", {"radius": 0.25, "height": 1.5}, {"maxSlope": 30})


async def text(trial: Trial) -> None:
    """Text is added, changed in part, and removed."""
    await _life_of(trial, "text", {"text": "Checking", "anchor": "bottom"}, {"size": 12})


async def data(trial: Trial) -> None:
    """The game's own data is kept as it is given, and changed key by key."""
    await _life_of(trial, "data", {"hp": 3, "boss": True, "drops": [{"item": "key"}, 2.5]}, {"hp": 2})


async def defaults(trial: Trial) -> None:
    """A component that is added with no fields has the contract's defaults."""
    for name, kind in SETTABLE.items():
        if name not in ("mesh", "material") and trial.has(f"components.{name}"):
            wanted = kind.model_validate(CAMERA_DEFAULTS["perspective"] if name == "camera" else {}).wire()
            wanted.pop("shape", None)  # An engine may read a collider's `auto` back as the shape that it chose.
            await _expect_component(trial, await trial.create(name, components={name: {}}), name, wanted)


async def removal(trial: Trial) -> None:
    """`remove` clears a field or takes a component away."""
    key = await trial.create("Lamp", components={"light": {"type": "spot", "intensity": 4}})
    await trial.update(key, remove=["light.intensity"])
    await _expect_component(trial, key, "light", {"type": "spot", "intensity": 1})
    await trial.update(key, remove=["light"])
    await _expect_component(trial, key, "light", None)


async def colors(trial: Trial) -> None:
    """Every form of a colour reads back as sRGB hex, and on a group it goes to the meshes under it."""
    key = await trial.create("Crate", primitive="cube")
    forms = (
        ("teal", "#008080"),
        ("#f80", "#ff8800"),
        ([0.2, 0.4, 1], "#3366ff"),
        ({"r": 1, "g": 0, "b": 0}, "#ff0000"),
    )
    for given, wanted in forms:
        await trial.update(key, color=given)
        await _expect_component(trial, key, "material", {"color": wanted})
    await trial.update(trial.group, color="#102030")
    await _expect_component(trial, key, "material", {"color": "#102030"})


async def bad_values(trial: Trial) -> None:
    """A component, field or value that the contract does not have is refused, and changes nothing."""
    key = await trial.create("Lamp", components={"light": {}})
    before = await trial.snapshot()
    bad_lights: list[JsonObject] = [{"brightness": 2}, {"intensity": -1}, {"type": "neon"}]
    for edits in [{"lamp": {"type": "point"}}, *({"light": fields} for fields in bad_lights)]:
        await refusal(trial.update(key, position=[1, 0, 0], components=edits), ErrorCode.INVALID_ARGUMENTS)
    await trial.expect_scene("after the refusals", before)
