"""What an object in a scene can have. Units are glTF's: metres, right-handed, Y up. Angles are degrees."""

import json
from typing import Literal

from pydantic import Field
from pydantic.alias_generators import to_camel

from pie_contracts.world.components.audio import SOUND_RANGE, Audio, Pitch, Volume
from pie_contracts.world.components.fields import (
    MAX_COORDINATE,
    MAX_DATA_BYTES,
    MAX_SPEED,
    NAMES_AN_OBJECT,
    STILL,
    Component,
    Coordinates,
    Frozen,
    GameData,
    Layer,
    Length,
)
from pie_contracts.world.components.looks import (
    CAMERA_DEFAULTS,
    Camera,
    Environment,
    Light,
    Material,
    Mesh,
    Particles,
    Primitive,
)
from pie_contracts.world.components.models import MAX_WEIGHT, Animator, Morph, Skin, Source
from pie_contracts.world.components.physics import CharacterController, Collider, Joint, RigidBody, foreign_joint_fields
from pie_contracts.world.components.screen import (
    ScreenBar,
    ScreenButton,
    ScreenImage,
    ScreenText,
)

__all__ = [
    "CAMERA_DEFAULTS",
    "MAX_COORDINATE",
    "MAX_DATA_BYTES",
    "MAX_SPEED",
    "MAX_WEIGHT",
    "NAMES_AN_OBJECT",
    "SETTABLE",
    "SOUND_RANGE",
    "STILL",
    "Animator",
    "Audio",
    "Camera",
    "CharacterController",
    "Collider",
    "Component",
    "ComponentName",
    "Components",
    "Coordinates",
    "Environment",
    "Frozen",
    "Joint",
    "Layer",
    "Length",
    "Light",
    "Material",
    "Mesh",
    "Morph",
    "Particles",
    "Pitch",
    "Primitive",
    "RigidBody",
    "ScreenBar",
    "ScreenButton",
    "ScreenImage",
    "ScreenText",
    "Skin",
    "Source",
    "Volume",
    "foreign_joint_fields",
]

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
