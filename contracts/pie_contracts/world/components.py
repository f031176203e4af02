"""What an object in a scene can have. Units are glTF's: metres, right-handed, Y up. Angles are degrees."""

import json
from collections.abc import ValuesView
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, JsonValue, model_validator
from pydantic.alias_generators import to_camel

from pie_contracts.model import JsonObject, Model, Vector3
from pie_contracts.world.media import ImagePath, SoundPath

MAX_COORDINATE = 1e15
MAX_SPEED = 1e6
MAX_WEIGHT = 1e12
MAX_DATA_BYTES = 64 * 1024
MAX_DATA_DEPTH = 16
MAX_PARTICLES = 2000


def _within_range(vector: Vector3) -> Vector3:
    if max(map(abs, vector)) > MAX_COORDINATE:
        raise ValueError(f"each number must be between -{MAX_COORDINATE:g} and {MAX_COORDINATE:g}")
    return vector


def _storable(data: dict[str, JsonValue]) -> dict[str, JsonValue]:
    values = list(data.values())
    for _ in range(MAX_DATA_DEPTH):
        if any(isinstance(value, int) and not -(2**63) <= value < 2**63 for value in values):
            raise ValueError("a whole number must fit in 64 bits")
        nests = [value.values() if isinstance(value, dict) else value for value in values]
        values = [value for nest in nests if isinstance(nest, list | ValuesView) for value in nest]
    if values:
        raise ValueError(f"it may be nested {MAX_DATA_DEPTH} deep")
    try:
        text = json.dumps(data, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    except ValueError:
        raise ValueError("NaN and infinity cannot be stored") from None
    if len(text.encode()) > MAX_DATA_BYTES:
        raise ValueError(f"it may take {MAX_DATA_BYTES // 1024} KiB as JSON")
    return data


GameData = Annotated[dict[str, JsonValue], AfterValidator(_storable)]
Coordinates = Annotated[Vector3, AfterValidator(_within_range)]
HexColor = Annotated[str, Field(pattern=r"^#([0-9a-fA-F]{2}){3,4}$", description="sRGB, as #rrggbb or #rrggbbaa.")]
Fraction = Annotated[float, Field(ge=0, le=1)]
Length = Annotated[float, Field(gt=0, le=1e6)]
Extent = Annotated[float, Field(ge=0, le=1e6)]
Layer = Annotated[int, Field(ge=0, le=31)]
NAMES_AN_OBJECT = "names an object"
ObjectTarget = Annotated[str, Field(min_length=1, max_length=1000), NAMES_AN_OBJECT]
"""A field that refers to another object. An edit takes a name, a path or an id."""
Primitive = Literal["cube", "sphere", "capsule", "cylinder", "plane", "quad"]
Projection = Literal["perspective", "orthographic"]
ComponentName = Literal[
    "mesh",
    "material",
    "light",
    "camera",
    "environment",
    "particles",
    "rigidBody",
    "collider",
    "characterController",
    "animator",
    "morph",
    "text",
    "button",
    "bar",
    "image",
    "audio",
    "joint",
    "data",
    "skin",
    "source",
]
STILL: Vector3 = (0.0, 0.0, 0.0)
CAMERA_DEFAULTS: dict[str, JsonObject] = {
    "perspective": {"fov": 60, "near": 0.1, "far": 1000},
    "orthographic": {"height": 10, "near": 0.1, "far": 1000},
}
"""What an edit gives a new camera, by its projection. Other components' defaults are those of their fields."""


class Frozen(Model):
    """Part of a scene. It is replaced, never changed, and a misspelled field is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Component(Frozen):
    """A part of an object that can be switched off."""

    enabled: bool = Field(default=True, description="False keeps its values, and switches it off.")


class Mesh(Component):
    """The shape that is drawn."""

    primitive: Primitive | None = None
    index: int | None = Field(default=None, ge=0, description="Which mesh of the object's source asset.")

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if (self.primitive is None) == (self.index is None):
            raise ValueError("a mesh has either a `primitive` or an `index`")
        return self


class Material(Component):
    """On an imported mesh, what is left out stays as the model has it."""

    color: HexColor | None = None
    metallic: Fraction | None = None
    roughness: Fraction | None = None
    emissive: HexColor | None = Field(default=None, description="The colour that it glows with.")
    texture: ImagePath | None = Field(default=None, description="On a primitive: an image's path. `color` tints it.")
    tile_size: Length | None = Field(
        default=None,
        description="Metres that one copy covers, at any scale. Unset: 1, but a quad fits it once.",
    )
    tiling: tuple[Length, Length] | None = Field(
        default=None, description="In place of tileSize: copies across and down each face. [1, 1] fits it once."
    )
    unlit: bool | None = Field(default=None, description="True shows its own colour, whatever the light.")
    shadows: bool | None = Field(default=None, description="False: it casts none.")


class Light(Component):
    """It shines along its own -Z."""

    type: Literal["directional", "point", "spot"] = "point"
    color: HexColor = "#ffffff"
    intensity: float = Field(default=1, ge=0, le=1e9, description="1 lights a facing surface fully; a lamp, at 1 m.")
    range: Length | None = Field(default=None, description="Point and spot: where it ends.")
    inner_angle: float = Field(default=0, ge=0, lt=90, description="Spot: from its axis to where it starts to fade.")
    outer_angle: float = Field(default=45, gt=0, le=90, description="Spot: from its axis to its edge.")
    shadows: bool | None = Field(default=None, description="False: it makes none.")

    @model_validator(mode="after")
    def _fades_outwards(self) -> Self:
        if self.inner_angle >= self.outer_angle:
            raise ValueError("`innerAngle` must be less than `outerAngle`")
        return self


class Camera(Component):
    """It looks along its own -Z."""

    projection: Projection = "perspective"
    fov: float | None = Field(default=None, ge=0.001, lt=180, description="Perspective: the vertical angle.")
    height: float | None = Field(
        default=None,
        ge=0,
        le=MAX_COORDINATE,
        description="Orthographic: the view's. Perspective: how far above the origin of what it follows.",
    )
    aspect: float | None = Field(default=None, ge=1e-9, le=1e9, description="Width over height.")
    near: float = Field(ge=0)
    far: float | None = Field(default=None, description="Without it, a perspective camera sees for ever.")
    background: HexColor | None = Field(default=None, description="Without it, a sky.")
    follow: ObjectTarget | None = Field(
        default=None,
        description="An object to keep in view, from in front of any solid wall. The camera's own position is then "
        "ignored, and its rotation's y is the way that it first faces. A `keys` character walks relative to it.",
    )
    distance: float | None = Field(
        default=None, ge=0, le=1e6, description="How far behind what it follows. By default 7, for a thing 2 m tall."
    )
    look_height: float | None = Field(
        default=None, ge=-1e6, le=1e6, description="The point that it looks at or from, above that object's origin."
    )
    smoothing: float = Field(default=0.1, ge=0, le=10, description="Seconds by which it trails. 0 is rigid.")
    orbit: bool = Field(default=True, description="With `follow`, the mouse, a drag and the right stick turn it.")
    sensitivity: float = Field(default=0.2, gt=0, le=10, description="Degrees for each pixel that the mouse moves.")
    first_person: bool = Field(default=False, description="It looks from the eyes of what it follows, and hides that.")
    lock_pointer: bool | None = Field(
        default=None,
        description="Mouse look: the pointer is held at the centre. Otherwise a player drags to turn. "
        "By default, only in first person.",
    )

    @model_validator(mode="after")
    def _can_see(self) -> Self:
        if self.far is not None and self.far <= self.near:
            raise ValueError("`far` must be more than `near`")
        if self.projection == "perspective" and not (self.fov and self.near and (self.height is None or self.follow)):
            raise ValueError("a perspective camera has a `fov`, a `near` above 0, and no `height` without `follow`")
        if self.first_person and not self.follow:
            raise ValueError('`firstPerson` needs `follow`, as in follow: "Player"')
        if self.projection == "orthographic" and not ((self.height or 0) >= 1e-9 and self.far and self.fov is None):
            raise ValueError("an orthographic camera has a `height`, a `far`, and no `fov`")
        return self


class Environment(Component):
    """The level's sky, ambient light and fog. Put it on any object: the oldest that is active counts."""

    sky_color: HexColor | None = Field(default=None, description="Overhead. The next two follow it, unless given.")
    horizon_color: HexColor | None = None
    ground_color: HexColor | None = Field(default=None, description="Of the sky below the horizon.")
    ambient_color: HexColor | None = Field(default=None, description="Of the light that comes from all round.")
    ambient_intensity: float | None = Field(
        default=None, ge=0, le=10, description="1 lights all fully. Unset: about 0.3, or 0.6 with an ambientColor."
    )
    fog_color: HexColor | None = Field(default=None, description="Any fog field turns fog on. Unset: the horizon's.")
    fog_near: float | None = Field(default=None, ge=0, le=1e6, description="Metres from the camera to where it begins.")
    fog_far: Length | None = Field(default=None, description="Where it hides all. Unset: 60 m past fogNear.")
    shadows: bool = Field(default=True, description="False switches off every shadow.")

    @model_validator(mode="after")
    def _fog_thickens(self) -> Self:
        if self.fog_far is not None and self.fog_far <= (self.fog_near or 0):
            raise ValueError("`fogFar` must be more than `fogNear`")
        return self


class Particles(Component):
    """Soft dots that fly out along its own +Y, and move with it. A mod's `handle.burst()` fires some once."""

    rate: float | None = Field(default=None, ge=0, le=10_000, description="A second. Unset: 30, or 0 with a `burst`.")
    burst: int | None = Field(
        default=None, ge=1, le=MAX_PARTICLES, description="So many at once, when it is spawned or switched on in play."
    )
    lifetime: float = Field(default=1.5, ge=0.01, le=600, description="Seconds.")
    speed: float = Field(default=2, ge=0, le=MAX_SPEED, description="Metres a second. Each has from half to all of it.")
    spread: float = Field(default=25, ge=0, le=180, description="Degrees from +Y. 180 is all round.")
    gravity: float = Field(default=0, ge=-1000, le=1000, description="Downwards: 9.8 falls, and -1 rises like smoke.")
    area: tuple[Extent, Extent, Extent] = Field(default=STILL, description="The box that they start in, in metres.")
    size: Length = Field(default=0.25, description="Metres across. The object's scale changes nothing.")
    end_size: Extent | None = Field(default=None, description="At the end of its life.")
    color: HexColor = "#ffffff"
    end_color: HexColor | None = Field(default=None, description="At the end of its life, when it also fades out.")
    seed: int = Field(default=0, ge=0, lt=2**31, description="Another gives another pattern.")
    one_off: bool = Field(default=False, description="For api.spawn: it bursts, and its object is then destroyed.")
    started_at: int | None = Field(default=None, ge=0, description="The game sets this: the frame when it began.")

    @property
    def per_second(self) -> float:
        return self.rate if self.rate is not None else 0 if self.burst else 30

    @model_validator(mode="after")
    def _is_few_enough(self) -> Self:
        if self.per_second * self.lifetime > MAX_PARTICLES:
            raise ValueError(f"`rate` times `lifetime` may be {MAX_PARTICLES} at most: lower either")
        return self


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
        "W is -Z, or away from a camera that follows it.",
    )
    face_movement: bool | None = Field(
        default=None, description="It turns its front, +Z, to where it walks. By default, only if a camera follows it."
    )
    speed: float = Field(default=5, ge=0, le=MAX_SPEED, description="With `keys`, in metres a second.")
    jump_speed: float = Field(default=5, ge=0, le=MAX_SPEED)
    step_height: float = Field(default=0.3, ge=0, le=1e6)
    max_slope: float = Field(default=45, ge=0, le=90)
    velocity: Coordinates = Field(default=STILL, description="It tries to walk at x and z. Gravity changes y.")
    grounded: bool = Field(default=False, description="Physics sets this.")


