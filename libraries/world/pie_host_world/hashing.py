"""A hash of every object in a scene."""

import hashlib

from pie_host_world.scene import SceneSnapshot


def state_hash(scene: SceneSnapshot) -> str:
    digest = hashlib.sha256()
    for item in sorted(scene.objects.values(), key=lambda item: item.rank):
        digest.update(item.model_dump_json(exclude_defaults=True).encode())
    return digest.hexdigest()[:32]
