import json
import shutil

import pytest

from pie_contracts import PieError
from pie_contracts.agent.context import GetPromptContext
from pie_files.context.bundle_file import BUNDLE, read_bundle
from pie_files.context.bundling import bundle_skills
from pie_files.context.prompt import build_context
from pie_host_project.home import installed_skills

DOORS = "pie/skills/doors"


@pytest.fixture
def shipped(tmp_path):
    return tmp_path / "shipped"


def players_context(workspace, tools=("read_file",)):
    return build_context(workspace, GetPromptContext(tools=list(tools)), "player")


def test_a_bundle_is_the_same_anywhere_and_gives_players_what_the_project_did(project, put, shipped, tmp_path):
    put(f"{DOORS}/SKILL.md")
    put(f"{DOORS}/parts/hinges.md", "Brass, née iron.")
    put(f"{DOORS}/SKILL.md.meta", "guid")
    hidden = put(f"{DOORS}/.env", "secret")
    (project / DOORS / "door.png").write_bytes(b"\x89PNG\xff")
    put("pie/skills/tips.md", fields="pie-delivery: player-only\n")
    put("pie/skills/plot.md", fields="pie-delivery: editor-only\n")
    report = bundle_skills(project, shipped)
    assert ([skill.name for skill in report.skills], report.editor_only) == (["doors", "tips"], ["plot"])
    assert [(each.severity, each.message.partition(": ")[0]) for each in report.findings] == [("warning", str(hidden))]
    assert list(doors := read_bundle(shipped)["doors"]) == ["SKILL.md", "door.png", "parts/hinges.md"]
    assert (doors["door.png"], doors["parts/hinges.md"].decode()) == (b"\x89PNG\xff", "Brass, née iron.")

    [prompt] = players_context(shipped).sections
    assert players_context(project).sections == [prompt]
    assert (prompt.count("Do it."), "pie-skill/doors/parts/hinges.md" in prompt) == (2, True)
    assert "pie-skill" not in players_context(shipped, tools=()).sections[0]

    clone = shutil.copytree(project, tmp_path / "clone", copy_function=shutil.copy)
    put(installed_skills(clone) / "local/SKILL.md")
    bundle_skills(clone, clone)
    assert (clone / BUNDLE).read_bytes() == (shipped / BUNDLE).read_bytes()


def test_a_skill_in_files_overrides_the_baked_one(project, put):
    put(f"{DOORS}/SKILL.md")
    put(f"{DOORS}/hinges.md")
    bundle_skills(project, project)
    put(f"{DOORS}/SKILL.md", fields="pie-delivery: editor-only\n")
    assert players_context(project).sections == []
    shutil.rmtree(project / DOORS)
    put(installed_skills(project) / "doors/SKILL.md", "Knock first.")
    [prompt] = players_context(project).sections
    assert [words in prompt for words in ("Knock first.", "Do it.", "hinges")] == [True, False, False]


@pytest.mark.parametrize(
    ("companions", "cause"),
    [
        ({f"{number:02}.txt": "x" for number in range(34)}, "Over the cap: 32.txt, 33.txt."),
        ({"big.txt": "x" * (96 * 1024 + 1)}, "big.txt: it is 97 KB"),
        ({f"{size}.txt": "x" * size * 1024 for size in range(90, 96)}, "over 512 KB. Remove some: 95.txt (95 KB)"),
        ({"id_rsa": "x"}, "id_rsa: it is named like a file of keys"),
        ({"notes.md": "Use sk-" + "a1" * 20}, "notes.md: it holds what looks like a key"),
        ({"a:b.md": "x"}, "a:b.md: its name"),
        ({"link": "-> ../../../AGENTS.md"}, "link: it is a link that leads outside"),
        ({"link": "-> .."}, "link: it is a link that leads outside"),
        ({".env": "x", "link": "-> .env"}, "link: it is a link to a folder or a hidden file"),
    ],
)
def test_what_may_not_ship_is_named_and_keeps_the_skill_from_players(project, put, shipped, companions, cause):
    put("AGENTS.md", "The butler did it.")
    put(f"{DOORS}/SKILL.md")
    for name, content in companions.items():
        if content.startswith("-> "):
            (project / DOORS / name).symlink_to(content[3:])
        else:
            put(f"{DOORS}/{name}", content)
    report = bundle_skills(project, shipped)
    [error] = [finding.message for finding in report.findings if finding.severity == "error"]
    assert cause in error
    assert (report.path, shipped.exists()) == (None, False)
    context = players_context(project)
    assert (context.sections, [cause in problem for problem in context.problems]) == ([], [True])


def test_a_call_without_its_prefix_is_a_warning(project, put, shipped):
    put(f"{DOORS}/SKILL.md")
    script = put(f"{DOORS}/open.js", 'ctx.runtime.call("CS.Door.Knock", [])\nctx.runtime.call("Door.Open", [])')
    report = bundle_skills(project, shipped)
    [warning] = report.findings
    assert warning.message.startswith(f"{script}, line 2: runtime.call")
    assert report.path


@pytest.mark.parametrize(
    "stored",
    ["{", "[]", {"version": 1}, {"version": 1, "skills": {"a": {"SKILL.md": "Do it.", "../b": ""}}}],
    ids=["torn", "list", "empty", "escaping"],
)
def test_a_damaged_bundle_is_reported_and_can_be_replaced(project, put, stored):
    put(BUNDLE, stored if isinstance(stored, str) else json.dumps(stored))
    [problem] = players_context(project).problems
    assert "bundle.json" in problem
    bundle_skills(project, project)
    assert players_context(project).problems == []


def test_a_newer_bundle_is_refused_untouched(project, put):
    newer = put(BUNDLE, '{"version": 2}')
    with pytest.raises(PieError, match="Upgrade Pie Host"):
        bundle_skills(project, project)
    assert newer.read_text() == '{"version": 2}'
