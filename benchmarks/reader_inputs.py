"""What `readers.py` measures. Each function makes an input of a given size, and returns the work of reading it."""

import io
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pypdf
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from pie_contracts.workers.files import EditFile
from pie_contracts.workers.llm import ModelInfo
from pie_files.context.skill import parse_skill
from pie_files.files.contents import edited
from pie_files.formats.html_text import html_to_text
from pie_files.formats.pdf_process import text_of_page
from pie_files.formats.text import page
from pie_host_project.settings import read_project_file
from pie_host_trees.spec import read_spec
from pie_host_world.gltf.document import GltfDocument
from pie_host_world.gltf.importing import place_model
from pie_host_world.gltf.triangles import triangles_of
from pie_host_world.level_format import encode_level
from pie_host_world.scene import Scene, SceneObject
from pie_kernel.agent.sessions.file import Session
from pie_llm.apis.openai_chat import ChatDecoder
from pie_llm.catalog import Catalog
from pie_llm.reply.builder import ReplyBuilder
from pie_llm.transport.sse import EventSplitter
from pie_scene.assets.import_export import load_model
from pie_scene.levels.level_file import decode_level
from pie_voice.processes.decoding import decode
from pie_voice.processes.jobs import Clip
from pie_voice.speaking.sentences import SentenceSplitter
from pie_voice.wav import Wav

Work = Callable[[], object]

_MODEL = ModelInfo(provider="p", id="m", name="m", api="openai-completions", context_window=1000, max_tokens=100)
_PROSE = "The gate opens at dawn, and the guard walks home. "


def _mesh(parts: int, triangles: int) -> GltfDocument:
    """Its parts share one list of vertices."""
    model, corners = GltfDocument({"asset": {"version": "2.0"}}), 3 * triangles
    points = model.add_view(np.arange(3 * corners * parts, dtype="<f4").tobytes())
    model.add("accessors", {"bufferView": points, "componentType": 5126, "count": corners * parts, "type": "VEC3"})
    indices = {"bufferView": model.add_view(np.arange(corners * parts, dtype="<u4").tobytes()), "count": corners}
    indices |= {"componentType": 5125}
    own = (indices | {"type": "SCALAR", "byteOffset": 4 * corners * part} for part in range(parts))
    primitives = [{"attributes": {"POSITION": 0}, "indices": model.add("accessors", each)} for each in own]
    model.add("nodes", {"mesh": model.add("meshes", {"primitives": primitives})})
    return model


def _imported(folder: Path, data: bytes) -> Work:
    def work() -> None:
        with (scene := Scene()).transaction():
            place_model(scene, load_model(folder, "model"), None)

    (folder / "model").write_bytes(data)
    return work


