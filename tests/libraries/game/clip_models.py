"""A small animated model, and a game in which to play it."""

from libraries.game.game_driver import Driver
from pie_contracts.world.components import Animator
from pie_contracts.world.scene import EditScene
from pie_contracts.world.transforms import quaternion_of
from pie_host_game.game import Game
from pie_host_physics import new_physics_world
from pie_host_world.edits import apply_edits
from pie_host_world.geometry import Geometry
from pie_host_world.gltf.document import GltfDocument
from pie_host_world.gltf.importing import prepare_model
from pie_host_world.gltf.primitives import add_vectors
from pie_host_world.reference_fields import with_ids_mapped
from pie_host_world.scene import Scene

BASE, ARM, FACE = 0, 1, 3


def along_x(*values):
    return [(x, 0, 0) for x in values]


def about_y(*degrees):
    return [quaternion_of((0, each, 0)) for each in degrees]


CLIPS = {
    "Slide": [(BASE, "translation", [0, 1], along_x(0, 6), "LINEAR")],
    "Lift": [(BASE, "translation", [0, 2], [(0, 0, 0), (0, 2, 0)], "LINEAR")],
    "Hop": [(BASE, "translation", [0.2, 0.5, 1], along_x(1, 2, 3), "STEP")],
    "Ease": [(BASE, "translation", [0, 2], along_x(9, 0, 3, -1, 4, 9), "CUBICSPLINE")],
    "Rig|Turn": [(ARM, "rotation", [0, 1], about_y(100, -140), "LINEAR")],
    "Smile": [(FACE, "weights", [0, 1], [[0], [1], [1], [0]], "LINEAR")],
    "Broken": [(BASE, "scale", [0, 1, 2], along_x(1, 2), "LINEAR")],
}


def robot(clips=CLIPS):
    """Base > Arm > Tip, and a Face with two morph targets."""
    document = GltfDocument({"asset": {"version": "2.0"}, "scenes": [{"nodes": [BASE, FACE]}]})
    corners = add_vectors(document, [(0, 0, 0), (1, 0, 0), (0, 1, 0)])
    document.add(
        "meshes", {"primitives": [{"attributes": {"POSITION": corners}, "targets": [{"POSITION": corners}] * 2}]}
    )
    document.json["nodes"] = [
        {"name": "Base", "children": [ARM]},
        {"name": "Arm", "children": [2], "rotation": about_y(10)[0]},
        {"name": "Tip", "translation": [0, 0, 1]},
        {"name": "Face", "mesh": 0, "weights": [0.25, 0]},
    ]
    for name, tracks in clips.items():
        animation = {"name": name, "samplers": [], "channels": []}
        for number, (node, path, times, values, interpolation) in enumerate(tracks):
            keys = {"input": [[time] for time in times], "output": values}
            sampler = {side: add_vectors(document, rows, None) for side, rows in keys.items()}
            animation["samplers"].append(sampler | {"interpolation": interpolation})
            animation["channels"].append({"sampler": number, "target": {"node": node, "path": path}})
        document.add("animations", animation)
    return document


def level_with(document, *things, parent=None, **animator):
    """The model's root is "Robot", and each node's id is its name. Also gives the geometry that can read it."""
    root, *nodes = prepare_model(document, [], "Robot", lambda _data: None, lambda _path: False).objects
    ids = {item.id: item.name for item in (root, *nodes)}
    root = root.with_components(animator=Animator(**animator) if animator else None)
    objects = [*things, root.but(id="Robot", parent=parent)]
    objects += [item.but(id=item.name, parent=ids[item.parent]) for item in nodes]
    objects = [item.but(order=n, components=with_ids_mapped(item.components, ids)) for n, item in enumerate(objects)]
    return Scene(objects), Geometry(lambda _asset: document)


class Stage(Driver):
    def __init__(self, *things, document=None, **settings):
        super().__init__()
        self.level, geometry = level_with(document or robot(), *things, **settings)
        self.game = Game("play", self.level, geometry, self.notices.append, new_physics_world)

    def edit(self, **edit):
        args = EditScene.model_validate({"action": "update"} | edit)
        geometry = self.game.geometry
        self.game.change(lambda scene, changes: apply_edits(scene, args, changes, None, lambda: False, geometry))

    def set(self, **fields):
        self.edit(target="Robot", components={"animator": fields})

    @property
    def animator(self):
        return self["Robot"].components.animator
