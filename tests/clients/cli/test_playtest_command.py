"""Playtests side by side, and their JUnit report."""

import json
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import trio

from pie_cli.playtests.junit import write_junit
from pie_cli.playtests.runs import Run, run_all
from pie_contracts import PieError
from rig import piehost, piehost_command, processes_of, started, tidy_host

AWKWARD = "<b>&amp; ]]> \x1b[31m \x00 \uffff é"
SPELLED = "<b>&amp; ]]> \\u001b[31m \\u0000 \\uffff é"
FOREVER = "export async function run(ctx) { for (;;) await ctx.waitFrames(1); }"


def project_with(folder, **playtests):
    (folder / "pie/playtests").mkdir(parents=True)
    (folder / "pie.toml").touch()
    for name, source in playtests.items():
        (folder / f"pie/playtests/{name}.js").write_text(source)
    return folder


def cases(path):
    """The name of each case, with the tag of its failure or error."""
    found = ElementTree.parse(path).iter("testcase")
    return [(case.get("name"), *(each.tag for each in case if each.tag != "system-out")) for case in found]


@pytest.mark.parametrize(("jobs", "room", "expected"), [(3, 8, 3), (8, 2, 2), (1, 8, 1)])
async def test_as_many_run_at_once_as_are_asked_for_and_have_room(jobs, room, expected, autojump_clock):
    runs, running, peak = [Run(Path("a.js"), "a.js", seed) for seed in range(9)], set(), 0

    async def play(run):
        nonlocal peak
        if len(running) == room:
            raise PieError("TOO_LARGE", "No room.")
        running.add(run.seed)
        peak = max(peak, len(running))
        await trio.sleep(1 + run.seed % 3)
        running.remove(run.seed)
        return f"result {run.seed}"

    await run_all(runs, jobs, play, lambda _: None)
    assert (peak, [run.result for run in runs]) == (expected, [f"result {seed}" for seed in range(9)])


def test_a_users_text_stays_text_in_the_report(tmp_path):
    write_junit([Run(Path("a.js"), AWKWARD, 1, error=PieError("NOT_FOUND", AWKWARD))], tmp_path / "new/report.xml")
    [case] = ElementTree.parse(tmp_path / "new/report.xml").iter("testcase")
    assert (case.get("classname"), case[0].get("message"), case[0].text) == (SPELLED,) * 3


@pytest.mark.heavy
async def test_results_keep_their_order_and_the_report_has_every_case(tmp_path):
    project = project_with(
        tmp_path / "game",
        a_slow='import { LONG } from "./helper"; export async function run(ctx) { await ctx.waitFrames(LONG); }',
        helper="export const LONG = 600;",
        b_fails=f"export function run(ctx) {{ ctx.log({json.dumps(AWKWARD)}); ctx.assert(false, 'no <gem>'); }}",
    )
    options = "--seed", 2, "--seed", 1, "--jobs", 4, "--junit", tmp_path / "report.xml", "--json"
    done = await piehost(tmp_path / "home", "playtest", *options, cwd=project)
    results = [(Path(each["name"]).stem, each["seed"]) for each in json.loads(done.stdout)["results"]]
    assert results == [("a_slow", 2), ("a_slow", 1), ("b_fails", 2), ("b_fails", 1)]
    assert (done.returncode, "[4/4] pie/playtests/" in done.stderr) == (1, True)
    passed, failed = [("a_slow, seed 2",), ("a_slow, seed 1",)], [(f"b_fails, seed {n}", "failure") for n in (2, 1)]
    assert cases(tmp_path / "report.xml") == passed + failed
    assert SPELLED in ElementTree.parse(tmp_path / "report.xml").findall(".//system-out")[-1].text


@pytest.mark.heavy
@pytest.mark.parametrize("arguments", [("--level", "nowhere"), ("idle", "idel")])
async def test_a_playtest_that_could_not_run_is_an_error_in_the_report(tmp_path, arguments):
    project = project_with(tmp_path / "game", idle="export function run() {}")
    done = await piehost(tmp_path / "home", "playtest", *arguments, "--junit", "report.xml", "--json", cwd=project)
    assert (done.returncode, json.loads(done.stdout)["errorCode"]) == (1, "NOT_FOUND")
    assert cases(project / "report.xml")[0] == ("idle, seed 1", "error")


@pytest.mark.heavy
@pytest.mark.skipif(sys.platform == "win32", reason="It sends a signal.")
@pytest.mark.parametrize("has_host", [False, True])
async def test_ctrl_c_leaves_nothing_running_and_still_reports(tmp_path, has_host):
    project = project_with(tmp_path / "game", a="export function run() {}", b=FOREVER, c=FOREVER)
    home = tmp_path / "home"
    command = piehost_command("playtest", "-j", 3, "--max-frames", 216_000, "--junit", "report.xml")

    async def interrupt():
        async with started(command, home, cwd=project, stderr=subprocess.PIPE) as process:
            assert b"[1/3]" in await process.stderr.receive_some()
            process.send_signal(signal.SIGINT)
            assert await process.wait() == 130

    if has_host:
        async with tidy_host(project, workers=["scene", "script"], home=home) as host:
            await interrupt()
            await host.restart("script")  # It would wait for a playtest that still ran.
    else:
        await interrupt()
    assert processes_of(home) == []
    assert cases(project / "report.xml") == [("a, seed 1",), ("b, seed 1", "error"), ("c, seed 1", "error")]
