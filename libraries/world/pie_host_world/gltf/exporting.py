"""The scene as one self-contained glTF."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cache

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.world.components import Camera, Material, Skin, Source
from pie_contracts.world.transforms import quaternion_of
from pie_host_world.gltf.clips import morph_weights
from pie_host_world.gltf.document import GltfDocument, GltfError
from pie_host_world.gltf.extras import add_extras
from pie_host_world.gltf.lights import LIGHTS, to_punctual
from pie_host_world.gltf.merging import Merger
from pie_host_world.gltf.primitives import primitive_model
from pie_host_world.gltf.texturing import ReadImage, TexturedMeshes
from pie_host_world.reference_fields import references_in
from pie_host_world.scene import Scene, SceneObject
from pie_host_world.transforms import WorldSpace

_INSTANCING = "EXT_mesh_gpu_instancing"
_UNPAINTED = Material()


class GltfExporter:
    """Builds one document from a scene, and from the assets and images that it is given by their paths."""

    def __init__(self, scene: Scene, read_asset: Callable[[str], GltfDocument], read_image: ReadImage) -> None:
        self.warnings: list[str] = []
        self._read_asset = cache(read_asset)
        self._scene = scene
        self._merger = Merger()
        self._output = self._merger.output
        self._textured, self._space = TexturedMeshes(self._merger, read_image), WorldSpace(scene)
        self._skins: dict[tuple[str, Skin], int] = {}
        self._tops = {item.id: top.id for top in scene.children(None) for item in scene.subtree(top)}
        """For each object, the id of its topmost ancestor."""
        self._visible = {item.id for item in scene.active_objects()}
        self._objects = sorted(scene.objects.values(), key=lambda item: item.rank)
        self._nodes = {item.id: index for index, item in enumerate(self._objects)}
        self._referred_to = {each.target for item in self._objects for each in references_in(item.components)}

    def build(self) -> GltfDocument:
        for item in self._objects:
            try:
                self._output.add("nodes", self._node(item))
            except (GltfError, PieError) as error:
                asset = item.components.source.asset if item.components.source else "its source"
                raise PieError(
                    ErrorCode.INVALID_FILE,
                    f'Cannot export "{item.name}" ({item.id}) from {asset}: {str(error).rstrip(".")}. '
                    "Restore that file, or destroy the object.",
                ) from None
        self._add_animations()
        tops = self._children(None)
        if any(len({self._tops[joint] for joint in skin.joints}) > 1 for _, skin in self._skins):
            # glTF wants a skin's joints to have a common ancestor.
            tops = [self._output.add("nodes", {"name": "Scene", "children": tops})]
        self._output.json["scene"] = self._output.add("scenes", {"nodes": tops} if tops else {})
        return self._merger.finish()

    def _children(self, parent: str | None) -> list[int]:
        return sorted(self._nodes[key] for key in self._scene.child_ids(parent))

    def _asset(self, source: Source | None) -> GltfDocument:
        if not source:
            raise GltfError("it has an imported mesh and no `source` component")
        return self._read_asset(source.asset)

    def _original(self, item: SceneObject) -> JsonObject:
        source = item.components.source
        return self._asset(source).item("nodes", source.node) if source and source.node is not None else {}

    def _has_original_mesh(self, item: SceneObject) -> bool:
        mesh = item.components.mesh
        return mesh is not None and mesh.index == self._original(item).get("mesh", -1)

    def _is_drawn(self, item: SceneObject) -> bool:
        return item.id in self._visible and (mesh := item.components.mesh) is not None and mesh.enabled

    def _node(self, item: SceneObject) -> JsonObject:
        original = self._original(item)
        node: JsonObject = {"name": item.name}
        if any(item.position):
            node["translation"] = item.position
        if any(item.rotation):
            node["rotation"] = quaternion_of(item.rotation)
        if item.scale != (1, 1, 1):
            node["scale"] = item.scale
        if children := self._children(item.id):
            node["children"] = children
        if "extras" in original:
            node["extras"] = original["extras"]
        mesh = self._mesh(item) | self._beside_mesh(item)
        if self._is_drawn(item):
            node |= mesh
        if item.id in self._visible and (camera := item.components.camera) and camera.enabled:
            node["camera"] = self._output.add("cameras", _camera(camera, item.name))
        if item.id in self._visible and (light := item.components.light) and light.enabled:
            index = self._output.add("lights", to_punctual(light, item.name))
            node.setdefault("extensions", {})[LIGHTS] = {"light": index}
        add_extras(node, item, {} if self._is_drawn(item) else mesh, item.id in self._referred_to)
        return node

    def _beside_mesh(self, item: SceneObject) -> JsonObject:
        """The fields of its original node that only make sense with the original mesh."""
        if not self._has_original_mesh(item):
            return {}
        original = self._original(item)
        kept = {"weights": original["weights"]} if "weights" in original else {}
        if (morph := item.components.morph) and item.components.source:
            count = len(morph_weights(self._asset(item.components.source), original))
            kept = {"weights": [*(morph.weights * morph.enabled), *[0.0] * count][:count]} if count else {}
        if instancing := original.get("extensions", {}).get(_INSTANCING):
            kept["extensions"] = {_INSTANCING: instancing}
        return self._merger.adapt(self._asset(item.components.source), "nodes", kept)

    def _mesh(self, item: SceneObject) -> JsonObject:
        mesh, material, skin = item.components.mesh, item.components.material, item.components.skin
        if not mesh:
            return {}
        model = primitive_model(mesh.primitive) if mesh.primitive else self._asset(item.components.source)
        paint = material if material and material.enabled else _UNPAINTED if mesh.primitive else None
        if mesh.primitive and paint and paint.texture:
            x, y, z = (math.hypot(*axis) for axis in self._space.frame(item)[0])
            if (textured := self._textured.mesh(mesh.primitive, paint, (x, y, z))) is not None:
                return {"mesh": textured}
        fields = {"mesh": self._merger.take(model, "meshes", mesh.index or 0, paint)}
        if skin and (source := item.components.source) and self._has_original_mesh(item):
            original = model.item("skins", skin.index)
            if not len(self._nodes.keys() & skin.joints) == len(skin.joints) == len(original["joints"]):
                self.warnings.append(f'Dropped the skin of "{item.name}", which has lost a joint. It will not bend.')
                return fields
            if (source.asset, skin) not in self._skins:
                rest = {field: value for field, value in original.items() if field not in ("joints", "skeleton")}
                joints = {"joints": [self._nodes[joint] for joint in skin.joints]}
                copy = self._merger.adapt(model, "skins", rest) | joints
                self._skins[source.asset, skin] = self._output.add("skins", copy)
            fields["skin"] = self._skins[source.asset, skin]
        return fields

    def _add_animations(self) -> None:
        models: dict[Source, dict[int, list[SceneObject]]] = defaultdict(lambda: defaultdict(list))
        for item in self._objects:
            if (source := item.components.source) and source.node is not None:
                models[Source(asset=source.asset, model=source.model)][source.node].append(item)
        for source, players in models.items():
            model = self._asset(source)
            for number, animation in enumerate(model.items("animations")):
                if lost := self._add_animation(model, animation, players):
                    self.warnings.append(
                        f"Dropped {lost} of the {len(animation['channels'])} channels of the animation "
                        f'"{animation.get("name", number)}", because what they moved is gone or hidden.'
                    )

    def _add_animation(self, model: GltfDocument, animation: JsonObject, players: dict[int, list[SceneObject]]) -> int:
        """`players` has the objects that stand for each node. Returns how many channels were left with none."""
        channels = []
        samplers: dict[int, int] = {}
        lost = 0
        for channel in animation["channels"]:
            target = channel["target"]
            moved = players.get(target.get("node"), [])
            if target["path"] == "weights":
                moved = [item for item in moved if self._is_drawn(item) and self._has_original_mesh(item)]
            lost += not moved
            for item in moved:
                sampler = samplers.setdefault(channel["sampler"], len(samplers))
                channels.append(channel | {"sampler": sampler, "target": target | {"node": self._nodes[item.id]}})
        if channels:
            rest = animation | {"channels": [], "samplers": [animation["samplers"][index] for index in samplers]}
            self._output.add("animations", self._merger.adapt(model, "animations", rest) | {"channels": channels})
        return lost


def _camera(camera: Camera, name: str) -> JsonObject:
    lens = {"znear": camera.near, "zfar": camera.far}
    if camera.projection == "orthographic" and camera.height:
        lens |= {"xmag": camera.height / 2 * (camera.aspect or 1), "ymag": camera.height / 2}
    elif camera.fov:
        lens |= {"yfov": math.radians(camera.fov), "aspectRatio": camera.aspect}
    given = {field: value for field, value in lens.items() if value is not None}
    return {"name": name, "type": camera.projection, camera.projection: given}
