import json
import math
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageColor

from end_to_end.properties.parser_strategies import JSON, TEXT, damaged, garbled, spliced
from pie_contracts import PieError
from pie_contracts.world.colors import to_hex
from pie_contracts.world.components import Primitive
from pie_host_world.colors import from_linear, to_linear
from pie_host_world.gltf.accessors import read_accessor
from pie_host_world.gltf.document import GltfDocument
from pie_host_world.gltf.triangles import bounds_of, triangles_of
from pie_host_world.level_format import LevelText, encode_level
from pie_host_world.scene import Scene, SceneObject
from pie_scene.assets.import_export import export_scene, load_upload
from pie_scene.assets.reading import read_upload
from pie_scene.levels.level_file import decode_level
from workers.scene.gltf_fixtures import EVERY_COMPONENT, puppet

HERE = Path("main.json")
PARTS = EVERY_COMPONENT | {"camera": EVERY_COMPONENT["camera"] | {"near": 0.1, "far": 9}}
HEX = st.binary(min_size=3, max_size=4).map(lambda channels: f"#{channels.hex()}")
VECTOR = st.tuples(*[st.floats(-1e6, 1e6)] * 3)
COMPONENTS = st.fixed_dictionaries(
    {},
    optional={
        "mesh": st.sampled_from([{"primitive": shape} for shape in get_args(Primitive)]),
        "material": HEX.map(lambda color: {"color": color}),
        "data": st.dictionaries(TEXT, JSON, max_size=2),
        **{name: st.just(PARTS[name]) for name in ("light", "camera", "collider")},
    },
)


@st.composite
def scenes(draw):
    objects = []
    for order, key in enumerate(draw(st.lists(spliced(*"ab_-Z", most=3).filter(bool), max_size=4, unique=True))):
        fields = {name: draw(VECTOR) for name in ("position", "rotation", "scale")}
        name = f"a{draw(TEXT).replace('/', '')}z"
        parent = draw(st.sampled_from([None, *(item.id for item in objects)]))
        fields |= {"active": draw(st.booleans()), "components": draw(COMPONENTS)}
        objects.append(SceneObject(id=key, order=order, name=name, parent=parent, **fields))
    return {item.id: item for item in objects}


@given(scenes(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from([None, 2]))
def test_a_level_is_read_back_in_any_layout_and_has_one_line_for_each_object(objects, encoding, indent):
    data = encode_level(objects.values())
    assert len(data.splitlines()) == len(objects) + 2
    saved_again = json.dumps(json.loads(data), indent=indent).replace("\n", "\r\n").encode(encoding)
    assert decode_level(data, HERE).objects == decode_level(saved_again, HERE).objects == objects


@given(scenes(), scenes())
def test_saving_only_the_changes_gives_the_text_of_saving_everything(before, after):
    data = encode_level(before.values())
    text = LevelText.read(data, decode_level(data, HERE))
    changes = {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}
    assert text.update(changes) == encode_level(after.values())


LEVEL = encode_level(
    [
        SceneObject(id="a", order=1, name="Hall", components=PARTS, tags=["x"]),
        SceneObject(id="b", order=2, name="Door", parent="a", position=(1, 2, 3)),
    ]
)


@given(damaged(json.loads(LEVEL)).map(lambda level: json.dumps(level, indent=1).encode()) | garbled(LEVEL))
def test_a_damaged_level_is_refused_by_name_or_can_be_saved_again(data):
    try:
        scene = decode_level(data, HERE)
    except PieError as error:
        assert error.message.startswith("main.json")
    else:
        assert decode_level(encode_level(scene.objects.values()), HERE).objects == scene.objects


@given(scenes(), st.sampled_from(["out.glb", "out.gltf"]))
def test_an_exported_scene_is_imported_as_it_was(objects, name):
    def facts(items):
        places = {item.id: place for place, item in enumerate(items)}
        return [(places.get(item.parent), item.but(id="x", order=0, parent=None)) for item in items]

    _, data = export_scene(Path.cwd(), objects.values(), name)
    _, *imported = load_upload("Again", data).objects
    assert facts([item.with_components(source=None) for item in imported]) == facts(objects.values())


_KINDS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}


