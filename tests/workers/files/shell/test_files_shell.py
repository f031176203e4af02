from pathlib import Path

import trio

from pie_files.shell import output
from rig import is_gone, until
from workers.files.files_driver import text

FAMILY = "(sleep 600 & echo $!); setsid sleep 600 & echo $!; echo $$ ready; wait"


async def test_a_command_runs_in_the_project_with_no_input_and_its_failure_is_a_result(files):
    async with files.shell.running():
        result = await files("bash", command="cat; pwd; echo oops >&2; exit 3")
        assert result["output"] == f"{files.project}\noops\n"
        assert (result["exitCode"], result["isError"], result["truncated"]) == (3, True, False)
        assert text(result).endswith("[Exit code 3.]")
        assert not (await files("bash", command="true"))["isError"]
        assert (await files("bash", command="kill -9 $$"))["exitCode"] == 137


async def test_long_output_keeps_its_end_and_read_file_has_the_rest(files):
    async with files.shell.running():
        assert not (await files("bash", command="seq 2000"))["truncated"]
        result = await files("bash", command="seq 100000")
    assert result["output"].split() == [str(n) for n in range(98001, 100001)]
    assert result["fullOutputPath"] in text(result)
    assert Path(result["fullOutputPath"]).read_text().split() == [str(n) for n in range(1, 100001)]
    assert text(await files("read_file", path=result["fullOutputPath"], limit=1)).startswith("1\n")
    assert all(len(piece) <= 50 * 1024 for piece in files.progress)


def test_output_survives_split_characters_and_bad_bytes_and_its_file_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "MAX_SAVED_BYTES", 100_000)
    collected = output.CommandOutput(tmp_path)
    for piece in (b"caf\xc3", b"\xa9\xff\0"):
        collected.add(piece)
    assert (collected.take_new(), collected.take_new()) == ("café\ufffd\ufffd", "")
    for _ in range(10):
        collected.add("é".encode() * 30_000)
    collected.close()
    assert collected.end() == "é" * (25 * 1024)
    assert f"The first {collected.path.stat().st_size:,} bytes" in collected.note()


async def test_a_cancel_kills_the_command_and_all_that_it_started(files):
    async with files.shell.running():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(lambda: files("bash", command=FAMILY))
            await until(lambda: "ready" in "".join(files.progress))
            nursery.cancel_scope.cancel()
        *pids, _ = "".join(files.progress).split()
        assert len(pids) == 3
        await until(lambda: all(is_gone(int(pid)) for pid in pids))


async def test_a_timeout_is_an_error_with_no_exit_code(files):
    async with files.shell.running():
        result = await files("bash", command="sleep 600", timeout=0.05)
    assert result["isError"]
    assert "exitCode" not in result
    assert "timeout of 0.05 s" in text(result)


async def test_a_background_child_holds_nothing_up_and_ends_with_the_worker(files):
    child = "(until [ -e go ]; do sleep 0.01; done; seq 100000 && touch wrote; exec sleep 600) & echo $!"
    async with files.shell.running():
        pid = int((await files("bash", command=child))["output"])
        files.put("go")
        await until((files.project / "wrote").exists)
    await until(lambda: is_gone(pid))
