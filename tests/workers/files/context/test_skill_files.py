from pathlib import Path

import pytest

from pie_contracts import PieError
from pie_files.context.skill import parse_skill

ENTRY = Path("/skills/rooms/SKILL.md")
CLEAN = "---\nname: doors\ndescription: >\n  Portes à\n  deux: battants\npie-delivery: editor-only\n---\nBody\n"


@pytest.mark.parametrize(
    "prose",
    [
        "Build levels: rooms and doors",
        "[Beta] Build levels, then test",
        "[rooms, doors]",
        "{player} spawns here",
        '"Quick" fixes: for rooms',
        "'Tis for rooms",
        "*Always* use it",
        "&more, !important, @mention, `code`",
        "Fix bug #12 in C# code",
        "> 3 rooms",
        "yes",
        "2024-13-45",
        r'"C:\Users\me"',
    ],
)
def test_prose_that_is_not_strict_yaml_is_the_whole_description(prose):
    skill = parse_skill(f"---\ndescription: {prose}\nname: doors\n---\nBody".encode(), ENTRY).skill
    assert (skill.name, skill.description) == ("doors", prose)


@pytest.mark.parametrize(
    "field",
    [
        'description: "Rooms: and doors" # Why.',
        "description: 'Rooms: and\n  doors'",
        "description: Rooms: and doors # Why.",
        "description: |\n  Rooms: and\n\n  doors",
        "description: >-\n\tRooms: and\n\tdoors",
        "description:\n  Rooms: and\n  doors",
        "description: Rooms: and\ndoors",
        "# Why.\nDescription:Rooms: and doors\nmetadata:\n  description: another\ntags: [a",
        "  description: Rooms: and doors\n  other: 1",
    ],
)
def test_quotes_blocks_and_wrapped_lines_give_one_line(field):
    assert parse_skill(f"---\n{field}\n---\nBody".encode(), ENTRY).skill.description == "Rooms: and doors"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        ("\n" + CLEAN.replace("\n", "  \n")).encode(),
    ],
)
def test_a_file_as_people_save_it_loads_like_a_clean_one(data):
    skill = parse_skill(data, ENTRY).skill
    assert (skill.name, skill.description, skill.delivery) == ("doors", "Portes à deux: battants", "editor-only")


def test_with_no_front_matter_the_place_names_it_and_the_prose_describes_it():
    skill = parse_skill(b"# Rooms\n\nHow to build rooms.\n\n---\nMore", ENTRY).skill
    assert (skill.name, skill.description) == ("rooms", "How to build rooms.")


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        (b"\n---\nname: a\nBody", 2, "never closed"),
        (b"---\n\njust words\n---\nBody", 3, "not a field"),
        (b"---\nname: a\nname: b\n---\nBody", 3, "already given on line 2"),
        (b"---\nname: a\npie-delivery: editor\n---\nBody", 3, 'Did you mean "editor-only"?'),
        (b"\xef\xbb\xbf---\ndescription: caf\xe9\n---\nBody", 2, "Save it as UTF-8"),
        ("Body".encode("utf-16-le"), 1, "Save it as UTF-8"),
        (b"", 1, "empty"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_its_line_and_cause(data, line, cause):
    with pytest.raises(PieError) as caught:
        parse_skill(data, ENTRY)
    assert caught.value.message.startswith(f"{ENTRY}, line {line}: ")
    assert cause in caught.value.message