@given(st.data(), st.sampled_from(sorted(_KINDS)), st.integers(1, 9), st.integers(0, 3), st.booleans())
def test_an_accessor_gives_what_was_stored_whatever_its_stride_and_sparse_part(data, code, count, gap, binary):
    stored = np.arange(count * (3 + gap) + 4).astype(_KINDS[code])
    expected = stored[4:].reshape(count, -1)[:, :3].copy()
    document = GltfDocument({"asset": {"version": "2.0"}})
    view = document.add_view(stored.tobytes(), byteStride=(3 + gap) * stored.itemsize)
    accessor = {"bufferView": view, "byteOffset": 4 * stored.itemsize, "componentType": code, "type": "VEC3"}
    if places := sorted(data.draw(st.sets(st.integers(0, count - 1)))):
        expected[places] += 50
        indices = {"bufferView": document.add_view(bytes(places)), "componentType": 5121}
        values = {"bufferView": document.add_view(expected[places].tobytes())}
        accessor["sparse"] = {"count": len(places), "indices": indices, "values": values}
    document.add("accessors", accessor | {"count": count})
    read, _ = read_upload(document.to_glb() if binary else document.to_gltf())
    assert read_accessor(read, 0).tolist() == expected.tolist()


@given(st.lists(st.lists(st.tuples(*[st.integers(0, 19)] * 3), min_size=1, max_size=9), min_size=1, max_size=3))
def test_parts_that_share_their_vertices_keep_their_triangles(parts):
    points = np.arange(60, dtype="<f4").reshape(-1, 3)
    model = GltfDocument({})
    model.add(
        "accessors",
        {"bufferView": model.add_view(points.tobytes()), "componentType": 5126, "count": 20, "type": "VEC3"},
    )
    primitives = []
    for corners in map(np.uint8, parts):
        indices = {
            "bufferView": model.add_view(corners.tobytes()),
            "componentType": 5121,
            "count": corners.size,
            "type": "SCALAR",
        }
        primitives.append({"attributes": {"POSITION": 0}, "indices": model.add("accessors", indices)})
    vertices, corners = triangles_of(model, model.add("meshes", {"primitives": primitives}))
    assert vertices[corners].tolist() == points[np.concatenate(parts)].tolist()
    assert len(vertices) <= corners.size
    assert bounds_of(model, 0) == (tuple(vertices.min(axis=0)), tuple(vertices.max(axis=0)))


def _sparse_puppet():
    model = puppet()
    places = {"bufferView": 4, "componentType": 5123}
    model["accessors"][0]["sparse"] = {"count": 2, "indices": places, "values": {"bufferView": 0}}
    model["nodes"][1]["extras"] = {"pieHost": {"version": 1, "hidden": {"mesh": 0, "skin": 0}, "tags": ["a"]}}
    return model


PUPPET = _sparse_puppet()


@given(
    damaged(PUPPET).map(lambda model: json.dumps(model).encode())
    | garbled(read_upload(json.dumps(PUPPET).encode())[0].to_glb())
)
def test_a_damaged_model_is_refused_or_gives_an_asset_that_can_be_read(data):
    try:
        model = load_upload("Puppet", data)
    except PieError as error:
        assert error.code in ("INVALID_FILE", "TOO_LARGE", "UNSUPPORTED_VERSION")
    else:
        assert decode_level(encode_level(model.objects), HERE).objects == Scene(model.objects).objects
        asset, _ = read_upload(model.data)
        for mesh in range(len(asset.items("meshes"))):
            assert all(map(math.isfinite, np.ravel(bounds_of(asset, mesh) or [])))
            if triangles := triangles_of(asset, mesh):
                assert triangles[1].max() < len(triangles[0])


@given(HEX | HEX.map(lambda color: color[: len(color) // 2 + 1].upper()) | st.sampled_from(sorted(ImageColor.colormap)))
def test_a_colour_is_what_pillow_takes_it_for_and_outlasts_linear_light(text):
    if text == "rebeccapurple":  # It came after CSS 3.
        return
    color = to_hex(text)
    channels = ImageColor.getcolor(text, "RGBA")
    assert bytes.fromhex(color[1:].ljust(8, "f")) == bytes(channels)
    assert to_hex([channel / 255 for channel in channels]) == color
    assert from_linear(to_linear(color)[:3]) == color[:7]


@given(JSON | spliced("#", "f", "0", " ", "[", "]", ",", "1e999", "0.5", "red", '{"r":', "}", "٣", most=9))
def test_anything_is_a_colour_or_is_refused(value):
    try:
        color = to_hex(value)
    except PieError as error:
        assert error.code == "INVALID_ARGUMENTS"
    else:
        assert to_hex(color) == color
        assert to_linear(color) == pytest.approx([0.5] * 4, abs=0.5)
