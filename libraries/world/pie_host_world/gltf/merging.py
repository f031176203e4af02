"""Merging models for an export."""

from copy import deepcopy

from pie_contracts import JsonObject
from pie_contracts.world.components import Material
from pie_host_world.colors import to_linear
from pie_host_world.gltf.document import GltfDocument
from pie_host_world.gltf.references import extension_holders, references

_UNPAINTED = "#cccccc"
_UNLIT = "KHR_materials_unlit"
_QUANTIZATION = "KHR_mesh_quantization"


class Merger:
    """Builds one glTF from parts of many. A part is copied when it is first asked for, with all that it points at."""

    def __init__(self) -> None:
        self.output = GltfDocument({"asset": {"version": "2.0", "generator": "Pie Host"}})
        self._sources: dict[int, GltfDocument] = {}
        self._copies: dict[tuple[int, str, int, Material | None], int] = {}
        self._plain: dict[Material, int] = {}

    def take(self, source: GltfDocument, collection: str, index: int, paint: Material | None = None) -> int:
        """The part's index in the output. A mesh or a material is copied once for each paint."""
        paint = paint if collection in ("meshes", "materials") else None
        key = id(source), collection, index, paint
        if key not in self._copies:
            self._sources[id(source)] = source
            self._copies[key] = self._copy(source, collection, index, paint)
        return self._copies[key]

    def adapt(
        self, source: GltfDocument, collection: str, item: JsonObject, paint: Material | None = None
    ) -> JsonObject:
        """A copy of the item that points into the output. It must not point at nodes, which the scene owns."""
        item = deepcopy(item)
        for holder, key, target, _ in references(collection, item):
            holder[key] = self.take(source, target, holder[key], paint)
        return item

    def finish(self) -> GltfDocument:
        json, sources = self.output.json, self._sources.values()
        used = {name for holder in extension_holders(json) for name in holder["extensions"]}
        required = {name for source in sources for name in source.json.get("extensionsRequired", [])}
        used |= required & {_QUANTIZATION}  # It only widens what is allowed, so no object carries it.
        for field, names in (("extensionsUsed", used), ("extensionsRequired", used & required)):
            if names:
                json[field] = sorted(names)
        if owners := {str(owner) for source in sources if (owner := source.json["asset"].get("copyright"))}:
            json["asset"]["copyright"] = "; ".join(sorted(owners))
        return self.output

    def _copy(self, source: GltfDocument, collection: str, index: int, paint: Material | None) -> int:
        item = source.item(collection, index)
        if collection == "bufferViews":
            kept = {field: item[field] for field in ("byteStride", "target", "name", "extras") if field in item}
            return self.output.add_view(source.view(index), **kept)
        item = self.adapt(source, collection, item, paint)
        if collection == "materials" and paint:
            _paint(item, paint)
        if collection == "meshes" and paint:
            for part in item["primitives"]:
                if "material" not in part:
                    part["material"] = self._plain_material(paint)
        return self.output.add(collection, item)

    def _plain_material(self, paint: Material) -> int:
        if paint not in self._plain:
            self._plain[paint] = self.output.add("materials", painted_plain(paint, _UNPAINTED))
        return self._plain[paint]


def painted_plain(paint: Material, usual_color: str) -> JsonObject:
    """A new material. glTF's own default is a rough metal, which most viewers draw nearly black."""
    material: JsonObject = {"name": paint.color or usual_color}
    _paint(material, Material(color=usual_color, metallic=0, roughness=0.6))
    _paint(material, paint)
    return material


def _paint(material: JsonObject, paint: Material) -> None:
    """Textures stay, and are multiplied by the new values."""
    factors = {"metallicFactor": paint.metallic, "roughnessFactor": paint.roughness}
    surface = material.setdefault("pbrMetallicRoughness", {})
    surface |= {name: value for name, value in factors.items() if value is not None}
    if paint.emissive:
        material["emissiveFactor"] = to_linear(paint.emissive)[:3]
    if paint.unlit:
        material.setdefault("extensions", {})[_UNLIT] = {}
    elif paint.unlit is False:
        material.get("extensions", {}).pop(_UNLIT, None)
    if not paint.color:
        return
    factor = surface["baseColorFactor"] = to_linear(paint.color)
    if (legacy := material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness")) is not None:
        legacy["diffuseFactor"] = factor
    if factor[3] < 1:
        material["alphaMode"] = "BLEND"
        material.pop("alphaCutoff", None)
