import re

import pytest

from pie_cli.main import piehost
from pie_files.context.lint import lint
from pie_files.context.skill_search import PACKAGED

ENTRY = "pie/skills/rooms/SKILL.md"
HEAD = "---\nname: rooms\ndescription: Rooms.\n---\n"


def findings(project, *files):
    return [f"{finding.severity}: {finding.message}" for finding in lint(project, list(files)).findings]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\nname: rooms\n---\nDo it.", "error: .*line 1: .*no description"),
        ("---\ndescription: Rooms.\n---\nDo it.", "warning: .*no name"),
        (HEAD.replace("rooms", "doors") + "Do it.", 'warning: .*line 2: .*filed as "rooms"'),
        (HEAD.replace("Rooms.", "x" * 1025) + "Do it.", "warning: .*line 3: .*1024"),
        (HEAD.replace("Rooms.", "Rooms.\npie-delivry: all") + "Do it.", 'error: .*line 4: .*"pie-delivery"'),
        (HEAD.replace("Rooms.", "Rooms.\npie-delivery: some") + "Do it.", "error: .*line 4: .*must be one of"),
        (HEAD, "error: .*no instructions"),
        (HEAD + "```\ncode\n```\nSee [it](gone.md#top).", "error: .*line 8: .*gone.md"),
        (HEAD + "[it]: gone.md", "error: .*line 5: .*gone.md"),
    ],
)
def test_each_flaw_is_one_finding_with_its_line(project, put, text, expected):
    put(ENTRY, text)
    [finding] = findings(project)
    assert re.match(expected, finding)


def test_a_name_must_be_portable(project, put):
    put("pie/skills/My Rooms.md")
    [finding] = findings(project)
    assert re.match("error: .*not a portable name", finding)


def test_sound_links_and_code_are_not_flaws(project, put):
    put("pie/skills/rooms/door (2).md", "Doors.")
    links = "[a](door%20(2).md#x) [b](<door (2).md>) [c](https://example.com) [d](#top) `f[0](x)`\n~~~\ng[1](y)\n~~~"
    put(ENTRY, HEAD + links)
    assert findings(project) == []


@pytest.mark.parametrize(
    ("count", "size", "cause"), [(33, 1, "more than 32"), (1, 96 * 1024 + 1, "96 KB"), (6, 90 * 1024, "512 KB")]
)
def test_the_caps_bind_only_what_ships_to_players(project, put, count, size, cause):
    for number in range(count):
        put(f"pie/skills/rooms/notes/{number}.txt", "x" * size)
    for delivery, severity in ("all", "error"), ("editor-only", "warning"):
        put(ENTRY, fields=f"pie-delivery: {delivery}\n")
        [finding] = findings(project)
        assert re.match(f"{severity}: .*{cause}", finding)


@pytest.mark.parametrize("path", ["missing.md", "."])
def test_a_path_with_no_skill_is_an_error(project, path):
    [finding] = findings(project, path)
    assert finding.startswith(f"error: {project / path}: ")


def test_a_called_name_is_told_from_one_that_is_only_quoted(project, put):
    put(ENTRY, HEAD + "Set `max_hp`, then call `a_b`.\n```\npiehost tool c_d --data '{}'\n```\nThe `e_f` tool.")
    [skill] = lint(project, []).skills
    found = {mention.name: (mention.line, mention.called) for mention in skill.mentions}
    assert found == {"max_hp": (5, False), "a_b": (5, True), "c_d": (7, True), "e_f": (9, True)}


def test_the_shipped_skill_is_clean_and_shows_only_real_commands_and_options(project):
    report = lint(project, [str(PACKAGED)])
    assert (len(report.skills), report.findings) == (len(list(PACKAGED.iterdir())), [])
    shown = re.findall(r"piehost ([a-z-]+)([^`\n]*)", (PACKAGED / "pie-host-rpc/SKILL.md").read_text())
    assert shown
    for name, rest in shown:
        options = {word for each in piehost.get_command(None, name).params for word in each.opts + each.secondary_opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= options
