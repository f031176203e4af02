import base64
import codecs
import os

import pytest

from rig import refused
from workers.files.files_driver import text
from workers.files.sample_pdf import pdf_saying


@pytest.mark.parametrize("line", ["{}\n", "é" * 60 + "{}\n"])
async def test_following_the_offsets_reads_a_long_file_exactly_once(files, line):
    whole = "".join(line.format(n) for n in range(4500))
    files.put("long.txt", whole)
    read, offset = "", 1
    while offset:
        result = await files("read_file", path="long.txt", offset=offset)
        assert len(text(result).encode()) < 51 * 1024
        assert result["totalLines"] == 4500
        offset = result.get("nextOffset")
        read += text(result).partition("\n[Lines")[0]
    assert read == whole
    assert "line 4500" in await refused(files("read_file", path="long.txt", offset=4501), "INVALID_ARGUMENTS")


async def test_a_line_too_long_to_show_is_cut_and_the_next_is_still_reached(files):
    files.put("bundle.js", "x" * 3_000_000 + "\nlast")
    result = await files("read_file", path="bundle.js")
    assert len(text(result)) < 51 * 1024
    assert "Line 1 is cut" in text(result)
    assert text(await files("read_file", path="bundle.js", offset=result["nextOffset"])) == "last"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_text_reads_the_same_however_it_was_saved(files, encoding):
    files.put("a.txt", "café\r\ntwo\r\n".encode(encoding))
    assert text(await files("read_file", path="a.txt")) == "café\ntwo\n"


async def test_an_image_is_known_by_its_bytes_and_one_too_large_for_a_model_is_refused(files):
    png = b"\x89PNG\r\n\x1a\n" + bytes(20)
    files.put("shot.jpg", png)
    block = (await files("read_file", path="shot.jpg"))["content"][1]
    assert (block["mimeType"], base64.b64decode(block["data"])) == ("image/png", png)
    files.put("huge.png", png + bytes(4_000_000))
    await refused(files("read_file", path="huge.png"), "TOO_LARGE")


async def test_a_pdf_is_read_as_text_and_a_damaged_one_is_named(files):
    files.put("rules.pdf", pdf_saying("Goblins fear light"))
    assert text(await files("read_file", path="rules.pdf")) == "--- Page 1 ---\nGoblins fear light\n"
    files.put("torn.pdf", b"%PDF-1.4 and no more")
    assert "torn.pdf" in await refused(files("read_file", path="torn.pdf"), "INVALID_FILE")


async def test_what_cannot_be_read_says_why(files):
    files.put("art/Player.cs", codecs.BOM_UTF8)
    files.put("mesh.bin", b"\1\0\2")
    os.mkfifo(files.project / "pipe")
    assert text(await files("read_file", path="art/Player.cs")) == "[The file is empty.]"
    assert '"Player.cs"' in await refused(files("read_file", path="art/Playr.cs"), "NOT_FOUND")
    assert "list_dir" in await refused(files("read_file", path="art"), "INVALID_ARGUMENTS")
    assert "pipe" in await refused(files("read_file", path="pipe"), "INVALID_ARGUMENTS")
    assert "not text" in await refused(files("read_file", path="mesh.bin"), "INVALID_FILE")
    await refused(files("read_file", path="a\0b"), "INVALID_ARGUMENTS")
    await refused(files("read_file", path="x" * 5000), "INVALID_FILE")
