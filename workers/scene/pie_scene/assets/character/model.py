"""The character as a glTF."""

import struct
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from pie_contracts import JsonObject, Vector3
from pie_contracts.world.characters import MakeCharacter
from pie_contracts.world.transforms import quaternion_of
from pie_host_world.colors import to_linear
from pie_host_world.gltf.document import GltfDocument
from pie_host_world.gltf.primitives import VERTEX_DATA, add_indices, add_vectors
from pie_scene.assets.character.body import FIXED_COLORS, HEIGHT, JOINTS, Part, body, eyes
from pie_scene.assets.character.clips import CLIPS, Pose
from pie_scene.assets.character.hands import wrist_turns

_KEYS_A_SECOND = 30
_UNSIGNED_BYTE = 5121
_BEND = 0.09
"""How far above and below a joint its limb blends from one bone to the next."""
_NUMBERS = {name: number for number, name in enumerate(JOINTS)}
_EYES = len(JOINTS) + 1


def character_model(args: MakeCharacter, height: float) -> GltfDocument:
    """Its origin is halfway up, and it faces +Z, which is the front of everything that a game turns."""
    return _Writer(args.colors | FIXED_COLORS, height).write(body(args.hat))


class _Writer:
    """Writes one character."""

    def __init__(self, colors: dict[str, str], height: float) -> None:
        self._document = GltfDocument({"asset": {"version": "2.0", "generator": "Pie Host"}})
        self._colors, self._scale = colors, height / HEIGHT
        self._materials: dict[str, int] = {}

    def write(self, parts: list[Part]) -> GltfDocument:
        document, wrists = self._document, wrist_turns(Pose({}))
        for name in JOINTS:
            children = [_NUMBERS[child] for child, (parent, _) in JOINTS.items() if parent == name]
            node = {"name": name, "translation": self._offset(name)}
            node |= {"rotation": _turned_round(wrists[name])} if name in wrists else {}
            document.add("nodes", node | ({"children": children} if children else {}))
        origins = (self._placed(at) for _, at in JOINTS.values())
        binds = [(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -x, -y, -z, 1) for x, y, z in origins]
        skin = {"joints": list(_NUMBERS.values()), "inverseBindMatrices": add_vectors(document, binds, None)}
        document.add("skins", skin)
        figure = [self._primitive(alike) for alike in _by_color(parts)]
        pairs = zip(_by_color(eyes(shut=False)), _by_color(eyes(shut=True)), strict=True)
        for name, primitives in ("Figure", figure), ("Eyes", [self._primitive(*pair) for pair in pairs]):
            mesh = document.add("meshes", {"name": name, "primitives": primitives})
            document.add("nodes", {"name": name, "mesh": mesh, "skin": 0})
        document.json["scene"] = document.add("scenes", {"nodes": [0, _EYES - 1, _EYES]})
        for name, (seconds, pose_at) in CLIPS.items():
            steps = round(seconds * _KEYS_A_SECOND)
            self._add_clip(name, seconds, [pose_at(step / steps) for step in range(steps + 1)])
        return document

    def _placed(self, point: Vector3) -> Vector3:
        return -point[0] * self._scale, (point[1] - HEIGHT / 2) * self._scale, -point[2] * self._scale

    def _offset(self, joint: str, shift: Vector3 = (0, 0, 0)) -> list[float]:
        parent, at = JOINTS[joint]
        origin = JOINTS[parent][1] if parent else (0, HEIGHT / 2, 0)
        offset = [(own + more - its) * self._scale for own, more, its in zip(at, shift, origin, strict=True)]
        return [round(each, 6) for each in _turned_round(offset)]

    def _primitive(self, parts: list[Part], morphed: Sequence[Part] = ()) -> JsonObject:
        document, points, indices, joints, weights = self._document, list[Vector3](), [], [], []
        for part in parts:
            indices += [len(points) + corner for triangle in part.surface.triangles for corner in triangle]
            points += map(self._placed, part.surface.points)
            for _, y, _ in part.surface.points:
                share = max(0.0, min(0.5 + (JOINTS[part.lower][1][1] - y) / (2 * _BEND), 1.0)) if part.lower else 0.0
                share = round(share * 64) / 64  # So that the two add up to 1 exactly.
                pair = [(_NUMBERS[part.joint], 1 - share), (_NUMBERS[part.lower or part.joint], share)]
                joints += [*(joint if weight else 0 for joint, weight in pair), 0, 0]
                weights.append((1 - share, share, 0, 0))
        view = document.add_view(struct.pack(f"{len(joints)}B", *joints), target=VERTEX_DATA)
        layout = {"bufferView": view, "componentType": _UNSIGNED_BYTE, "count": len(points), "type": "VEC4"}
        attributes = {
            "POSITION": add_vectors(document, points),
            "NORMAL": add_vectors(document, [_turned_round(it) for part in parts for it in part.surface.normals()]),
            "JOINTS_0": document.add("accessors", layout),
            "WEIGHTS_0": add_vectors(document, weights),
        }
        primitive: JsonObject = {"attributes": attributes, "indices": add_indices(document, indices)}
        if targets := [self._placed(point) for part in morphed for point in part.surface.points]:
            moves = [[b - a for a, b in zip(*pair, strict=True)] for pair in zip(points, targets, strict=True)]
            primitive["targets"] = [{"POSITION": add_vectors(document, moves)}]
        return primitive | {"material": self._material(parts[0].color)}

    def _material(self, name: str) -> int:
        if name not in self._materials:
            color = [round(each, 5) for each in to_linear(self._colors[name])[:3]]
            look = {"baseColorFactor": [*color, 1], "metallicFactor": 0, "roughnessFactor": 0.8}
            self._materials[name] = self._document.add("materials", {"name": name, "pbrMetallicRoughness": look})
        return self._materials[name]

    def _add_clip(self, name: str, seconds: float, poses: list[Pose]) -> None:
        tracks: dict[tuple[int, str], Sequence[Sequence[float]]] = {
            (_NUMBERS[joint], "rotation"): [_turned_round(quaternion_of(pose.turns[joint])) for pose in poses]
            for joint in poses[0].turns
        }
        wrists = [wrist_turns(pose) for pose in poses]
        tracks |= {(_NUMBERS[hand], "rotation"): [_turned_round(each[hand]) for each in wrists] for hand in wrists[0]}
        tracks[0, "translation"] = [self._offset("Hips", pose.shift) for pose in poses]
        if any(pose.blink for pose in poses):
            tracks[_EYES, "weights"] = [[pose.blink] for pose in poses]
        times = add_vectors(self._document, [[seconds * key / (len(poses) - 1)] for key in range(len(poses))], None)
        samplers = [{"input": times, "output": add_vectors(self._document, keys, None)} for keys in tracks.values()]
        targets = [{"node": node, "path": path} for node, path in tracks]
        channels = [{"sampler": number, "target": target} for number, target in enumerate(targets)]
        self._document.add("animations", {"name": name, "samplers": samplers, "channels": channels})


def _turned_round(value: Sequence[float]) -> list[float]:
    """A vector or a quaternion, half a turn about Y. The body and its clips are drawn up facing -Z."""
    x, y, z, *rest = value
    return [-x, y, -z, *rest]


def _by_color(parts: list[Part]) -> list[list[Part]]:
    color = attrgetter("color")
    return [list(alike) for _, alike in groupby(sorted(parts, key=color), color)]
