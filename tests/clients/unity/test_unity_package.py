"""The package as Unity will find it, and the core's JSON."""

import json
import re
import runpy
import subprocess
from xml.etree import ElementTree

import pytest

from dotnet_rig import PACKAGE, core, csc, netstandard, program
from rig import environment
from unity_rig import ENGINE

_UNKNOWN_NAMES = {"CS0234", "CS0246"}


def test_everything_that_unity_imports_has_a_meta_file_with_a_guid_of_its_own():
    script = runpy.run_path(str(PACKAGE / "Tools~" / "write_metas.py"))
    metas = set(PACKAGE.rglob("*.meta"))
    assert metas == set(map(script["meta_of"], script["assets"]())), "Run clients/unity/Tools~/write_metas.py."
    assert len({re.search(r"guid: ([0-9a-f]{32})\n", meta.read_text())[1] for meta in metas}) == len(metas)


def test_its_assemblies_refer_only_to_each_other_and_the_core_not_to_unity():
    assemblies = {path.stem: json.loads(path.read_text()) for path in PACKAGE.rglob("*.asmdef")}
    assert all(each["name"] == name for name, each in assemblies.items())
    assert {name for each in assemblies.values() for name in each.get("references", [])} <= assemblies.keys()
    assert assemblies["PieHost.Core"]["noEngineReferences"]
    assert assemblies["PieHost.Editor"]["includePlatforms"] == ["Editor"]
    assert json.loads((PACKAGE / "package.json").read_text())["name"] == "com.piehost.unity"


def test_the_linker_keeps_each_component_that_the_core_names():
    kept = {each.get("fullname") for each in ElementTree.parse(PACKAGE / "link.xml").iter("type")}
    table = (PACKAGE / "Core" / "Scene" / "ComponentMapping.cs").read_text()
    named = re.findall(r'(?:ComponentMapping|Collider)\(\s*"\w+", "(\w+)"', table)
    assert named
    assert {f"UnityEngine.{name}" for name in named} <= kept


@pytest.mark.heavy
def test_the_unity_layer_lacks_only_unitys_own_types(tmp_path):
    """Without them the compiler checks syntax and declarations, and not the bodies of methods."""
    sources = [path for folder in ("Runtime", "Editor") for path in (PACKAGE / folder).rglob("*.cs")]
    complaints = csc(tmp_path / "PieHost.Unity.dll", sources, "-t:library", f"-r:{netstandard()}", f"-r:{core()}")
    assert set(re.findall(r"error (CS\d+)", complaints)) <= _UNKNOWN_NAMES, complaints


@pytest.mark.heavy
def test_json_is_exact_and_strict_in_any_culture():
    good = [-1.5e-7, 0.1, 1e300, 2**63 - 1, -(2**53) - 1, 'é🐉"\\\n\x00\u2028', {"a": [None, True, {}], "": []}]
    bad = [
        "",
        "01",
        "1.",
        "-",
        "+1",
        "1e999",
        "NaN",
        "[1,]",
        "[1 2]",
        '{"a":1,}',
        "{a:1}",
        '"\\x"',
        '"\\u12"',
        '"a',
        '"\t"',
    ]
    bad += ["nul", "1 1", "[" * 100_000]
    lines = [*map(json.dumps, good), '"\\ud800"', *bad]
    done = subprocess.run([*program(ENGINE), "echo"], input="\n".join(lines).encode(), capture_output=True, check=True)
    echoed = done.stdout.splitlines()
    assert [json.loads(line) for line in echoed[: len(good) + 1]] == [*good, "\ufffd"]
    assert [line.startswith(b"This is not JSON: expected") for line in echoed[len(good) + 1 :]] == [True] * len(bad)


@pytest.mark.heavy
def test_a_newer_journal_is_refused_untouched(tmp_path):
    journal, newer = tmp_path / "Library" / "authored.jsonl", '{"format": "pie-unity-journal", "version": 2}'
    journal.parent.mkdir()
    journal.write_text(newer)
    done = subprocess.run(
        program(ENGINE), cwd=tmp_path, env=environment(tmp_path), input=b"", capture_output=True, check=False
    )
    assert b"is from a newer version" in done.stdout
    assert journal.read_text() == newer