Anchor = Literal["top-left", "top", "top-right", "left", "center", "right", "bottom-left", "bottom", "bottom-right"]
ScreenOffset = Annotated[tuple[float, float], Field(description="Right and down, in pixels of a screen 720 high.")]
ScreenLength = Annotated[float, Field(ge=1, le=10_000)]
Followed = Annotated[
    ObjectTarget | None, Field(description="An object. It then floats over that in the world, and has no `anchor`.")
]
Above = Annotated[
    float | None, Field(ge=-1e6, le=1e6, description="With `follow`: metres over its origin. By default, at its top.")
]
Stacking = Annotated[
    int | None, Field(ge=-1000, le=1000, description="Higher is in front. Of equals, a child or a newer object is.")
]


class ScreenText(Component):
    """Text on the screen, wherever its object is."""

    text: str = Field(default="", max_length=2000)
    anchor: Anchor = "top-left"
    offset: ScreenOffset = (0, 0)
    size: float = Field(default=28, ge=4, le=400, description="In the same pixels.")
    color: HexColor = "#ffffff"
    background: HexColor | None = None
    follow: Followed = None
    above: Above = None
    order: Stacking = None


class ScreenButton(Component):
    """A button on the screen. A press calls a mod's game_onButton(api, {button}). A parent's `active` hides a menu."""

    text: str = Field(default="", max_length=200, description="By default, its object's name.")
    anchor: Anchor = "center"
    offset: ScreenOffset = (0, 0)
    size: float = Field(default=28, ge=4, le=400, description="Of its text, in the same pixels.")
    width: ScreenLength | None = Field(default=None, description="By default 9 times `size`, or what its text needs.")
    height: ScreenLength | None = Field(default=None, description="By default, twice `size`.")
    color: HexColor | None = Field(default=None, description="Of its text. By default, white or black.")
    background: HexColor = "#2f6fed"
    disabled: bool = Field(default=False, description="It is shown greyed, and cannot be pressed.")
    order: Stacking = None


