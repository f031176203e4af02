"""The meshes of the project's assets, for bounds, rays and physics."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import Failure
from pie_contracts.world.scene import Bounds
from pie_host_project.files.path_guard import resolve_inside
from pie_host_storage.watching import cached_until_changed, version_of
from pie_host_world.bounds import BoundsQuery
from pie_host_world.geometry import Geometry
from pie_host_world.scene import Scene, SceneObject

if TYPE_CHECKING:  # The glTF code loads when it is first used, since a restart must be quick.
    from pie_host_world.gltf.document import GltfDocument

_KEPT_MODELS = 4
_MAX_OBJECTS_WITHOUT_A_THREAD = 200


class ProjectGeometry(Geometry):
    """Geometry that reads the project's files. Bounds are measured in a thread if they are many, or may need one."""

    def __init__(self, project: Path) -> None:
        super().__init__(self._model_at)
        self._project = project
        self._cached_read = cached_until_changed(self._read, _KEPT_MODELS)

    async def bounds_of(self, scene: Scene, roots: Sequence[SceneObject]) -> list[Bounds | None]:
        query = BoundsQuery(scene, roots)
        is_small = len(query.objects) <= _MAX_OBJECTS_WITHOUT_A_THREAD
        if is_small and not any(map(self.needs_reading, query.objects)):
            return query.run(self)
        return await trio.to_thread.run_sync(query.run, self, abandon_on_cancel=True)

    def lost_model(self, scene: Scene, *, or_broken: bool = False) -> Failure | None:
        """For the first model that an object shows, and whose file is missing."""
        return next((failure for _, failure in self.lost_models(scene, or_broken=or_broken)), None)

    def lost_models(self, scene: Scene, *, or_broken: bool) -> Iterator[tuple[SceneObject, Failure]]:
        users: dict[str, list[SceneObject]] = {}
        for item in scene.objects.values():
            mesh, source = item.components.mesh, item.components.source
            if source and mesh and not mesh.primitive:
                users.setdefault(source.asset, []).append(item)
        for asset, items in users.items():
            if not version_of(self._project / asset) or (or_broken and not any(map(self.local_bounds, items))):
                problem = f'"{items[0].name}" needs {asset}, which is missing or broken.'
                advice = "Restore it, or import the model again."
                yield items[0], Failure(code=ErrorCode.NOT_FOUND, message=f"{problem} {advice}")

    def _model_at(self, asset: str) -> "GltfDocument | None":
        """A file that is missing or broken is tried again once it has changed."""
        try:
            path = resolve_inside(self._project, asset)
        except PieError:
            return None
        return self._cached_read(path) if version_of(path) else None

    def _read(self, path: Path) -> "GltfDocument | None":
        from pie_host_world.gltf.document import GltfError
        from pie_scene.assets.reading import read_model

        try:
            return read_model(path, self._project)[0]
        except (GltfError, PieError):
            return None