def glb(folder: Path, megabytes: int) -> Work:
    return _imported(folder, _mesh(1, megabytes * 10**6 // 48).to_glb())


def data_uri(folder: Path, megabytes: int) -> Work:
    return _imported(folder, _mesh(1, megabytes * 10**6 // 64).to_gltf())


def node_chain(folder: Path, nodes: int) -> Work:
    model = _mesh(1, 1)
    for child in range(nodes):
        model.add("nodes", {"mesh": 0, "children": [child], "translation": [0, 1, 0]})
    return _imported(folder, model.to_glb())


def shared_vertices(folder: Path, parts: int) -> Work:
    return partial(triangles_of, _mesh(parts, 100), 0)


def level(folder: Path, objects: int) -> Work:
    made = (SceneObject(id=f"{n:x}", order=n, name=f"Crate {n}", position=(n, 0, 1)) for n in range(objects))
    return partial(decode_level, encode_level(made), folder)


def tree(folder: Path, nodes: int) -> Work:
    branch = {"type": "condition", "key": "hp", "value": 3, "child": {"type": "wait", "seconds": 1}}
    return partial(read_spec, {"type": "selector", "children": [branch] * (nodes // 2)})


def audio(folder: Path, seconds: int) -> Work:
    return partial(decode, Clip(data=Wav(bytes(4 * 48_000 * seconds), 48_000, 2).file(), max_seconds=600))


def sentences(folder: Path, count: int) -> Work:
    return lambda: SentenceSplitter().feed(_PROSE * count + "\n")


def skill(folder: Path, lines: int) -> Work:
    text = "---\ndescription: >\n" + f"  {_PROSE}\n" * lines + "---\n" + f"{_PROSE}\n" * lines
    return partial(parse_skill.__wrapped__, text.encode(), folder / "SKILL.md")  # Past its cache.


def settings(folder: Path, roles: int) -> Work:
    (folder / "pie.toml").write_text("".join(f'[roles.r{n}]\nsystem_prompt = "{_PROSE}"\n' for n in range(roles)))
    return partial(read_project_file, folder)


def models(folder: Path, count: int) -> Work:
    profile = {"api": _MODEL.api, "baseUrl": "http://127.0.0.1/v1", "models": [{"id": f"m{n}"} for n in range(count)]}
    (folder / "models.json").write_text(json.dumps({"profiles": {"p": profile}}))
    return lambda: Catalog(folder, folder).listing()


def session(folder: Path, messages: int) -> Work:
    said = {"type": "message", "message": {"role": "user", "content": _PROSE * 4}}
    lines = [{"type": "session", "version": 3, "id": "s", "cwd": "/"}]
    lines += [{"id": str(n + 1), "parentId": str(n), **said} for n in range(messages)]
    (path := folder / "session.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return lambda: Session(path, folder).close()


def text_file(folder: Path, lines: int) -> Work:
    (path := folder / "text").write_text(f"{_PROSE}\n" * lines)

    def work() -> None:
        with path.open() as file:
            page(file, lines // 2)

    return work


def edit(folder: Path, lines: int) -> Work:
    data = f"{_PROSE}\r\n".encode() * lines + b"The end"
    return partial(edited, data, EditFile(path="text", old_text=f"{_PROSE}\nThe end", new_text="Dusk"))


def web_page(folder: Path, paragraphs: int) -> Work:
    return partial(html_to_text, f'<p>{_PROSE}<a href="/gate">Gate</a><svg><svg></svg></p>' * paragraphs, "http://a/")


def pdf(folder: Path, pages: int) -> Work:
    def names(**entries: object) -> DictionaryObject:
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer, file = pypdf.PdfWriter(), io.BytesIO()
    for _ in range(pages):
        sheet, drawing = writer.add_blank_page(600, 800), ContentStream(None, None)
        font = names(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
        sheet[NameObject("/Resources")] = names(Font=names(F1=font))
        drawing.set_data(f"BT /F1 12 Tf {f'0 -14 Td ({_PROSE}) Tj ' * 10} ET".encode())
        sheet.replace_contents(drawing)
    writer.write(file)
    return lambda: [text_of_page(sheet) for sheet in pypdf.PdfReader(file).pages]


def _streamed(deltas: list[object]) -> Work:
    """In pieces of the size of a packet."""
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas] + [{"choices": [{"finish_reason": "stop"}]}]
    data = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks).encode()

    def work() -> None:
        splitter, decoder = EventSplitter(), ChatDecoder(reply := ReplyBuilder(_MODEL))
        for start in range(0, len(data), 1400):
            for event in splitter.split(data[start : start + 1400]):
                decoder.feed(*event)
            reply.take_deltas()
        decoder.finish()

    return work


def text_stream(folder: Path, tokens: int) -> Work:
    return _streamed([{"content": "gate "}] * tokens)


def long_event(folder: Path, kilobytes: int) -> Work:
    return _streamed([{"content": "gate " * 200 * kilobytes}])


def call_stream(folder: Path, tokens: int) -> Work:
    """From a server that repeats the tool's name on each piece."""
    pieces = ['{"content": "', *["if (open) ", "{ walk() ", "}", "\\n"] * (tokens // 4), '"}']
    return _streamed([{"tool_calls": [{"function": {"name": "write_file", "arguments": each}}]} for each in pieces])


READERS: list[tuple[str, int, str, Callable[[Path, int], Work]]] = [
    ("Import a .glb", 10, "MB", glb),
    ("Import a .gltf with a data URI", 4, "MB", data_uri),
    ("Import a chain of nodes", 1000, "nodes", node_chain),
    ("A mesh whose parts share vertices", 100, "parts", shared_vertices),
    ("A level", 5000, "objects", level),
    ("A tree", 48, "nodes", tree),
    ("Audio", 20, "seconds", audio),
    ("Sentences to speak", 40, "sentences", sentences),
    ("A skill", 200, "lines", skill),
    ("pie.toml", 50, "roles", settings),
    ("models.json", 100, "models", models),
    ("A session", 2000, "messages", session),
    ("Read a text file", 50_000, "lines", text_file),
    ("Edit a text file", 20_000, "lines", edit),
    ("A web page", 500, "paragraphs", web_page),
    ("A PDF", 10, "pages", pdf),
    ("A streamed reply", 2000, "tokens", text_stream),
    ("A streamed reply in one event", 500, "kB", long_event),
    ("A streamed tool call", 2000, "tokens", call_stream),
]
