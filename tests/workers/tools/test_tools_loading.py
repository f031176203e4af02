"""Loading a folder, with real files and no host."""

import ctypes
import sys
import threading

import pytest

from pie_host_project.trust import python_files
from pie_host_storage.watching import versions_of
from pie_tools import load_guard
from pie_tools.declarations import collect_tools
from pie_tools.folder import ToolsFolder
from pie_tools.modules import Modules
from rig import until


def giving(name, value="1", before="", options=""):
    return f"from pie_sdk import tool\n{before}\n@tool({options})\ndef {name}():\n    return {value}\n"


class Bench:
    def __init__(self, state):
        self.state, self.root = state, state / "pie/tools"
        self.restart()

    def restart(self):
        self.modules = Modules(ToolsFolder(self.root, {}), load_guard.LoadGuard(self.state))

    async def save(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_bytes(text.encode() if isinstance(text, str) else text)
        self.modules = self.modules.successor(ToolsFolder(self.root, versions_of(python_files(self.root))))
        offer = collect_tools(await self.modules.load_all())
        self.problems = offer.problems
        self.tools = {each.capability.name: each._function for each in offer.tools}

    def results(self):
        return {name: function() for name, function in self.tools.items()}


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setattr(load_guard.faulthandler, "enable", lambda file: None)  # pytest has its own use for it.
    return Bench(tmp_path)


async def test_a_helper_reloads_its_users_and_no_others(bench):
    await bench.save(
        {
            "loot.py": "from deep.rates import RATE",
            "deep/rates.py": "RATE = 1",
            "deep/near.py": giving("near", "rates.RATE", "import rates"),
            "deep/dotted.py": giving("dotted", "RATE", "from ..loot import RATE"),
            "far.py": giving("far", "deep.rates.RATE", "import deep.rates"),
            "lazy.py": "from pie_sdk import tool\n@tool\ndef lazy():\n    from loot import RATE\n    return RATE",
            "count.py": giving("count", "next(numbers)", "import itertools; numbers = itertools.count()"),
            "again.py": "from count import count\nfrom far import *",
        }
    )
    old = bench.tools["lazy"]
    assert bench.tools["count"]() == 0
    await bench.save({"deep/rates.py": "RATE = 2"})
    assert (bench.results(), bench.problems) == ({"near": 2, "dotted": 2, "far": 2, "lazy": 2, "count": 1}, [])
    assert old() == 1
    await bench.save({"loot.py": None})
    assert bench.problems == ["pie/tools/deep/dotted.py, line 2: ModuleNotFoundError: No module named 'loot'"]
    await bench.save({"loot.py": "RATE = 3"})
    assert (bench.results()["dotted"], bench.problems) == (3, [])
    assert not list(bench.root.rglob("__pycache__"))


async def test_packages_cycles_and_files_named_like_libraries(bench):
    await bench.save(
        {
            "json.py": giving("dump", "json.dumps([])", "import json; MINE = 1"),
            "colorsys.py": "MINE = 2",
            "my tool.v2.py": giving("both", "json.MINE, colorsys.ONE_THIRD > 0", "from . import json; import colorsys"),
            "kit/__init__.py": "from .Axe import swing\nfrom .swing import swing as again",
            "kit/Axe.py": "from .swing import swing",
            "kit/swing.py": "def swing(): return 'hit'",
            "fight.py": giving("fight", "swing()", "from kit import swing"),
            "hen.py": giving("hen", "egg.NAME", "import egg"),
            "egg.py": "import hen\nNAME = 'egg'",
            **dict.fromkeys([".hidden.py", ".#a.py", "#a.py", "a.py~", "a.py.swp", ".venv/a.py"], "raise OSError"),
        }
    )
    assert bench.problems == []
    assert bench.results() == {"dump": "[]", "both": (1, True), "fight": "hit", "hen": "egg"}
    assert not hasattr(sys.modules["json"], "MINE")


async def test_dataclasses_models_and_pickles_work_with_postponed_annotations(bench):
    text = """from __future__ import annotations
import dataclasses, pickle, typing
from pie_contracts import Arguments
from pie_sdk import tool
@dataclasses.dataclass
class Point:
    x: int
    origin: typing.ClassVar[int] = 0
class Path(Arguments):
    points: list[Point]
@tool
def walk(args: Path | None = None) -> Later:
    return pickle.loads(pickle.dumps(Path(points=[{"x": "4"}]))).points[0].x
"""
    await bench.save({"sub/walk.py": text})
    assert (bench.problems, bench.results()) == ([], {"walk": 4})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\ndef f(:", "line 2: SyntaxError"),
        ("\nreturn 1", "line 2: SyntaxError"),
        (giving("half") + "1 / 0", "line 6: ZeroDivisionError"),
        ("import sys\nsys.exit(2)", "line 2: SystemExit: 2"),
        ("\nraise KeyboardInterrupt", "line 2: KeyboardInterrupt"),
        ("\nraise ValueError('\\ud800' * 9999)", "line 2: ValueError: \\ud800"),
        ("\nfrom ... import x", "line 2: ImportError: this reaches outside"),
        (b"\xef\xbb\xbf\n\n# caf\xe9", "line 3: this is not UTF-8"),
        (giving("a", options="riks=1"), "line 3: TypeError: @tool has no option `riks`"),
        (giving("good"), "line 3: there is already a tool named good (pie/tools/good.py, line 3)"),
        (giving("a", options="schema={'type': 'array'}"), "line 3: the schema of a is unusable"),
        (giving("a", options="schema={'properties': {'a': {'type': 'text'}}}"), "line 3: the schema of a is unusable"),
        (giving("a", options="schema={'properties': {'a': {'type': str}}}"), "line 3: the schema of a is unusable"),
        (giving("a", options="schema={'properties': {1: {}}}"), "line 3: the schema of a is unusable"),
        (giving("a", options="schema={'$ref': '#/nowhere'}"), "line 3: the schema of a is unusable"),
        (giving("a", options="journaled=True"), "line 3: a cannot be `journaled`"),
    ],
)
async def test_a_broken_file_is_reported_and_loses_only_its_own_tools(bench, caplog, text, said):
    caplog.set_level("CRITICAL")  # pytest-xdist cannot send a captured log that is not valid Unicode.
    await bench.save({"good.py": giving("good"), "good copy.py": giving("earlier")})
    await bench.save({"good copy.py": text})
    (problem,) = bench.problems
    assert problem.startswith(f"pie/tools/good copy.py, {said}")
    assert list(bench.tools) == ["good"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
async def test_a_file_from_another_editor_is_read(bench, encoding):
    cookie = "# coding: latin-1\n" if encoding == "latin-1" else ""
    await bench.save({"a.py": (cookie + giving("a", "'café'")).replace("\n", "\r\n").encode(encoding)})
    assert bench.results() == {"a": "café"}


async def test_a_file_that_never_finishes_is_stopped_and_skipped_until_it_is_saved(bench, monkeypatch):
    monkeypatch.setattr(load_guard, "LOAD_SECONDS", 1)
    await bench.save({"a.py": giving("a", before="import spin"), "spin.py": "\nwhile True: pass", "z.py": giving("z")})
    assert bench.problems[0] == "pie/tools/a.py, line 2: ImportError: pie/tools/spin.py did not load"
    assert bench.problems[1].startswith("pie/tools/spin.py, line 2: it did not load within")
    await until(lambda: all(thread.name != "loader" for thread in threading.enumerate()))
    problems = bench.problems
    bench.restart()
    monkeypatch.delattr(ctypes, "pythonapi")  # There is nothing to stop a second time.
    await bench.save({})
    assert (list(bench.tools), bench.problems) == (["z"], problems)
    await bench.save({"spin.py": ""})
    assert (list(bench.tools), bench.problems) == (["a", "z"], [])
