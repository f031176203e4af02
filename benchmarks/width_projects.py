"""The width benchmark's projects: all that a project can have, from a seed, at any scale."""

import json
import random
import string
import sys
from dataclasses import dataclass
from pathlib import Path

from pi_mode import write_long_session
from pie_host_world.level_format import encode_level
from pie_host_world.scene import SceneObject
from pie_sdk.testing import Host

ECHO = Path(__file__).parent / "echo"
TREE = {"type": "sequence", "children": [{"type": "wait", "seconds": 5}, {"type": "wait", "seconds": 1}]}

_TOOL = """from pie_sdk import tool

@tool(read_only=True, description="{text}")
def own_{n}(x: int) -> int:
    return x
"""
_EXTENSION = """export default function (api) {{
  const parameters = {{type: "object"}};
  api.registerTool({{name: "extension_{n}", description: "{text}", parameters, execute: () => "ok"}});
}}"""
_MOD = "let frames = {n};\nfunction game_update(api, dt) {{ frames += 1; }}\n"
_PLAYTEST = "export async function run(ctx) {{ await ctx.waitFrames(10); ctx.assert({n} >= 0, 'never'); }}\n"


@dataclass(frozen=True)
class Size:
    objects: int
    files: int
    documents: int
    """Of each kind: levels, trees, skills, playtests and sessions."""
    programs: int
    """Of each kind: tools, extensions and mods."""
    messages: int
    past_calls: int


SMALL = Size(objects=100, files=30, documents=2, programs=1, messages=20, past_calls=20)
LARGE = Size(objects=10_000, files=3000, documents=100, programs=5, messages=2000, past_calls=2000)


class Project:
    """Its files are written at once. `fill` adds what only a host can make."""

    host: Host

    def __init__(self, folder: Path, size: Size, seed: int) -> None:
        self.folder, self.size, self.dice = folder, size, random.Random(seed)
        self.words = [
            "".join(self.dice.choices(string.ascii_lowercase, k=self.dice.randint(3, 9))) for _ in range(2000)
        ]
        self.names = [f"{self.word().title()} {n}" for n in range(size.objects)]
        folders = [f"src/{self.word()}/{self.word()}" for _ in range(size.files // 20 + 1)]
        self.files = [f"{self.dice.choice(folders)}/{self.word()}_{n}.cs" for n in range(size.files)]
        self.session = ""
        self._serial = 0
        self._write_all()

    def word(self) -> str:
        return self.dice.choice(self.words)

    def text(self, words: int) -> str:
        return " ".join(self.dice.choices(self.words, k=words))

    def fresh(self) -> str:
        self._serial += 1
        return f"new_{self._serial}"

    def object(self) -> str:
        return self.dice.choice(self.names)

    def file(self) -> str:
        return self.dice.choice(self.files)

    def point(self) -> list[float]:
        """Objects are as dense at any size."""
        reach = 2 * self.size.objects**0.5
        return [self.dice.uniform(-reach, reach), 0.5, self.dice.uniform(-reach, reach)]

    async def fill(self) -> None:
        call = self.host.call
        await call("project_trust", {"trusted": True})
        for _ in range(self.size.documents):
            session = (await call("session_new", {"makeCurrent": False}))["sessionId"]
            await call("chat_send", {"sessionId": session, "text": self.text(12), "wait": True})
        write_long_session(path := self.folder.with_suffix(".jsonl"), self.folder, self.size.messages)
        self.session = (await call("session_fork", {"sessionId": str(path)}))["sessionId"]
        await call("chat_configure", {"sessionId": self.session, "autoCompaction": False})
        for _ in range(self.size.past_calls):
            await call("scene_object_inspect", {"target": self.object()})
        await call("scene_prefab_save", {"target": self.names[1], "name": "prop"})

    def _write(self, name: str, contents: str | bytes) -> None:
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)

    def _write_all(self) -> None:
        server = json.dumps([str(ECHO / "mcp_echo.py"), "trio"])
        self._write("pie.toml", f"[mcp.servers.outside]\ncommand = {json.dumps(sys.executable)}\nargs = {server}\n")
        self._write("AGENTS.md", self.text(200))
        self._write("pie/scenes/main.json", self._level(self.names))
        for name in self.files:
            self._write(name, "".join(f"{self.text(8)}\n" for _ in range(self.dice.randint(20, 200))))
        for n in range(self.size.documents):
            self._write(f"pie/scenes/level_{n}.json", self._level(self.names[:50]))
            self._write(f"pie/trees/tree_{n}.json", json.dumps({"format": "pie-tree", "root": TREE}))
            skill = f"---\nname: skill-{n}\ndescription: Use it for {self.text(15)}.\n---\n{self.text(300)}\n"
            self._write(f"pie/skills/skill-{n}/SKILL.md", skill)
            self._write(f"pie/playtests/test_{n}.js", _PLAYTEST.format(n=n))
        for n in range(self.size.programs):
            self._write(f"pie/tools/own_{n}.py", _TOOL.format(n=n, text=self.text(10)))
            self._write(f"pie/extensions/extension_{n}.js", _EXTENSION.format(n=n, text=self.text(10)))
            self._write(f"pie/mods/mod_{n}.js", _MOD.format(n=n))

    def _level(self, names: list[str]) -> bytes:
        """Groups of up to five: a parent, and its parts."""
        objects: list[SceneObject] = []
        for n, name in enumerate(names):
            mesh = {"primitive": self.dice.choice(["cube", "sphere", "cylinder"])}
            fields = {
                "id": self.dice.randbytes(6).hex(),
                "order": n,
                "name": name,
                "tags": [self.dice.choice(self.words[:20])],
                "components": {"mesh": mesh, "material": {"color": f"#{n % 40 * 6:02x}8040"}, "collider": {}},
            }
            place = (
                {"parent": objects[n - n % 5].id, "position": [0, n % 5, 0]} if n % 5 else {"position": self.point()}
            )
            objects.append(SceneObject.model_validate(fields | place))
        return encode_level(objects)
