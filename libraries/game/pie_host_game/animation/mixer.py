"""The clips that one model is playing, and the pose that they give it. It knows nothing of a running game."""

from dataclasses import dataclass
from typing import NamedTuple, cast

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.world.components import Morph
from pie_host_game.animation.sampling import lerp, slerp, value_at
from pie_host_game.physics.interface import Quaternion
from pie_host_game.physics.vectors import angles_of, rounded
from pie_host_world.animated_models import AnimatedModel
from pie_host_world.geometry import Geometry
from pie_host_world.gltf.clips import Channel, Track, Values
from pie_host_world.gltf.document import GltfError
from pie_host_world.quick_copies import copy_of
from pie_host_world.scene import SceneObject

_MAX_LAYERS = 4
_SLACK_SECONDS = 1e-6
"""A file's times are rounded, and so is a sum of frames."""


class Clip(NamedTuple):
    """A clip that is ready to be sampled."""

    name: str | None
    seconds: float
    tracks: dict[Channel, Track]


REST = Clip(None, 0.0, {})


def read_clip(model: AnimatedModel, given: str | None, geometry: Geometry) -> Clip:
    if not given:
        return REST
    name, tracks = model.clip_named(given), {}
    try:
        for header in model.clips[name]:
            tracks.update(geometry.tracks(model.asset, header.number))
    except GltfError as error:
        problem = f'The clip "{name}" of "{model.root.name}" cannot be played: {error}.'
        raise PieError(ErrorCode.INVALID_FILE, f"{problem} Export the model again, and import that.") from None
    return Clip(name, model.seconds_of(name), tracks)


@dataclass(slots=True)
class Layer:
    """One clip, and how far it has got."""

    clip: Clip
    speed: float
    loop: bool
    time: float = 0.0
    share: float = 1.0
    """How much it covers of the layers under it."""
    fade: float = 0.0
    """The seconds in which its share goes from 0 to 1."""

    def seek(self, time: float) -> None:
        seconds = self.clip.seconds
        if not 0 <= time < seconds - _SLACK_SECONDS:
            time = (time + _SLACK_SECONDS) % seconds - _SLACK_SECONDS if self.loop and seconds else time
            time = max(0.0, min(time, seconds))
        self.time = time

    @property
    def has_ended(self) -> bool:
        left = self.time if self.speed < 0 else self.clip.seconds - self.time
        return not self.loop and self.clip is not REST and left <= _SLACK_SECONDS


class Mixer:
    """A stack of layers. The top one is the present clip, and fades in over those that it replaces."""

    def __init__(self) -> None:
        self.layers = [Layer(REST, 1.0, loop=True)]
        self.rests: dict[int, dict[str, Values]] = {}
        """By node: the properties that any clip so far has moved, and their values where a clip does not."""

    def start(self, layer: Layer, fade: float) -> None:
        """The first clip does not fade in."""
        if fade and self.rests:
            layer.share, layer.fade = 0.0, fade
            self.layers = [*self.layers[1 - _MAX_LAYERS :], layer]
        else:
            self.layers = [layer]
        for (node, path), track in layer.clip.tracks.items():
            self.rests.setdefault(node, {})[path] = track.rest

    def advance(self, seconds: float) -> bool:
        """Whether the pose may have changed."""
        layers = self.layers
        top = layers[-1]
        before = top.time
        for layer in layers:
            layer.seek(layer.time + seconds * layer.speed)
        if len(layers) == 1:
            return top.time != before
        for layer in layers[1:]:
            layer.share = min(1.0, layer.share + seconds / layer.fade)
        if top.share >= 1 - _SLACK_SECONDS:
            self.layers = [top]
        return True

    def pose_of(self, node: int) -> dict[str, Values]:
        """By glTF's names of properties, but a rotation is in Euler angles."""
        pose: dict[str, Values] = {}
        for path, rest in self.rests[node].items():
            mix, value = slerp if path == "rotation" else lerp, None
            for layer in self.layers:
                track = layer.clip.tracks.get((node, path))
                own = value_at(track, layer.time + _SLACK_SECONDS / 100, mix) if track else rest
                value = own if value is None else mix(value, own, layer.share)
            assert value is not None
            if path == "rotation":
                pose[path] = angles_of(cast(Quaternion, value))
            elif path == "weights":
                pose[path] = tuple([round(weight, 6) + 0.0 for weight in value])
            else:
                pose[path] = rounded(cast(Vector3, value), 1e9)
        return pose


def with_weights(item: SceneObject, weights: Values) -> SceneObject:
    return item.with_components(morph=copy_of(item.components.morph or Morph(), weights=weights))
