"""A model file becomes an asset of the project, and an object for each of its nodes."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass

from pydantic import ValidationError

from pie_contracts import JsonObject
from pie_contracts.errors import explain
from pie_contracts.wording import counted, listing
from pie_contracts.world.components import Camera, Components, Light, Mesh, Morph, Skin, Source
from pie_contracts.world.scene import MAX_NAME_LENGTH, Imported, ModelCounts
from pie_contracts.world.transforms import basis_of, decompose, euler_of
from pie_host_world.gltf.clips import clip_headers, morph_weights
from pie_host_world.gltf.document import GltfDocument, GltfError
from pie_host_world.gltf.extras import Extras, take_extras
from pie_host_world.gltf.lights import LIGHTS, from_punctual
from pie_host_world.gltf.limits import PixelSize, check_bytes, check_images, check_instances
from pie_host_world.names import free_name
from pie_host_world.queries import MAX_LISTED, read_back
from pie_host_world.reference_fields import retargeted
from pie_host_world.scene import HierarchyError, Scene, SceneObject, copy_objects
from pie_host_world.summaries import contents

ASSETS = "pie/assets"
_ROOT = "root"
_LISTED_OBJECTS = 20
_LISTED_FAULTS = 5


@dataclass(frozen=True)
class LoadedModel:
    """A model that is ready to be written as an asset, and placed in a scene."""

    asset: str
    data: bytes
    objects: list[SceneObject]
    """The root first. Their ids are stand-ins until they are copied into a scene."""
    counts: ModelCounts
    clips: dict[str, float]
    warnings: list[str]


def prepare_model(
    document: GltfDocument, dropped: list[str], root_name: str, pixel_size: PixelSize, has_image: Callable[[str], bool]
) -> LoadedModel:
    """The slow half of an import, which needs no scene. `dropped` names extensions. Raises `GltfError`."""
    extras, faults = _take_extras(document)
    check_instances(document)  # Again, now that its hidden meshes are back.
    check_images(document, pixel_size)
    data = document.to_glb()
    check_bytes(len(data))
    asset = f"{ASSETS}/{hashlib.sha256(data).hexdigest()[:20]}.glb"
    objects = _objects(document, asset, root_name, faults)
    warnings = [f"The extension {name[:80]} is not supported, and was dropped." for name in dropped[:20]]
    if inactive := sum(not item.active for item in objects):
        warnings.append(f"{counted(inactive, 'object')} outside the file's default scene came in as inactive.")
    warnings += faults[:_LISTED_FAULTS]
    if len(faults) > _LISTED_FAULTS:
        warnings.append(f"{counted(len(faults) - _LISTED_FAULTS, 'more fault')} of that kind were passed over.")
    textured = {at: path for at, each in extras.items() if (has := each.components.material) and (path := has.texture)}
    if lost := sorted(path for path in set(textured.values()) if not has_image(path)):
        extras |= {at: extras[at].without_texture() for at, path in textured.items() if path in lost}
        warnings.append(f"The project has no {listing(lost)}, so primitives with that texture came in as fixed meshes.")
    _restore(objects, document, extras)
    clips = {each.name: round(each.seconds, 3) for each in clip_headers(document)[:MAX_LISTED] if each.nodes}
    return LoadedModel(asset, data, objects, document.counts(), clips, warnings)


def place_model(scene: Scene, model: LoadedModel, name: str | None) -> Imported:
    root, *nodes = model.objects
    objects = copy_objects(scene, [root.but(name=name or free_name(scene, root.name)), *nodes])
    listed, truncated = read_back(scene, objects, _LISTED_OBJECTS)
    clips = listing([f'"{name}"' for name in model.clips])
    return Imported(
        summary=f'Imported "{objects[0].name}" with {contents(model.counts)}.'
        + (f" An `animator` on it can play {clips}." if clips else ""),
        objects=listed,
        truncated=truncated,
        asset=model.asset,
        counts=model.counts,
        clips=model.clips or None,
        warnings=model.warnings,
    )


def _take_extras(document: GltfDocument) -> tuple[dict[int, Extras], list[str]]:
    """By node, and a warning for each node whose extras are of no use."""
    found, faults = {}, []
    for index, node in enumerate(document.items("nodes")):
        try:
            if extras := take_extras(document, node):
                found[index] = extras
        except GltfError as error:
            faults.append(f"The Pie Host extras of nodes[{index}] were ignored: {str(error)[:300]}.")
    foreign = sum("extras" in node for node in document.items("nodes"))
    ignored = f"The extras of {counted(foreign, 'node')} are another program's. They are ignored, and exported again."
    return found, [ignored] * bool(foreign) + faults


def _restore(objects: list[SceneObject], document: GltfDocument, extras: dict[int, Extras]) -> None:
    """An object that needs nothing from the file does not depend on it."""
    animated = {each["target"].get("node") for clip in document.items("animations") for each in clip["channels"]}
    stand_ins = {carried.id: str(index) for index, carried in extras.items() if carried.id}
    for index, carried in extras.items():
        node = document.item("nodes", index)
        item = carried.restore(objects[index + 1], node)
        item = item.but(components=retargeted(item.components, lambda each: stand_ins.get(each.target, each.target)))
        imported_mesh = item.components.mesh and not item.components.mesh.primitive
        needs_file = imported_mesh or index in animated or "extras" in node
        objects[index + 1] = item if needs_file else item.with_components(source=None)


def _objects(document: GltfDocument, asset: str, name: str, faults: list[str]) -> list[SceneObject]:
    parents: dict[int, str] = {}
    for index, node in enumerate(document.items("nodes")):
        for child in node.get("children", []):
            if child in parents:
                raise GltfError(f"nodes[{child}] has more than one parent, or is in a cycle")
            parents[child] = str(index)
    scenes = document.items("scenes")
    shown = set(scenes[document.json.get("scene", 0)].get("nodes", [])) if scenes else None
    source = Source(asset=asset, model=_ROOT)
    objects = [SceneObject(id=_ROOT, order=0, name=_object_name(name) or "Model", components=Components(source=source))]
    for index, node in enumerate(document.items("nodes")):
        try:
            objects.append(
                SceneObject(
                    id=str(index),
                    order=0,
                    name=_object_name(node.get("name", "")) or f"Node {index}",
                    parent=parents.get(index, _ROOT),
                    active=index in parents or shown is None or index in shown,
                    components=_components(document, node, Source(asset=asset, node=index, model=_ROOT), faults),
                    **_transform(node),
                )
            )
        except ValidationError as error:
            raise GltfError(f"nodes[{index}]: {explain(error)}") from None
    try:
        Scene(objects)
    except HierarchyError as error:
        raise GltfError(f"nodes[{error.culprit.id}]: {error}") from None
    return objects


def _object_name(name: str) -> str:
    return name.encode(errors="replace").decode().replace("/", "_").strip()[:MAX_NAME_LENGTH]


def _transform(node: JsonObject) -> JsonObject:
    if "matrix" in node:
        return dict(zip(("position", "rotation", "scale"), decompose(node["matrix"]), strict=True))
    return {
        "position": node.get("translation", (0, 0, 0)),
        "rotation": euler_of(basis_of(node.get("rotation", (0, 0, 0, 1)))),
        "scale": node.get("scale", (1, 1, 1)),
    }


def _components(document: GltfDocument, node: JsonObject, source: Source, faults: list[str]) -> Components:
    skin = None
    if "skin" in node and "mesh" in node:
        skin = Skin(index=node["skin"], joints=tuple(map(str, document.item("skins", node["skin"])["joints"])))
    return Components(
        mesh=Mesh(index=node["mesh"]) if "mesh" in node else None,
        camera=_camera(document.item("cameras", node["camera"])) if "camera" in node else None,
        light=_light(document, node, faults),
        morph=Morph(weights=weights) if (weights := morph_weights(document, node)) else None,
        skin=skin,
        source=source,
    )


def _light(document: GltfDocument, node: JsonObject, faults: list[str]) -> Light | None:
    if (index := node.get("extensions", {}).get(LIGHTS, {}).get("light")) is None:
        return None
    try:
        return from_punctual(document.item("lights", index))
    except ValidationError as error:
        faults.append(f"lights[{index}] was ignored: {explain(error)}")
        return None


def _camera(camera: JsonObject) -> Camera:
    lens = camera[camera["type"]]
    if camera["type"] == "perspective":
        view = {"fov": math.degrees(lens["yfov"]), "aspect": lens.get("aspectRatio")}
    else:
        view = {"height": 2 * abs(lens["ymag"]), "aspect": abs(lens["xmag"] / (lens["ymag"] or 1))}
    return Camera(projection=camera["type"], near=lens.get("znear"), far=lens.get("zfar"), **view)
