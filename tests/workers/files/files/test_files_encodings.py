"""Encodings, BOMs and line ends, in reading, writing, editing and searching."""

import codecs
import json

import pytest

from pie_contracts import PieError
from pie_host_storage.charsets import UTF8, charset_of
from pie_host_storage.reencoding import write_text
from pie_host_storage.user_files import decode_text
from rig import refused
from workers.files.files_driver import text

CODE = "void Update() { transform.Rotate(0, 1, 0); }\n"
SAVED = [
    (b"", "cp932", "敵を倒すと経験値がもらえる", "宝箱"),
    (b"", "gbk", "玩家的生命值和攻击力", "宝箱"),
    (b"", "euc_kr", "플레이어의 체력을 회복한다", "보물"),
    (b"", "cp1251", "Здоровье игрока после боя", "сундук"),
    (b"", "cp1252", "La clé est cachée près du trésor", "forêt"),
    (b"", "cp1252", "Größe der Tür", "schön"),
    (b"", "utf-8", "╔═╗ 🗝️", "宝箱"),
    (codecs.BOM_UTF8, "utf-8", "clé", "宝箱"),
    *(("\ufeff".encode(wide), wide, "上の🗝️", "宝箱") for wide in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")),
    (b"", "utf-16-le", "clé", "宝箱"),
]
each_encoding = pytest.mark.parametrize(("bom", "encoding", "words", "added"), SAVED)


@each_encoding
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
async def test_a_file_keeps_its_form_through_a_write_and_an_edit(files, bom, encoding, words, added, end):
    def saved(source):
        return bom + source.replace("\n", end).encode(encoding)

    source = f"{CODE * 200}// {words}\nint gold;"
    path = files.put("a.cs", saved(source))
    assert text(await files("read_file", path="a.cs")) == source
    await files("write_file", path="a.cs", content=f"// New\n{source}")
    done = await files("edit_file", path="a.cs", oldText="\nint gold;", newText=f"\n// {added}\nint gold;")
    assert path.read_bytes() == saved(f"// New\n{CODE * 200}// {words}\n// {added}\nint gold;")
    assert f" // {words}\n+// {added}\n" in done["diff"]


@each_encoding
def test_any_file_of_the_users_is_read_in_its_encoding(tmp_path, bom, encoding, words, added):
    assert decode_text(bom + f'name = "{words}"\n'.encode(encoding), tmp_path) == f'name = "{words}"\n'


@each_encoding
async def test_a_search_of_a_file_finds_and_shows_its_words(files, bom, encoding, words, added):
    files.put("a.cs", bom + f"int hp;\r\n// {words}\r\n".encode(encoding))
    assert text(await files("grep_text", pattern=words[:2], path="a.cs")) == f"a.cs:2: // {words}"


@pytest.mark.parametrize("pattern", ["経験値", "//", "経験値|//"])
async def test_a_search_of_a_folder_gives_each_line_once_in_any_encoding(files, pattern):
    line = "// 敵を倒すと経験値がもらえる"
    for encoding in ("cp932", "utf-16", "utf-8"):
        files.put(f"src/{encoding}.cs", f"{line}\n".encode(encoding))
    found = text(await files("grep_text", pattern=pattern)).splitlines()
    assert sorted(found) == [f"src/{encoding}.cs:1: {line}" for encoding in ("cp932", "utf-16", "utf-8")]


@pytest.mark.parametrize(
    "source",
    [
        *("é", "™", "🙂", "Ã©", "+/v8é", "┌──┬──┐\n│▓▓│░░│\n└──┴──┘", "∀x∈Ω: ⌊x⌋≤x ⇒ ★☆♠♣", "\x1b[31m✗\x1b[0m\x07"),
        '<meta charset="shift_jis">é',
        pytest.param(json.dumps([{"k": "ñ§¶"}] * 5000, ensure_ascii=False, separators=(",", ":")), id="minified"),
        pytest.param("a" + "宝" * 400_000, id="one long word"),
        pytest.param("a" * (2**20 - 1) + "宝", id="across two pieces"),
    ],
)
def test_valid_utf8_is_never_taken_for_anything_else(source):
    assert charset_of(source.encode()) == UTF8


async def test_one_comment_far_into_a_large_file_tells_its_encoding(files):
    files.put("a.cs", f"{CODE * 50_000}// Здоровье игрока\n".encode("cp1251"))
    assert text(await files("read_file", path="a.cs", offset=50_001)) == "// Здоровье игрока\n"


async def test_each_line_of_a_file_with_mixed_ends_keeps_its_own(files):
    path = files.put("a.txt", "one\r\ntwo\nthree\r\nfour\rfive")
    await files("write_file", path="a.txt", content="one\nnew\ntwo\nthree\nfour\nfive")
    assert path.read_bytes() == b"one\r\nnew\r\ntwo\nthree\r\nfour\rfive"


JAPANESE = "// 敵を倒すと経験値がもらえる x\n".encode("cp932")


@pytest.mark.parametrize(
    ("before", "new", "code", "cause"),
    [
        (JAPANESE, "🗝", "INVALID_ARGUMENTS", "cp932, which cannot hold '🗝'"),
        (JAPANESE, "\N{WAVE DASH}", "INVALID_ARGUMENTS", "cannot hold"),  # The codec would write a look-alike.
        (JAPANESE + b"\x87\x90\n", "y", "INVALID_FILE", "as other bytes"),  # A second code for one character.
        ("宝箱 x\n".encode("gbk"), "金", "AMBIGUOUS", "two encodings"),
    ],
)
@pytest.mark.parametrize("name", ["edit_file", "write_file"])
async def test_a_change_that_would_not_round_trip_is_refused(files, name, before, new, code, cause):
    path = files.put("a.cs", before)
    content = text(await files("read_file", path="a.cs")).replace("x", new)
    change = {"oldText": "x", "newText": new} if name == "edit_file" else {"content": content}
    assert cause in await refused(files(name, path="a.cs", **change), code)
    assert path.read_bytes() == before


async def test_a_doubtful_guess_is_told_and_can_be_overruled(files):
    path = files.put("a.txt", "보물\n".encode("euc_kr"))
    assert "a guess" in (await files("read_file", path="a.txt"))["content"][1]["text"]
    assert text(await files("read_file", path="a.txt", encoding="EUC-KR")) == "보물\n"
    await files("edit_file", path="a.txt", oldText="물", newText="물 상자", encoding="EUC-KR")
    assert path.read_bytes() == "보물 상자\n".encode("euc_kr")


@pytest.mark.parametrize(("before", "encoding"), [(JAPANESE, "utf-8"), ("clé x".encode(), "cp1252")])
async def test_an_edit_in_an_encoding_that_the_file_is_not_in_is_refused(files, before, encoding):
    files.put("a.cs", before)
    edit = files("edit_file", path="a.cs", oldText="x", newText="ê", encoding=encoding)
    assert "two encodings" in await refused(edit, "INVALID_ARGUMENTS")


async def test_a_write_with_an_encoding_converts_the_file_and_keeps_its_line_ends(files):
    path = files.put("a.cs", JAPANESE.replace(b"\n", b"\r\n"))
    await files("write_file", path="a.cs", content="🗝\n", encoding="utf-8")
    assert path.read_bytes() == "🗝\r\n".encode()


@pytest.mark.parametrize("encoding", ["klingon", "base64", "punycode"])
async def test_what_is_no_encoding_of_files_is_refused(files, encoding):
    files.put("a.txt", "a")
    assert "such as utf-8" in await refused(files("read_file", path="a.txt", encoding=encoding), "INVALID_ARGUMENTS")


async def test_invalid_bytes_are_told_of_and_are_not_written_back_as_replacement_characters(files):
    files.put("a.txt", codecs.BOM_UTF8 + b"caf\xe9\n")
    read = await files("read_file", path="a.txt")
    assert "U+FFFD" in read["content"][1]["text"]
    await refused(files("write_file", path="a.txt", content=text(read)), "INVALID_ARGUMENTS")


def test_json_escapes_a_character_that_its_code_page_lacks(tmp_path):
    (path := tmp_path / "a.json").write_bytes('["clé"]\r\n'.encode("cp1252"))
    write_text(path, '["clé", "🗝"]\n', is_json=True)
    assert path.read_bytes() == '["clé", "\\ud83d\\udddd"]\r\n'.encode("cp1252")


def test_a_damaged_file_is_named_with_its_line(tmp_path):
    with pytest.raises(PieError, match="line 2: this is not UTF-16-LE"):
        decode_text("one\ntwo".encode("utf-16")[:-1], tmp_path)
