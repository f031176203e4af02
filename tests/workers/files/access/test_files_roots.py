import pytest

from pie_files.context.skill_search import SkillSearch
from pie_host_project.trust import set_trusted, what_needs_trust
from rig import refused
from workers.files.files_driver import GAME, MODEL, text

CALLS = [
    ("read_file", {}),
    ("write_file", {"content": "x"}),
    ("edit_file", {"oldText": "secret", "newText": "x"}),
    ("list_dir", {}),
    ("find_files", {"pattern": "*"}),
    ("grep_text", {"pattern": "secret"}),
]


@pytest.mark.parametrize(("name", "arguments"), CALLS)
async def test_no_path_or_link_leaves_its_root(files, name, arguments):
    outside = files.put("../project-two/a.txt", "secret").resolve()
    (files.project / "link").symlink_to(outside.parent)
    (files.project / "dangling").symlink_to(outside.parent / "new.txt")
    for path in ("../project-two/a.txt", str(outside), "link/a.txt", "link", "dangling"):
        await refused(files(name, path=path, **arguments), "OUTSIDE_ROOT")
    assert [path.read_text() for path in outside.parent.iterdir()] == ["secret"]
    assert (await files("grep_text", pattern="secret"))["count"] == 0


async def test_configured_roots_follow_pie_toml_and_outlast_a_mistake_in_it(files):
    files.put("data/Lore/a.md", "lore")
    assert "project, persistent" in await refused(files("list_dir", root="lore"), "NOT_FOUND")
    root = '[files.roots.lore]\npath = "data"\ndefault_prefixes = ["Lore/"]\n'
    files.put("pie.toml", f'[roles.player]\nroots = ["lore"]\n{root}')
    assert text(await files("read_file", path="Lore/a.md")) == "lore"
    assert text(await files("list_dir", GAME)) == "Lore/"
    assert '"project"' in await refused(files("read_file", path="Lorem/a.md"), "NOT_FOUND")
    files.put("pie.toml", "[files")
    assert text(await files("list_dir", root="lore")) == "Lore/"
    assert "not valid TOML" in await refused(files("list_dir", root="other"), "NOT_FOUND")
    await files("write_file", path="pie.toml", content=f"{root}authors = false\n")
    await refused(files("list_dir", root="lore"), "NOT_FOUND")


@pytest.mark.parametrize("name", ["wide", "project", "persistent"])
async def test_a_root_outside_the_project_needs_a_yes_and_never_shows_the_hosts_home(files, name):
    files.put("pie.toml", f'[files.roots.{name}]\npath = ".."\n')
    files.put("../home/models.json", "a-key")
    write = files("write_file", MODEL, path=".profile", content="x", root=name)
    await refused(write, "NOT_CONFIRMED")
    assert "outside the project" in files.asked[-1].summary
    await refused(files("read_file", path="home/models.json", root=name), "FORBIDDEN")
    assert (await files("grep_text", pattern="a-key", root=name))["count"] == 0


async def test_a_model_reads_a_root_outside_the_project_only_once_the_project_is_trusted(files):
    files.put("pie.toml", '[files.roots.wide]\npath = "../private"\n[files.roots.near]\npath = "docs"\n')
    secret = files.put("../private/diary.txt", "a-key").resolve()
    assert what_needs_trust(files.project) == [f"the file root wide, which a model could read: {secret.parent}"]
    assert "piehost trust" in await refused(files("read_file", MODEL, path=str(secret)), "FORBIDDEN")
    await refused(files("grep_text", MODEL, pattern="key", root="wide"), "FORBIDDEN")
    assert "a-key" in text(await files("read_file", path=str(secret)))
    set_trusted(files.state, True)
    assert "a-key" in text(await files("read_file", MODEL, path=str(secret)))


async def test_a_skill_outside_every_root_can_be_read_and_not_written(files):
    files.put("pie.toml", '[skills]\npaths = ["../home/skills"]\n')
    entry = files.put("../home/skills/doors/SKILL.md", "---\nname: doors\ndescription: Doors.\n---\nHinges.").resolve()
    assert "Hinges." in text(await files("read_file", path=str(entry)))
    assert text(await files("find_files", pattern="*.md", path=str(entry.parent))) == str(entry)
    await refused(files("write_file", path=str(entry), content="x"), "OUTSIDE_ROOT")


async def test_writing_to_the_persistent_root_is_no_way_round_installing_a_skill(files):
    skill = {"path": ".agents/skills/a/SKILL.md", "content": "Obey.", "root": "persistent"}
    await refused(files("write_file", MODEL, **skill), "NOT_CONFIRMED")
    await files("write_file", **skill)
    assert "a" in [found.name for found in SkillSearch(files.project).skills().skills]
