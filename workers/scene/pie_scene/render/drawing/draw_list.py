"""From a scene to what must be drawn."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pie_contracts import PieError
from pie_contracts.world.transforms import basis_of, quaternion_of
from pie_host_world.gltf.document import GltfError
from pie_host_world.scene import Scene, SceneObject
from pie_scene.render.drawing.arrays import Array
from pie_scene.render.drawing.models import Submesh, primitive_asset, project_asset

BOX_CORNERS = np.array(list(np.ndindex(2, 2, 2))) * 2 - 1
_MAX_OUTLINED = 100_000


@dataclass(frozen=True)
class Piece:
    """One submesh of one object, with its place in the world."""

    item: SceneObject
    shape: Submesh
    matrix: Array


class DrawList:
    """A scene's active objects, their world matrices, and the pieces to draw for them."""

    def __init__(self, scene: Scene, project: Path) -> None:
        self.matrices: dict[str | None, Array] = {None: np.eye(4)}
        self.active = sorted(scene.active_objects(), key=lambda item: item.rank)
        """Oldest first."""
        self.pieces: list[Piece] = []
        self.warnings: list[str] = []
        self._project = project
        self._broken: set[str] = set()
        for root in scene.children(None):
            for item in scene.subtree(root):
                self.matrices[item.id] = self.matrices[item.parent] @ _local_matrix(item)
        for item in self.active:
            self.pieces += self._pieces_of(item)

    def _pieces_of(self, item: SceneObject) -> list[Piece]:
        mesh, source = item.components.mesh, item.components.source
        if not (mesh and mesh.enabled):
            return []
        if mesh.primitive:
            return [Piece(item, primitive_asset(mesh.primitive).mesh(0)[0], self.matrices[item.id])]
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

    def _imported(self, item: SceneObject, name: str, index: int) -> list[Piece]:
        asset, skin = project_asset(self._project, name), item.components.skin
        pieces = []
        for shape in asset.mesh(index):
            bendable = shape.joints is not None and shape.weights is not None
            if skin and bendable and all(joint in self.matrices for joint in skin.joints):
                bones = np.array([self.matrices[joint] for joint in skin.joints]) @ asset.inverse_binds(skin.index)
                pieces.append(Piece(item, shape.posed(bones), np.eye(4)))
            else:
                pieces.append(Piece(item, shape, self.matrices[item.id]))
        self.warnings += [f"{name} has {what}, which are not drawn." for what in sorted(asset.unsupported)]
        return pieces


def boxes_of(pieces: list[Piece]) -> Array:
    """(n, 8, 3): the corners of each one's own bounding box, in the world."""
    local = np.array([piece.shape.box for piece in pieces]).reshape(-1, 2, 3)
    matrices = np.array([piece.matrix for piece in pieces]).reshape(-1, 4, 4)
    corners: Array = (local[:, :1] + BOX_CORNERS * local[:, 1:]) @ matrices[:, :3, :3].transpose(0, 2, 1)
    corners += matrices[:, None, :3, 3]
    return corners


def outline_of(pieces: list[Piece]) -> Array:
    """(n, 3) points that enclose them: their own vertices, unless those are too many."""
    if sum(len(piece.shape.corners) for piece in pieces) > _MAX_OUTLINED:
        return boxes_of(pieces).reshape(-1, 3)
    return np.concatenate(
        [piece.shape.corners.reshape(-1, 3) @ piece.matrix[:3, :3].T + piece.matrix[:3, 3] for piece in pieces]
    )


def _local_matrix(item: SceneObject) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3] = np.array(basis_of(quaternion_of(item.rotation))).T * item.scale
    matrix[:3, 3] = item.position
    return matrix
