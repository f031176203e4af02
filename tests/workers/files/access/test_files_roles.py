import pytest

from pie_contracts import Stamp
from rig import refused
from workers.files.files_driver import GAME, text

ADA, OTHER_ADA = Stamp(role="player", user="ada"), Stamp(role="player", user="Ada")


async def test_a_player_as_shipped_reads_the_skills_and_nothing_else(files, tmp_path):
    source = files.put("Player.cs", "secret")
    files.put("../.gitignore", "*")
    (tmp_path / ".git").mkdir()
    files.put("pie/skills/doors/SKILL.md", "Open them.")
    files.put("pie/skills/doors/.env", "secret")
    files.put("pie/skills/plot.md", "---\npie-delivery: editor-only\n---\nsecret")
    for hinges in "Brass.", "Steel.":
        files.put("pie/skills/doors/parts/hinges.md", hinges)
        assert text(await files("read_file", ADA, path="pie-skill/doors/parts/hinges.md")) == hinges
    assert text(await files("list_dir", ADA)) == "pie-skill/"
    assert text(await files("list_dir", ADA, path="pie-skill/doors")) == "parts/\nSKILL.md"
    found = await files("find_files", ADA, path="pie-skill/doors", pattern="h*")
    assert text(found) == "pie-skill/doors/parts/hinges.md"
    assert text(await files("grep_text", ADA, pattern="Steel|secret")) == "pie-skill/doors/parts/hinges.md:1: Steel."

    errors = [
        await refused(files("read_file", ADA, path="Player.cs"), "NOT_FOUND"),
        await refused(files("read_file", ADA, path="Player.cs", root="project"), "NOT_FOUND"),
        await refused(files("list_dir", ADA, root="persistent"), "NOT_FOUND"),
        await refused(files("read_file", ADA, path="pie-skill/../../files.jsonl"), "OUTSIDE_ROOT"),
        await refused(files("list_dir", ADA, path="../skills"), "OUTSIDE_ROOT"),
        await refused(files("list_dir", ADA, path="~"), "OUTSIDE_ROOT"),
        await refused(files("write_file", ADA, path="save.json", content=""), "FORBIDDEN"),
        await refused(files("write_file", path="pie-skill/doors/SKILL.md", content=""), "FORBIDDEN"),
        await refused(files("bash", ADA, command="true"), "FORBIDDEN"),
    ]
    assert str(tmp_path) not in str(errors)
    for path in source, files.state / "skills":
        await refused(files("list_dir", ADA, path=str(path)), "OUTSIDE_ROOT")


async def test_each_user_has_a_persistent_root_of_their_own_which_no_other_root_opens(files, tmp_path):
    files.put("pie.toml", '[roles.player]\nroots = ["persistent", "wide"]\n[files.roots.wide]\npath = "../home"')
    await files("write_file", path="notes.md", content="secret", root="persistent")
    await files("write_file", ADA, path="save.json", content="secret")
    assert text(await files("list_dir", ADA)) == "save.json"
    for stranger in OTHER_ADA, GAME:
        assert (await files("grep_text", stranger, pattern="secret"))["count"] == 0
    saved = text(await files("find_files", pattern="save.json", root="persistent"))
    through_home = (files.state / "data" / saved).relative_to(tmp_path / "home")
    await refused(files("read_file", OTHER_ADA, path=str(through_home), root="wide"), "FORBIDDEN")
    blocked = await refused(files("write_file", ADA, path="save.json/a", content=""), "STORAGE_FAILED")
    assert blocked.startswith("Cannot write save.json/a: ")
    assert str(tmp_path) not in blocked


@pytest.mark.parametrize("path", [".", ".."])
async def test_a_root_that_holds_the_project_is_not_for_players(files, path):
    files.put("pie.toml", f'[roles.player]\nroots = ["wide"]\n[files.roots.wide]\npath = "{path}"')
    await refused(files("list_dir", ADA, root="wide"), "NOT_FOUND")


async def test_a_player_writes_nothing_that_the_game_obeys_and_follows_no_link_out(files, tmp_path):
    files.put("pie.toml", '[roles.player]\nroots = ["pie"]\n[files.roots.pie]\npath = "pie"')
    await files("write_file", ADA, path="notes.md", content="-")
    for path in "tools/a.py", "skills/a.md", "bundle.json", "scenes/main.json":
        await refused(files("write_file", ADA, path=path, content="-"), "FORBIDDEN")
    (files.project / "pie/link").symlink_to(files.project)
    assert str(tmp_path) not in await refused(files("read_file", ADA, path="link/pie.toml"), "OUTSIDE_ROOT")
