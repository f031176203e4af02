import csv
import json
import re

import pytest
import trio

from module_host import connected, in_thread
from pie_contracts import ErrorCode
from rig import lines_of, piehost, refused, tidy_host, until

KEY = "plain-words-that-look-like-nothing"


@pytest.fixture(scope="module")
def running():
    with in_thread(tidy_host()) as host:
        yield host


@pytest.fixture
async def host(running):
    async with connected(running) as host:
        yield host


async def read(host, **filters):
    return (await host.call("audit_read", filters))["entries"]


def stored(host):
    return "".join(path.read_text(encoding="utf-8") for path in host.home.glob("projects/*/audit/*"))


async def test_a_nested_call_is_logged_under_its_parent_without_the_hosts_token(host):
    token = host.instance.token
    await host.call("look", {"nested": "echo", "nestedArguments": {"value": f"木箱 {token}"}})
    (outer,), (inner,) = await read(host, tool="look"), await read(host, tool="echo", text="木箱")
    assert (inner["parentId"], inner["result"]) == (outer["callId"], "木箱 [redacted]")
    assert (outer["displayName"], outer["origin"], outer["risk"]) == ("Look", "person", "low")
    assert token not in stored(host)


async def test_a_refused_call_is_logged_without_what_may_be_a_secret(host):
    await refused(host.call("nonesuch", {"apiKey": KEY}), ErrorCode.UNKNOWN_CAPABILITY)
    await refused(host.call("tool_call", {"tool": "set_config", "data": {"key": KEY}}), ErrorCode.INVALID_ARGUMENTS)
    await refused(host.call("tool_call", {"tool": "echo", "args": {"pin": KEY}}), ErrorCode.INVALID_ARGUMENTS)
    assert [entry["name"] for entry in await read(host, failed=True)] == ["nonesuch", "set_config", "tool_call"]
    exported = await host.call("audit_export", {"format": "jsonl", "tool": "nonesuch"})
    assert json.loads(exported["text"])["errorCode"] == "UNKNOWN_CAPABILITY"
    assert KEY not in stored(host)


async def test_the_log_outlives_the_kernel_and_the_command_reads_it_with_no_host(tmp_path):
    project, home = tmp_path / "project", tmp_path / "home"
    async with tidy_host(project, home=home) as host:
        await host.call("echo", {"value": f"木箱 {host.instance.token}"})
        await read(host)  # Which writes the entries that wait.
        async with trio.open_nursery() as nursery:
            nursery.start_soon(refused, host.call("demolish", {"label": "cut", "gate": "x"}), ErrorCode.OUTCOME_UNKNOWN)
            await until(lambda: "cut" in lines_of(project / "started"))
            await host.call("write", {"label": "acknowledged"})
            await host.kill("kernel")
        assert [entry["outcome"] for entry in await read(host, text="acknowledged")] == ["ok"]
        assert (await read(host, tool="demolish"))[0]["outcome"] == "unfinished"

    shown = await piehost(home, "audit", "--tool", "write", "--since", "1h", cwd=project)
    assert re.fullmatch(r"\[[\d :-]{19}\] true Write Parameters: \{.*\} Result: .* Duration: \d+ms .*\n", shown.stdout)
    await piehost(home, "audit", "--project", project, "-o", tmp_path / "log.csv")
    with (tmp_path / "log.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["result"] for row in rows if row["name"] == "echo"] == ['"木箱 [redacted]"']
    assert {row["outcome"] for row in rows if row["name"] == "health"} == {"summed"}
