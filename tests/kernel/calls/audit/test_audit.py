import csv
import json
import re

import trio

from pie_contracts import ErrorCode
from rig import lines_of, piehost, refused, tidy_host, until

KEY = "plain-words-that-look-like-nothing"


async def test_every_call_is_logged_without_secrets_and_outlives_the_kernel(tmp_path):
    project, home = tmp_path / "project", tmp_path / "home"
    async with tidy_host(project, home=home) as host:

        async def read(**filters):
            return (await host.call("audit_read", filters))["entries"]

        token = host.instance.token
        await host.call("look", {"nested": "echo", "nestedArguments": {"value": f"木箱 {token}"}})
        (outer,), (inner,) = await read(tool="look"), await read(tool="echo")
        assert (inner["parentId"], inner["result"]) == (outer["callId"], "木箱 [redacted]")
        assert (outer["displayName"], outer["origin"], outer["risk"]) == ("Look", "person", "low")

        await refused(host.call("nonesuch", {"apiKey": KEY}), ErrorCode.UNKNOWN_CAPABILITY)
        await refused(host.call("tool_call", {"tool": "set_config", "data": {"key": KEY}}), ErrorCode.INVALID_ARGUMENTS)
        await refused(host.call("tool_call", {"tool": "echo", "args": {"pin": KEY}}), ErrorCode.INVALID_ARGUMENTS)
        assert [entry["name"] for entry in await read(failed=True)] == ["nonesuch", "set_config", "tool_call"]
        exported = await host.call("audit_export", {"format": "jsonl", "tool": "nonesuch"})
        assert json.loads(exported["text"])["errorCode"] == "UNKNOWN_CAPABILITY"

        async with trio.open_nursery() as nursery:
            nursery.start_soon(refused, host.call("demolish", {"label": "cut", "gate": "x"}), ErrorCode.OUTCOME_UNKNOWN)
            await until(lambda: "cut" in lines_of(project / "started"))
            await host.call("write", {"label": "acknowledged"})
            await host.kill("kernel")
        assert [entry["outcome"] for entry in await read(text="acknowledged")] == ["ok"]
        assert (await read(tool="demolish"))[0]["outcome"] == "unfinished"

    stored = "".join(path.read_text(encoding="utf-8") for path in home.glob("projects/*/audit/*"))
    assert KEY not in stored
    assert token not in stored

    shown = await piehost(home, "audit", "--tool", "write", "--since", "1h", cwd=project)
    assert re.fullmatch(r"\[[\d :-]{19}\] true Write Parameters: \{.*\} Result: .* Duration: \d+ms .*\n", shown.stdout)
    await piehost(home, "audit", "--project", project, "-o", tmp_path / "log.csv")
    with (tmp_path / "log.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows[0]["result"] == '"木箱 [redacted]"'
    assert {row["outcome"] for row in rows if row["name"] == "health"} == {"summed"}
