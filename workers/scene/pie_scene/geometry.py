"""The shapes of objects' meshes, each in its object's own space. A skinned or morphed mesh is in its rest pose."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from pie_contracts import PieError, Vector3
from pie_contracts.world.components import Primitive
from pie_host_project.files.path_guard import resolve_inside
from pie_host_storage.watching import Version, version_of
from pie_scene.scene import SceneObject

if TYPE_CHECKING:  # numpy and the glTF code load when they are first used, since a restart must be quick.
    from pie_scene.gltf.document import Document
    from pie_scene.gltf.triangles import Triangles

Box = tuple[Vector3, Vector3]
"""Its least and its greatest corner."""

PRIMITIVE_SIZES: dict[Primitive, Vector3] = {
    "cube": (1.0, 1.0, 1.0),
    "sphere": (1.0, 1.0, 1.0),
    "capsule": (1.0, 2.0, 1.0),
    "cylinder": (1.0, 1.0, 1.0),
    "plane": (1.0, 0.0, 1.0),
    "quad": (1.0, 1.0, 0.0),
}
_KEPT_MODELS = 4


class Geometry:
    """An asset is named after its contents, so what has been read from one stays true."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self._triangles: dict[tuple[str, int], Triangles | None] = {}
        self._bounds: dict[tuple[str, int], Box | None] = {}
        self._read_version = lru_cache(_KEPT_MODELS)(self._read)

    def triangles(self, item: SceneObject) -> "Triangles | None":
        """Vertices (n, 3) and indices (m, 3), shared and read-only. None if there are none that can be decoded."""
        from pie_scene.gltf.primitives import primitive_model
        from pie_scene.gltf.triangles import triangles_of

        if not (key := _mesh_key(item)):
            return None
        if key not in self._triangles:
            primitive = item.components.mesh and item.components.mesh.primitive
            if not (model := primitive_model(primitive) if primitive else self._model_with(*key)):
                return None
            self._triangles[key] = triangles_of(model, key[1])
        return self._triangles[key]

    def local_bounds(self, item: SceneObject) -> Box | None:
        """Known even for a compressed mesh, since a model states its bounds."""
        if (mesh := item.components.mesh) and mesh.primitive:
            x, y, z = PRIMITIVE_SIZES[mesh.primitive]
            return (-x / 2, -y / 2, -z / 2), (x / 2, y / 2, z / 2)
        if not (key := _mesh_key(item)):
            return None
        if key not in self._bounds:
            from pie_scene.gltf.triangles import bounds_of

            if not (model := self._model_with(*key)):
                return None
            self._bounds[key] = bounds_of(model, key[1])
        return self._bounds[key]

    def _model_with(self, asset: str, mesh: int) -> "Document | None":
        """A file that is missing or broken is tried again once it has changed."""
        try:
            path = resolve_inside(self._project, asset)
        except PieError:
            return None
        model = self._read_version(path, version) if (version := version_of(path)) else None
        return model if model and mesh < len(model.items("meshes")) else None

    def _read(self, path: Path, _version: Version) -> "Document | None":
        from pie_scene.gltf.document import GltfError
        from pie_scene.gltf.reading import read_model

        try:
            return read_model(path, self._project)[0]
        except (GltfError, PieError):
            return None


def _mesh_key(item: SceneObject) -> tuple[str, int] | None:
    mesh, source = item.components.mesh, item.components.source
    if mesh and mesh.primitive:
        return mesh.primitive, 0
    return (source.asset, mesh.index) if mesh and source and mesh.index is not None else None