class ScreenBar(Component):
    """A bar on the screen that is filled to `value` over `max`, as for health. A mod sets handle.value."""

    value: float | None = Field(default=None, description="By default, it is full.")
    max: float | None = Field(default=None, gt=0, description="Without it, 1.")
    text: str = Field(default="", max_length=200, description="Written on it.")
    anchor: Anchor = "top-left"
    offset: ScreenOffset = (0, 0)
    width: ScreenLength | None = Field(default=None, description="By default 260, or 72 with `follow`.")
    height: ScreenLength | None = Field(default=None, description="By default 26, or 10 with `follow`.")
    color: HexColor = "#3ecf6e"
    background: HexColor = "#10141cb3"
    follow: Followed = None
    above: Above = None
    order: Stacking = None

    @model_validator(mode="after")
    def _has_a_scale(self) -> Self:
        if self.max is None and (self.value or 0) >= 2:
            raise ValueError("`value` is from 0 to 1, unless you give a `max`")
        return self


class ScreenImage(Component):
    """A picture or a plain panel on the screen. With no `path` and no size, it is a backdrop that fills the screen."""

    path: ImagePath | None = Field(default=None, description="An image in the project.")
    color: HexColor | None = Field(default=None, description="Of the panel, or behind the picture. By default, dark.")
    anchor: Anchor = "center"
    offset: ScreenOffset = (0, 0)
    width: ScreenLength | None = Field(default=None, description="A picture keeps its shape. A panel spans the screen.")
    height: ScreenLength | None = None
    fill: bool = Field(default=False, description="The picture covers the whole screen.")
    radius: float | None = Field(default=None, ge=0, le=10_000, description="Of its corners.")
    alt: str | None = Field(default=None, max_length=200, description="What it shows. By default, its object's name.")
    click_through: bool | None = Field(default=None, description="By default, only panels and `fill` stop clicks.")
    follow: Followed = None
    above: Above = None
    order: Stacking = None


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
    turn: bool = Field(default=False, description="It turns the model to face the way that its character moves.")
    forward: Literal["+z", "-z"] = Field(default="+z", description="For `turn`: the way that the model faces.")
    finished: bool = Field(default=False, description="Play sets this when a clip that does not loop has ended.")


