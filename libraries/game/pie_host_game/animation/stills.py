"""A level that is not running, with its models as an animator's `time` poses them."""

from pie_contracts import PieError
from pie_host_world.animated_models import Branch
from pie_host_world.geometry import Geometry
from pie_host_world.scene import Scene, SceneObject

_MAX_FAULTS = 3


def still_animators(scene: Scene) -> list[Branch]:
    animators = ((item, animator) for item in scene.objects.values() if (animator := item.components.animator))
    return [Branch(scene, item) for item, it in animators if it.enabled and it.clip and it.time is not None]


def posed_objects(
    objects: list[SceneObject], stills: list[Branch], geometry: Geometry
) -> tuple[list[SceneObject], list[str]]:
    """The objects again, and why any model stays at rest. It may read files."""
    from pie_host_game.animation.mixer import Layer, Mixer, read_clip, with_weights  # A restart must be quick.

    posed, faults = {}, []
    for branch in stills:
        animator, mixer = branch.top.components.animator, Mixer()
        assert animator
        try:
            if not (model := branch.model(geometry)):
                raise branch.nothing_to_play()
            mixer.start(layer := Layer(read_clip(model, animator.clip, geometry), 1, animator.loop), fade=0)
        except PieError as error:
            faults.append(error.message)
            continue
        layer.seek(animator.time or 0)
        for item in model.nodes:
            if (source := item.components.source) and source.node in mixer.rests:
                pose = mixer.pose_of(source.node)
                bent = with_weights(item, pose.pop("weights")) if "weights" in pose else item
                posed[item.id] = bent.but(**{path.replace("translation", "position"): it for path, it in pose.items()})
    return [posed.get(item.id, item) for item in objects], faults[:_MAX_FAULTS]
