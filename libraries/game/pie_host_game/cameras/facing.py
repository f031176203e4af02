"""Which way a followed character faces as play begins."""

import math

from pie_contracts import Vector3
from pie_contracts.world.components import STILL
from pie_host_game.input.controls import turns_itself
from pie_host_game.physics.plans import owner_of
from pie_host_world.scene import Scene, SceneObject
from pie_host_world.transforms import WorldSpace


def starting_rotations(scene: Scene, target: SceneObject, heading: float) -> dict[str, Vector3]:
    """By id, those that turn a player's back to a camera with this yaw. None if the level has turned the player."""
    player = scene.objects[owner_of(scene, target)]
    settings = player.components.character_controller
    if not (settings and settings.keys and player.rotation == STILL):
        return {}
    space, away = WorldSpace(scene), heading + 180

    def turned(item: SceneObject, world_yaw: float) -> Vector3:
        (_, _, (x, _, z)), _ = space.frame(item)
        pitch, yaw, roll = item.rotation
        return pitch, round(180 - (180 - yaw - world_yaw + math.degrees(math.atan2(x, z))) % 360, 4), roll

    rotations, models_yaw = {}, away
    if turns_itself(settings, is_followed=True):
        (_, _, (x, _, z)), _ = space.frame(player)
        rotations[player.id], models_yaw = turned(player, away), math.degrees(math.atan2(x, z))
    for part in scene.subtree(player):
        if (animator := part.components.animator) and animator.turn and part.components.source:
            rotations.setdefault(part.id, turned(part, models_yaw + 180 * (animator.forward == "-z")))
    return rotations