class Morph(Component):
    """How far an imported mesh is bent towards each of its morph targets. A clip may set this."""

    weights: tuple[Annotated[float, Field(ge=-MAX_WEIGHT, le=MAX_WEIGHT)], ...] = Field(
        default=(), max_length=100_000, description="A number for each target, usually from 0 to 1."
    )


Volume = Annotated[float, Field(ge=0, le=4)]
Pitch = Annotated[float, Field(ge=0.1, le=10, description="2 is an octave higher, and twice as fast.")]
SOUND_RANGE = 50.0


class Audio(Component):
    """In play, a sound that starts and stops with its object: music, or a hum. For effects, use api.playSound."""

    path: SoundPath | None = Field(default=None, description="A sound in the project. scene_sound_make makes one.")
    volume: Volume = 1
    pitch: Pitch = 1
    loop: bool = True
    spatial: bool = Field(default=False, description="It comes from its object, as the camera hears it.")
    range: Length = Field(default=SOUND_RANGE, description="Spatial: how far away it fades to nothing.")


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
        default=None, description="The least and most from its start: a hinge's degrees, or a slider's metres."
    )
    motor_speed: float | None = Field(
        default=None, ge=-MAX_SPEED, le=MAX_SPEED, description="Drives a hinge or slider, in those units a second."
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
        if max(map(abs, self.axis)) < 1e-9:
            raise ValueError("`axis` is a direction, such as [0, 1, 0]")
        if self.limits and self.limits[0] > self.limits[1]:
            raise ValueError("`limits` is [least, most]")
        return self


class Skin(Frozen):
    """The skeleton that bends an imported mesh."""

    index: int = Field(ge=0, description="Which skin of the object's source asset.")
    joints: tuple[str, ...] = Field(description="The ids of the objects that bend the mesh.")


class Source(Frozen):
    """Where an imported object came from."""

    asset: str = Field(description="A .glb, relative to the project.")
    node: int | None = Field(default=None, ge=0, description="Which of its nodes. The model's root has none.")
    model: str = Field(description="The id of the model's root. Objects that share it are animated together.")


class Components(Frozen):
    """All the components of one object."""

    mesh: Mesh | None = None
    material: Material | None = None
    light: Light | None = None
    camera: Camera | None = None
    environment: Environment | None = None
    particles: Particles | None = None
    rigid_body: RigidBody | None = None
    collider: Collider | None = None
    character_controller: CharacterController | None = None
    animator: Animator | None = None
    morph: Morph | None = None
    text: ScreenText | None = None
    button: ScreenButton | None = None
    bar: ScreenBar | None = None
    image: ScreenImage | None = None
    audio: Audio | None = None
    joint: Joint | None = None
    data: GameData | None = Field(default=None, description="The game's own values.")
    skin: Skin | None = None
    source: Source | None = None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Components) or self.__dict__ != other.__dict__:
            return False
        # To Python, 1 is True.
        return not self.data or json.dumps(self.data, sort_keys=True) == json.dumps(other.data, sort_keys=True)

    def get(self, name: ComponentName) -> object:
        """The component with this name on the wire, or None."""
        return getattr(self, _ATTRIBUTES[name])


_ATTRIBUTES = {to_camel(attribute): attribute for attribute in Components.model_fields}

SETTABLE: dict[str, type[Component]] = {
    "mesh": Mesh,
    "material": Material,
    "light": Light,
    "camera": Camera,
    "environment": Environment,
    "particles": Particles,
    "rigidBody": RigidBody,
    "collider": Collider,
    "characterController": CharacterController,
    "animator": Animator,
    "morph": Morph,
    "text": ScreenText,
    "button": ScreenButton,
    "bar": ScreenBar,
    "image": ScreenImage,
    "audio": Audio,
    "joint": Joint,
}
"""The typed components that an edit can set."""
