"""The scene's operations, called as the worker calls them but with no host."""

import json
from pathlib import Path

from pie_contracts.world.scene import EditScene, QueryScene
from pie_host_storage.atomic import write_atomically
from pie_host_world.edits import apply_edits
from pie_host_world.gltf.document import split_glb
from pie_host_world.gltf.importing import place_model
from pie_host_world.names import resolve
from pie_host_world.prefabs.following import follow_prefabs
from pie_host_world.prefabs.saving import draft_prefab, link_sources
from pie_host_world.queries import inspect, query
from pie_host_world.scene import Scene
from pie_scene.assets.geometry import ProjectGeometry
from pie_scene.assets.import_export import export_scene, load_model
from pie_scene.levels.prefabs import Prefabs, encode_prefab


class Driver:
    def __init__(self, project: Path | None = None):
        self.scene = Scene()
        self.project = project
        self.geometry = ProjectGeometry(project)
        self.prefabs = project and Prefabs(project)
        self.load_prefab = project and self.prefabs.load

    def edit(self, **arguments):
        with self.scene.transaction() as changes:
            return apply_edits(
                self.scene, EditScene.model_validate(arguments), changes, self.load_prefab, lambda: False, self.geometry
            )

    def create(self, name=None, **fields):
        return self.edit(action="create", name=name, **fields).objects[0]

    def update(self, target, **fields):
        return self.edit(action="update", target=target, **fields)

    def destroy(self, target):
        return self.edit(action="destroy", target=target)

    def inspect(self, target):
        return inspect(self.scene, target)

    def query(self, **filters):
        return query(self.scene, QueryScene.model_validate(filters))

    def names(self, **filters):
        return [found.name for found in self.query(**filters).results]

    def save_prefab(self, target, name):
        draft = draft_prefab(self.scene, resolve(self.scene, target), name, self.prefabs.stored(name))
        write_atomically(self.prefabs.path(name), encode_prefab(draft.objects))
        with self.scene.transaction():
            link_sources(self.scene, draft, self.load_prefab(name))
        self.follow_prefabs()

    def follow_prefabs(self):
        with self.scene.transaction():
            if self.prefabs.needs_checking(self.scene):
                follow_prefabs(self.scene, self.prefabs.changed_for(self.scene))

    def import_model(self, path, name=None):
        model = load_model(self.project, str(path))
        write_atomically(self.project / model.asset, model.data)
        with self.scene.transaction():
            return place_model(self.scene, model, name)

    def export(self, path="out.glb"):
        result, data = export_scene(self.project, self.scene.objects.values(), path)
        write_atomically(Path(result.path), data)
        return result

    def exported_json(self):
        return json.loads(split_glb(Path(self.export().path).read_bytes())[0])
