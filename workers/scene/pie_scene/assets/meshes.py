"""The meshes of the project's assets, for bounds, rays and physics."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import Failure
from pie_host_project.files.path_guard import resolve_inside
from pie_host_storage.watching import Version, version_of
from pie_host_world.geometry import Geometry
from pie_host_world.scene import Scene, SceneObject

if TYPE_CHECKING:  # The glTF code loads when it is first used, since a restart must be quick.
    from pie_host_world.gltf.document import GltfDocument

_KEPT_MODELS = 4


def project_geometry(project: Path) -> Geometry:
    """A file that is missing or broken is tried again once it has changed."""

    @lru_cache(_KEPT_MODELS)
    def read_version(path: Path, _version: Version) -> "GltfDocument | None":
        from pie_host_world.gltf.document import GltfError
        from pie_scene.assets.reading import read_model

        try:
            return read_model(path, project)[0]
        except (GltfError, PieError):
            return None

    def read(asset: str) -> "GltfDocument | None":
        try:
            path = resolve_inside(project, asset)
        except PieError:
            return None
        return read_version(path, version) if (version := version_of(path)) else None

    return Geometry(read)


def lost_model(scene: Scene, project: Path, geometry: Geometry | None = None) -> Failure | None:
    """For the first model that an object shows, and whose file is missing or, given `geometry`, cannot be read."""
    users: dict[str, list[SceneObject]] = {}
    for item in scene.objects.values():
        mesh, source = item.components.mesh, item.components.source
        if source and mesh and not mesh.primitive:
            users.setdefault(source.asset, []).append(item)
    for asset, items in users.items():
        if not version_of(project / asset) or (geometry and not any(map(geometry.local_bounds, items))):
            problem = f'"{items[0].name}" needs {asset}, which is missing or broken.'
            return Failure(code=ErrorCode.NOT_FOUND, message=f"{problem} Restore it, or import the model again.")
    return None
