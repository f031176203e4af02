"""A file comes back as it was, apart from the edit. Through a real host."""

import codecs
import os

import pytest

from pie_sdk.client import peer_of
from rig import as_model, tidy_host

SOURCE = "// 敵を倒すと経験値がもらえる\r\nint gold = 10;\r\n"


async def test_a_shift_jis_file_is_read_right_and_keeps_one_encoding():
    async with tidy_host(workers=["files"]) as host:
        (path := host.project / "Chest.cs").write_bytes(SOURCE.encode("cp932"))
        read = await as_model(host, "read_file", {"path": "Chest.cs"})
        await as_model(host, "edit_file", {"path": "Chest.cs", "oldText": "10;", "newText": "10; // 宝箱"})
        assert (read["content"][0]["text"], path.read_bytes()) == (
            SOURCE.replace("\r", ""),
            SOURCE.replace("10;", "10; // 宝箱").encode("cp932"),
        )


async def test_a_file_that_is_read_and_written_back_keeps_its_bom_line_ends_and_hard_link():
    async with tidy_host(workers=["files"]) as host:
        (path := host.project / "a.cs").write_bytes(codecs.BOM_UTF8 + b"one\r\ntwo\r\n")
        os.link(path, twin := host.project / "twin.cs")
        text = (await as_model(host, "read_file", {"path": "a.cs"}))["content"][0]["text"]
        await as_model(host, "write_file", {"path": "a.cs", "content": f"{text}three\n"})
        assert (path.read_bytes(), path.samefile(twin)) == (codecs.BOM_UTF8 + b"one\r\ntwo\r\nthree\r\n", True)


@pytest.mark.heavy
async def test_an_undo_brings_back_the_bytes_under_every_name_with_the_mode():
    async with tidy_host(workers=["files"]) as host:
        (path := host.project / "run.sh").write_bytes(before := SOURCE.encode("cp932"))
        path.chmod(0o751)
        os.link(path, twin := host.project / "twin.sh")
        reply = await peer_of(host.client).exchange(
            "write_file", {"path": "run.sh", "content": "", "encoding": "utf-8"}
        )
        assert twin.read_bytes() == b""
        await host.call("call_undo", {"callId": reply.call_id})
        assert (twin.read_bytes(), path.samefile(twin), path.stat().st_mode & 0o777) == (before, True, 0o751)


@pytest.mark.heavy
async def test_a_command_finds_the_latest_edit_in_the_levels_file():
    async with tidy_host(workers=["files", "scene"]) as host:
        await host.call("scene_object_edit", {"action": "create", "name": "Crate"})
        assert '"Crate"' in (await host.call("bash", {"command": "cat pie/scenes/main.json"}))["output"]
