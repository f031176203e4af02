import asyncio
import functools
import os
import sys
from pathlib import Path
from typing import Annotated

import pytest
import trio
from pydantic import Field

from pie_contracts import Arguments, Category, Preview, Risk, Stamp, Vector3
from pie_host_storage.watching import next_versions, versions_of
from pie_sdk import Call, SyncCall, Worker, tool, tools_of
from rig import refused


class Line:
    def __init__(self):
        self.reports, self.kept = [], []

    def report(self, progress):
        self.reports.append((progress.fraction, progress.message))

    async def nest(self, name, arguments, on_progress):
        return [name, arguments]

    def keep(self, call, subject, value):
        self.kept.append((subject, value))


def call_of(declared, line=None):
    return Call("id", declared.capability.name, {}, Stamp(), line or Line())


def run(declared, arguments=None, line=None):
    return declared.run(arguments or {}, call_of(declared, line))


def test_every_property_is_an_option():
    options = {
        "name": "other",
        "display_name": "Another",
        "description": "Does it.",
        "category": Category.DEBUGGING,
        "risk": Risk.CRITICAL,
        "enabled_by_default": False,
        "requires_confirmation": False,
        "undoable": True,
        "depends_on": ["before"],
        "recommended_next": ["after"],
    }
    capability = tool(timeout=0, **options)(lambda: None).capability
    assert {key: getattr(capability, key) for key in options} == options
    assert capability.timeout_seconds == 0


async def test_typed_parameters_are_the_schema():
    @tool
    def move(object_name: Annotated[str, Field(description="Which.")], to: Vector3, *, speed: float = 1):
        """Move it."""
        return object_name, to, speed

    schema = move.capability.input_schema
    assert (move.capability.description, schema["required"]) == ("Move it.", ["objectName", "to"])
    assert schema["properties"]["objectName"] == {"type": "string", "description": "Which."}
    assert await run(move, {"objectName": "a", "to": [1, 2, 3]}) == ("a", (1, 2, 3), 1)
    assert "to: Field required" in await refused(run(move, {"objectName": "a"}), "INVALID_ARGUMENTS")


async def test_a_schema_fills_a_dict_or_parameters_by_name():
    def whole(data: dict):
        return data

    def named(a, b=2):
        return {"a": a, "b": b}

    def spread(**args):
        return args

    for function in (whole, named, spread):
        assert await run(tool(schema={})(function), {"a": 1, "b": 3}) == {"a": 1, "b": 3}
    assert "'c'" in await refused(run(tool(schema={})(named), {"a": 1, "c": 3}), "INVALID_ARGUMENTS")


def untyped(count): ...
def starred(*names: str): ...
def generator():
    yield


@pytest.mark.parametrize(
    ("declare", "said"),
    [
        (lambda: tool(untyped), "such as `count: str`"),
        (lambda: tool(starred), "must be a named parameter"),
        (lambda: tool(generator), "not `yield`"),
        (lambda: tool("name"), "Options go by name"),
        (lambda: tool(risk="low")(Line), "goes on a function"),
        (lambda: tool(timeout_seconds=1), 'Did you mean "timeout"'),
        (lambda: tool(zzz=1), "There are: .*risk"),
        (lambda: tool(unavailable="No."), "no option `unavailable`"),
        (lambda: tool(name="Bad Name")(lambda: None), "name: String should match"),
        (lambda: tool(name="a", risk="severe")(lambda: None), "risk: Input should be 'low'"),
        (lambda: tool(name="a", depends_on="read")(lambda: None), "valid list"),
    ],
)
def test_a_wrong_declaration_says_what_is_wrong(declare, said):
    with pytest.raises((TypeError, ValueError), match=said):
        declare()


class Amount(Arguments):
    amount: int


async def test_a_method_is_bound_with_its_steps_whose_annotations_need_not_resolve():
    class Purse:
        coins = 5

        @tool
        async def spend(self, args: "Amount", call: "Call") -> "Later":  # noqa: F821
            self.coins -= args.amount
            return call.name

        @spend.prepare
        def preview(self, args: "Later") -> "Later":  # noqa: F821
            return Preview(summary=f"{args.amount} of {self.coins}")

        @spend.undo
        def refund(self, call: "SyncCall", kept: "Later"):  # noqa: F821
            self.coins += kept

    purse = Purse()
    (spend,) = tools_of(purse)
    assert (spend.capability.prepares, spend.capability.undoable) == (True, True)
    assert (await spend._preview({"amount": 2}, call_of(spend))).summary == "2 of 5"
    assert (await run(spend, {"amount": 2}), purse.coins) == ("spend", 3)
    await spend._take_back(2, call_of(spend))
    assert purse.coins == 5


async def test_a_plain_def_reports_nests_keeps_and_can_be_cancelled():
    line, scope = Line(), trio.CancelScope()

    @tool
    def work(call: SyncCall):
        call.progress(0.5, "half")
        call.keep_for_undo(call.call("other", {"a": 1}))
        trio.from_thread.run_sync(scope.cancel)
        call.check_cancelled()
        line.kept.clear()

    with scope:
        await run(work, line=line)
    assert scope.cancelled_caught
    assert (line.reports, line.kept) == ([(0.5, "half")], [("work", ["other", {"a": 1}])])


async def test_a_failure_names_its_cause_and_line():
    @tool
    @functools.cache
    def leave():
        sys.exit(3)

    async def divide():
        return 1 / 0

    @tool
    async def fan_out():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(divide)

    line = leave.location[1] + 3
    assert f"SystemExit: 3 (test_tool_declarations.py, line {line})" in await refused(run(leave), "INTERNAL")
    assert "failed with ZeroDivisionError" in await refused(run(fan_out), "INTERNAL")


@pytest.mark.parametrize("seconds", [0, 1])
async def test_awaiting_asyncio_is_explained(seconds):
    @tool
    async def nap():
        await asyncio.sleep(seconds)

    @tool
    def advised():
        return asyncio.run(asyncio.sleep(0, "woke"))

    assert "runs on trio and cannot await asyncio" in await refused(run(nap), "INTERNAL")
    assert await run(advised) == "woke"


async def test_a_save_is_noticed_where_times_are_whole_seconds(tmp_path, monkeypatch, autojump_clock):
    path = tmp_path / "file"
    path.write_text("one")
    os.utime(path, (1, 1))
    status = path.stat()
    with monkeypatch.context() as patch, trio.fail_after(5):
        patch.setattr(Path, "stat", lambda *_, **__: status)
        known = versions_of([path])
        path.write_text("two")
        assert await next_versions(lambda: [path], known) != known


def test_a_tool_is_declared_by_its_function_alone():
    class Spawn(Arguments):
        enemy_kind: str

    @tool(timeout=5)
    async def spawn_enemy(args: Spawn):
        """Spawn one enemy."""

    capability = spawn_enemy.capability
    assert (capability.name, capability.description, capability.timeout_seconds) == (
        "spawn_enemy",
        "Spawn one enemy.",
        5,
    )
    assert capability.input_schema["required"] == ["enemyKind"]


def test_a_tool_that_cannot_work_is_refused_where_it_is_written():
    async def loose(count): ...

    async def fine(): ...

    with pytest.raises(TypeError, match="`count`"):
        tool()(loose)
    with pytest.raises(ValueError, match="Two tools are named fine"):
        Worker("twice", [tool()(fine), tool()(fine)])
