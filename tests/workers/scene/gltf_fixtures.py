"""Small models built in code, and the scenes that are hardest to export."""

import base64
import json
import struct
import zlib
from pathlib import Path
from typing import get_args

import pytest

from pie_contracts.world.components import Primitive

REPO = Path(__file__).parents[3]
_SAMPLES = REPO.parent / "shared" / "data" / "gltf"
SAMPLES = [
    pytest.param(path, id=path.name) for path in sorted(_SAMPLES.rglob("*")) if path.suffix in (".glb", ".gltf")
] or [pytest.param(None, marks=pytest.mark.skip(reason="../shared/data/gltf is absent"))]


def png(red: int) -> bytes:
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes([0, red, 0, 0]))) + chunk(b"IEND", b"")


def data_uri(data: bytes, kind: str = "application/octet-stream") -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def puppet(red: int = 255) -> dict:
    """A skinned, morphing, textured and animated triangle, with a camera on a matrix node and a light."""
    binary, views, accessors = bytearray(), [], []

    def accessor(kind, code, values, **fields):
        data = struct.pack(f"<{len(values)}{code}", *values)
        views.append({"buffer": 0, "byteOffset": len(binary), "byteLength": len(data)})
        binary.extend(data + bytes(-len(data) % 4))
        width = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}[kind]
        layout = {"type": kind, "componentType": {"f": 5126, "H": 5123}[code], "count": len(values) // width}
        accessors.append({"bufferView": len(views) - 1} | layout | fields)
        return len(accessors) - 1

    attributes = {
        "POSITION": accessor("VEC3", "f", [0, 0, 0, 1, 0, 0, 0, 1, 0], min=[0, 0, 0], max=[1, 1, 0]),
        "TEXCOORD_0": accessor("VEC2", "f", [0, 0, 1, 0, 0, 1]),
        "JOINTS_0": accessor("VEC4", "H", [0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0]),
        "WEIGHTS_0": accessor("VEC4", "f", [1, 0, 0, 0] * 3),
    }
    part = {
        "attributes": attributes,
        "indices": accessor("SCALAR", "H", [0, 1, 2]),
        "targets": [{"POSITION": accessor("VEC3", "f", [0, 0, 1] * 3, min=[0, 0, 1], max=[0, 0, 1])}],
        "material": 0,
        "extensions": {"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}},
    }
    times = accessor("SCALAR", "f", [0, 1], min=[0], max=[1])
    wave = {
        "name": "Wave",
        "samplers": [
            {"input": times, "output": accessor("SCALAR", "f", [0, 1])},
            {"input": times, "output": accessor("VEC3", "f", [0, 1, 0, 0, 2, 0])},
        ],
        "channels": [
            {"sampler": 0, "target": {"node": 0, "path": "weights"}},
            {"sampler": 1, "target": {"node": 2, "path": "translation"}},
        ],
    }
    binds = accessor("MAT4", "f", [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1] * 2)
    coat = {"clearcoatTexture": {"index": 1, "extensions": {"KHR_texture_transform": {"scale": [2, 2]}}}}
    return {
        "asset": {"version": "2.0", "copyright": "Puppet Makers"},
        "extensionsUsed": [
            *("KHR_lights_punctual", "KHR_materials_clearcoat", "KHR_materials_variants", "KHR_texture_transform"),
        ],
        "extensionsRequired": ["KHR_texture_transform"],
        "extensions": {
            "KHR_lights_punctual": {"lights": [{"type": "point"}]},
            "KHR_materials_variants": {"variants": [{"name": "Bare"}]},
        },
        "scene": 0,
        "scenes": [{"nodes": [0, 1, 3, 4]}],
        "nodes": [
            {"name": "Body", "mesh": 0, "skin": 0, "weights": [0.5]},
            {"name": "Hip", "children": [2]},
            {"name": "Hand", "translation": [0, 1, 0]},
            {"name": "Eye", "camera": 0, "matrix": [0, 0, -2, 0, 0, 2, 0, 0, 2, 0, 0, 0, 1, 2, 3, 1]},
            {"name": "Lamp", "extensions": {"KHR_lights_punctual": {"light": 0}}, "extras": {"mesh": 99}},
        ],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 0.7, "znear": 0.01}}],
        "meshes": [{"primitives": [part]}],
        "skins": [{"joints": [1, 2], "skeleton": 1, "inverseBindMatrices": binds}],
        "animations": [wave],
        "materials": [
            {
                "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}},
                "extensions": {"KHR_materials_clearcoat": coat},
            },
            {"name": "Bare"},
        ],
        "textures": [{"source": 0, "sampler": 0}, {"source": 1}],
        "samplers": [{"magFilter": 9728}],
        "images": [{"uri": data_uri(png(red), "image/png")}, {"uri": data_uri(png(red // 2), "image/png")}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(binary), "uri": data_uri(binary)}],
    }


def write_model(folder: Path, model: dict, name: str = "Puppet.gltf") -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(json.dumps(model), encoding="utf-8")
    return folder / name


def _update(target, **fields):
    return {"action": "update", "target": target, **fields}


PUPPET_EDITS = {
    "untouched": [_update("Puppet", active=True)],
    "recoloured": [_update("Puppet", color="#ff000080")],
    "duplicated": [{"action": "duplicate", "target": "Puppet", "color": "blue"}],
    "joint duplicated": [{"action": "duplicate", "target": "Hand"}],
    "mesh duplicated": [{"action": "duplicate", "target": "Body"}],
    "joint detached": [_update("Hand", parent="")],
    "joints swapped": [_update("Hand", parent="Puppet"), _update("Hip", parent="Hand")],
    "mesh detached": [_update("Body", parent="")],
    "joint destroyed": [{"action": "destroy", "target": "Hand"}],
    "mesh destroyed": [{"action": "destroy", "target": "Body"}],
    "mesh replaced": [_update("Body", primitive="sphere")],
    "joints inactive": [_update("Hip", active=False)],
    "mesh inactive": [_update("Body", active=False)],
    "all inactive": [_update("Puppet", active=False)],
    "all destroyed": [{"action": "destroy", "target": "Puppet"}],
    "flattened": [_update("Puppet", scale=[0, -1, 1e15], rotation=[90, 45, 1e15])],
    "orthographic": [_update("Eye", components={"camera": {"projection": "orthographic"}})],
    "with primitives": [{"action": "create", "primitive": shape, "parent": "Hand"} for shape in get_args(Primitive)],
}

EVERY_COMPONENT = {
    "mesh": {"primitive": "sphere"},
    "material": {"color": "#10203080", "metallic": 0.25, "roughness": 0.5, "emissive": "#ff0000"},
    "light": {"type": "spot", "intensity": 2, "range": 9, "outerAngle": 30},
    "camera": {"projection": "orthographic", "height": 4, "background": "#000000"},
    "environment": {"skyColor": "#102040", "fogFar": 30, "shadows": False},
    "particles": {"rate": 5, "area": [1, 0, 1], "endColor": "#ff0000"},
    "rigidBody": {"mass": 3, "velocity": [1, 2, 3]},
    "collider": {"shape": "box", "size": [1, 2, 3], "ignoreLayers": [4]},
    "characterController": {"keys": True},
    "animator": {"speed": 2, "loop": False},
    "morph": {"weights": [0.25]},
    "text": {"text": "Score", "anchor": "top"},
    "button": {"text": "Start", "offset": [0, 80], "disabled": True},
    "bar": {"value": 30, "max": 50, "order": 2},
    "image": {"color": "#10203080", "width": 300},
    "audio": {"volume": 0.5, "spatial": True},
    "joint": {"type": "slider", "axis": [1, 0, 0], "limits": [-1, 2]},
    "data": {"hp": 3, "loot": [None, {"gold": True}]},
}
PUPPET_EDITS["every component"] = [
    {"action": "create", "components": EVERY_COMPONENT},
    {"action": "create", "components": EVERY_COMPONENT, "active": False},
    _update("Body", components={"material": EVERY_COMPONENT["material"], "mesh": {"enabled": False}}),
]
