"""Past each limit on a file or a stream, a worker with little memory refuses by name and goes on serving."""

import io
import json
import os
import resource
import struct
import threading
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pypdf
import pytest
from pypdf.generic import ContentStream

from pie_host_world.gltf.document import GltfDocument
from rig import refused, tidy_host
from workers.files.files_driver import text
from workers.scene.gltf_fixtures import data_uri, png, puppet
from workers.voice.voice_rig import encode, record, set_voice

pytestmark = [pytest.mark.heavy, pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="It needs Linux.")]

MIB = 1 << 20
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}  # Or what is reserved grows with the cores.


def cap(pid, room):
    """The process may take this many MiB more than it has. So may each child that it starts, in all."""
    with open(f"/proc/{pid}/status") as status:  # noqa: PTH123
        [held] = (int(line.split()[1]) * 1024 for line in status if line.startswith("VmData"))
    resource.prlimit(pid, resource.RLIMIT_DATA, (held + room * MIB, resource.RLIM_INFINITY))


def hollow(path, mebibytes):
    """A file that takes no room on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("{")
    os.truncate(path, mebibytes * MIB + 1)
    return path


def vast_png(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return png(0)[:12] + header + struct.pack(">I", zlib.crc32(header)) + png(0)[33:]


def vast_models():
    model = puppet()
    part, unstored = model["meshes"][0]["primitives"][0], {"componentType": 5126, "type": "VEC3"}

    def with_accessor(count, parts):
        mesh = {"primitives": [{"attributes": {"POSITION": len(model["accessors"])}}] * parts}
        return {"accessors": [*model["accessors"], unstored | {"count": count}], "meshes": [*model["meshes"], mesh]}

    def nodes(node):
        return {"nodes": model["nodes"] + [node] * 2000}

    long_skin = {"skins": [{"joints": [1] * 10_000}]}
    hidden = {"extras": {"pieHost": {"version": 1, "hidden": {"mesh": 0, "skin": 0}}}}
    for limit, change in [
        ("nodes, and the limit is 20,000", {"nodes": [{}] * 20_001}),
        ("accessors, and the limit is 1,073,741,824", with_accessor(10**12, 1)),
        ("triangles, and the limit is 25,000,000", with_accessor(3_000_000, 1000)),
        ("shows them, and the limit is 1,000,000", nodes({"mesh": 0}) | {"meshes": [{"primitives": [part] * 1000}]}),
        ("they bend, and the limit is 1,000,000", nodes({"mesh": 0, "skin": 0}) | long_skin),
        ("they bend, and the limit is 1,000,000", nodes(hidden) | long_skin),
        ("images[0], and the limit is 16,384", {"images": [{"uri": data_uri(vast_png(60_000))}] * 2}),
        ("images, and the limit is 4,294,967,296", {"images": [{"uri": data_uri(vast_png(16_384))}] * 17}),
    ]:
        yield limit, json.dumps(model | change)
    yield "values than the limit of 10,000,000", f'{{"asset": {{"version": "2.0"}}, "extras": [{"{}," * 6_000_000}0]}}'


def pdf_of_spaces(mebibytes):
    writer, data, drawing = pypdf.PdfWriter(), io.BytesIO(), ContentStream(None, None)
    drawing.set_data(b"q Q " * (mebibytes * MIB // 4))
    writer.add_blank_page(200, 200).replace_contents(drawing.flate_encode(1))
    writer.write(data)
    return data.getvalue()


async def test_the_scene_refuses_vast_models_and_levels_and_imports_200_megabytes(tmp_path):
    async with tidy_host(tmp_path, workers=["scene"], env=ONE_THREAD) as host:
        model, pid = tmp_path / "model.gltf", await host.pid("scene")
        cap(pid, 200)

        def load():
            return host.call("scene_import", {"path": model.name})

        for limit, source in vast_models():
            model.write_text(source)
            assert limit in await refused(load(), "TOO_LARGE")
        for cause, source in {
            "recursion limit": "[" * 1_000_000,
            "textures[0]": json.dumps(puppet() | {"textures": [0] * 1_000_000}),
        }.items():
            model.write_text(source)
            assert cause in await refused(load(), "INVALID_FILE")
        hollow(model, 512)
        assert "512 MiB" in await refused(load(), "TOO_LARGE")

        level = hollow(tmp_path / "pie/scenes/vast.json", 256)
        assert "256 MiB" in await refused(host.call("scene_open", {"name": "vast"}), "TOO_LARGE")
        level.write_text(f'{{"format": "pie-scene", "version": 1, "objects": [{"{}," * 13_000_000}null]}}')
        assert "25,000,000 JSON values" in await refused(host.call("scene_open", {"name": "vast"}), "TOO_LARGE")
        hollow(tmp_path / "pie/prefabs/Vast.json", 256)
        creation = host.call("scene_object_edit", {"action": "create", "prefab": "Vast"})
        assert "256 MiB" in await refused(creation, "TOO_LARGE")
        assert (await host.call("scene_query"))["total"] == 0
        assert not (tmp_path / "pie/assets").exists()

        terrain = GltfDocument({"asset": {"version": "2.0"}, "nodes": [{"mesh": 0}]})
        points = {"bufferView": terrain.add_view(bytes(200_000_016)), "componentType": 5126, "type": "VEC3"}
        terrain.add("accessors", points | {"count": 16_666_668})
        terrain.add("meshes", {"primitives": [{"attributes": {"POSITION": 0}}]})
        model.write_bytes(terrain.to_glb())
        cap(pid, 600)
        imported = await load()
        assert imported["counts"]["meshes"] == 1
        assert await host.pid("scene") == pid
        for path in (model, level, tmp_path / imported["asset"]):  # pytest keeps its folders.
            path.unlink()


class Endless(BaseHTTPRequestHandler):
    """A model that never ends. Its id says what it repeats."""

    def log_message(self, *_):
        pass

    def do_POST(self):
        def event(**delta):
            return b"data: %b\n\n" % json.dumps({"choices": [{"delta": delta}]}).encode()

        piece = {
            "line": b"x" * MIB,
            "event": b"data: %b\n" % (b"x" * 1000),
            "comments": b": %b\n\n" % (b"x" * MIB),
            "text": event(content="x" * 10_000),
            "blocks": event(content="a") + event(reasoning="b"),
        }[json.loads(self.rfile.read(int(self.headers["Content-Length"])))["model"]]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        with suppress(ConnectionError):
            while True:
                self.wfile.write(piece * (65_536 // len(piece) + 1))


@contextmanager
def endless_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endless) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}/v1"
        server.shutdown()


STREAMS = {
    "line": "32 MiB in one event",
    "event": "32 MiB in one event",
    "comments": "256 MiB in one stream",
    "text": "8,000,000 characters",
    "blocks": "10,000 blocks",
}


async def test_endless_streams_and_vast_sessions_settings_pictures_and_skills_are_refused(tmp_path):
    async with tidy_host(tmp_path, workers=["llm", "files"], env=ONE_THREAD) as host:
        pids = {name: await host.pid(name) for name in ("kernel", "llm", "files")}
        for pid in pids.values():
            cap(pid, 200)

        models = hollow(host.home / "models.json", 1024)
        assert "over 4 MiB" in await refused(host.call("model_get"), "TOO_LARGE")
        with endless_server() as url:
            profile = {"api": "openai-completions", "baseUrl": url, "models": [{"id": name} for name in STREAMS]}
            models.write_text(json.dumps({"profiles": {"p": profile}}))
            for name, limit in STREAMS.items():
                request = {"model": f"p/{name}", "messages": [{"role": "user", "content": "hi"}]}
                assert limit in await refused(host.call("llm_complete", request), "MODEL_ERROR")

        await host.call("session_new")
        [listed] = (await host.call("session_list"))["sessions"]
        os.truncate(listed["sessionFile"], 513 * MIB)
        assert "512 MiB" in await refused(host.call("chat_send", {"text": "hi"}), "TOO_LARGE")
        os.truncate(listed["sessionFile"], 0)
        hollow(tmp_path.joinpath(listed["sessionFile"]).with_name("2026_vast.jsonl"), 1024)
        assert "1,024 MiB" in await refused(host.call("session_resume", {"sessionId": "vast"}), "TOO_LARGE")
        assert "(too large)" in [each["title"] for each in (await host.call("session_list"))["sessions"]]

        def read(name, data):
            (tmp_path / name).write_bytes(data)
            return host.call("read_file", {"path": name})

        assert "the limit is 8,000" in await refused(read("a.png", vast_png(60_000)), "TOO_LARGE")
        assert "over the limit of 16 MiB" in text(await read("a.pdf", pdf_of_spaces(20)))
        os.truncate(tmp_path / "a.pdf", 1024 * MIB)
        assert "100,000,000 bytes" in await refused(host.call("read_file", {"path": "a.pdf"}), "TOO_LARGE")

        hollow(tmp_path / "pie/skills/vast/SKILL.md", 1024)
        aliases = "".join(f"l{n + 1}: &l{n + 1} [{f'*l{n}, ' * 9}*l{n}]\n" for n in range(12))
        laughs = f'---\nl0: &l0 ha\n{aliases}description: "Laughs"\n? {"[" * 100_000}\n---\nHa.'
        (tmp_path / "pie/skills/laughs.md").write_text(laughs)
        skills = await host.call("skills_list")
        assert "Laughs" in [skill["description"] for skill in skills["skills"]]
        assert "over 1 MiB" in str(skills["problems"])
        assert pids == {name: await host.pid(name) for name in pids}


def wav_header(rate, channels, size):
    form = struct.pack("<IHHIIHH", 16, 1, channels, rate, rate * channels * 2 % 2**32, channels * 2, 16)
    return b"RIFF\xff\xff\xff\xffWAVEfmt " + form + b"data\xff\xff\xff\xff" + bytes(size)


async def test_vast_audio_trees_and_scripts_are_refused(tmp_path):
    from pie_voice.wav import Wav

    hollow(tmp_path / "pie/trees/vast.json", 1024)
    (tmp_path / "pie/trees/deep.json").write_text('{"root":' + '{"type":"inverter","child":' * 100_000)
    hollow(tmp_path / "vast.js", 1024)
    async with tidy_host(tmp_path, workers=["voice", "behavior_tree", "script", "scene"], env=ONE_THREAD) as host:
        pids = {name: await host.pid(name) for name in ("voice", "behavior_tree", "script")}
        for name, pid in pids.items():
            cap(pid, 700 if name == "voice" else 100)  # The listener loads its libraries under its parent's cap.
        set_voice(host.home, transcription={"baseUrl": "http://127.0.0.1:1/v1", "model": "never asked"})

        hours = encode(Wav(bytes(16_000 * 700), 8000), "flac", "flac", 8000, "mono")
        assert len(hours) < MIB
        for audio, code, limit in [
            (hours, "RECORDING_TOO_LONG", "longer than"),
            (wav_header(2_000_000_011, 1, 100_000), "INVALID_AUDIO", "384,000 Hz"),
            (wav_header(1, 1, 100), "INVALID_AUDIO", "4,000 to"),
            (wav_header(48_000, 60, 120_000), "INVALID_AUDIO", "8 channels"),
        ]:
            (tmp_path / "audio").write_bytes(audio)
            assert limit in await refused(host.call("voice_transcribe", {"path": "audio"}), code)
            assert limit in await refused(record(host.call, audio), code)
        assert "25 MiB" in await refused(record(host.call, bytes(25 * MIB + 1)), "RECORDING_TOO_LONG")

        problems = str(await host.call("behavior_tree_status"))
        assert "over 4 MiB" in problems
        assert "recursion limit" in problems
        await host.call("play_start", {"paused": True})
        cap((await host.call("worker_list"))["games"][0]["pid"], 100)
        assert "over 4 MiB" in await refused(host.call("mod_load", {"path": "vast.js"}), "TOO_LARGE")
        assert pids == {name: await host.pid(name) for name in pids}
