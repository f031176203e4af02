"""From a scene to what must be drawn."""

from functools import cache
from itertools import chain
from operator import attrgetter
from pathlib import Path

import numpy as np
from PIL import Image

from pie_contracts import PieError
from pie_host_world.gltf.document import GltfError
from pie_host_world.scene import Scene, SceneObject
from pie_host_world.transforms import TOP_SPACE, Space, WorldSpace
from pie_scene.render.drawing.arrays import Array
from pie_scene.render.drawing.models import Submesh, primitive_shape, project_asset, project_texture
from pie_scene.render.drawing.pieces import Pieces
from pie_scene.render.drawing.textures import Texture


class DrawList:
    """A scene's active objects, and the pieces to draw for them."""

    def __init__(self, scene: Scene, project: Path) -> None:
        self.active = sorted(scene.active_objects(), key=attrgetter("order", "id"))
        """Oldest first."""
        self.warnings: list[str] = []
        self._objects, self._space, self._project = scene.objects, WorldSpace(scene), project
        self._broken: set[str] = set()
        items, shapes, frames = [], [], []
        for item in self.active:
            for shape, frame in self._pieces_of(item):
                items.append(item)
                shapes.append(shape)
                frames.append(frame)
        self.pieces = Pieces.of(items, shapes, _matrices(frames), cache(self._texture))

    def matrix_of(self, key: str) -> Array:
        """(3, 4): an object's axes in the world, as columns, and its origin."""
        matrix: Array = _matrices([self._space.frame(self._objects[key])])[0]
        return matrix

    def _texture(self, name: str) -> Texture | None:
        try:
            return project_texture(self._project, name)
        except (PieError, FileNotFoundError):
            return None  # The worker tells of it, with the images that there are.
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
            self.warnings.append(f"The texture {name} cannot be decoded, and is left out.")
            return None

    def _pieces_of(self, item: SceneObject) -> list[tuple[Submesh, Space]]:
        mesh, source = item.components.mesh, item.components.source
        if not (mesh and mesh.enabled):
            return []
        if mesh.primitive:
            return [(primitive_shape(mesh.primitive), self._space.frame(item))]
        if not source or source.asset in self._broken:
            return []
        assert mesh.index is not None
        try:
            return self._imported(item, source.asset, mesh.index)
        # An import checks a model's structure, but not each of its materials' values.
        except (GltfError, PieError, OSError, LookupError, TypeError, ValueError, AttributeError) as error:
            self._broken.add(source.asset)
            self.warnings.append(f'The model of "{item.name}" ({source.asset}) is left out: {str(error).rstrip(".")}.')
            return []

    def _imported(self, item: SceneObject, name: str, index: int) -> list[tuple[Submesh, Space]]:
        asset, skin = project_asset(self._project, name), item.components.skin
        pieces = []
        weights = morph.weights if (morph := item.components.morph) and morph.enabled else ()
        for unbent in asset.mesh(index):
            shape = unbent.morph(weights) if unbent.morph and any(weights) else unbent
            bendable = shape.joints is not None and shape.weights is not None
            if skin and bendable and all(joint in self._objects for joint in skin.joints):
                bones = np.array([self.matrix_of(joint) for joint in skin.joints]) @ asset.inverse_binds(skin.index)
                pieces.append((shape.posed(bones), TOP_SPACE))
            else:
                pieces.append((shape, self._space.frame(item)))
        self.warnings += [f"{name} has {what}, which are not drawn." for what in sorted(asset.unsupported)]
        return pieces


def _matrices(frames: list[Space]) -> Array:
    numbers = chain.from_iterable(x + y + z + origin for (x, y, z), origin in frames)
    return np.fromiter(numbers, float, 12 * len(frames)).reshape(-1, 4, 3).transpose(0, 2, 1)
