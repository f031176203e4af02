"""Runs the checks, under one root object that is removed afterwards whatever happens."""

import importlib
import inspect
from collections.abc import Callable, Sequence

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.engines import EngineList
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.errors import did_you_mean
from pie_contracts.world.scene import Match
from pie_sdk.client import Client
from pie_sdk.testing.conformance.assertions import LackingError, Mismatch, Skipped, expect
from pie_sdk.testing.conformance.context import ROOT, Check, CheckContext
from pie_sdk.testing.conformance.report import SceneFinding, SceneReport

_GROUPS = ("queries", "edits", "batches", "units", "components", "undo", "screenshots", "watch", "frames", "reconnect")
_REQUIRED = (
    *("scene_query", "scene_object_inspect", "scene_object_edit", "scene_screenshot", "batches", "undo", "components"),
    *("components.mesh", "components.material", "components.light", "components.camera"),
)
_CHECK_SECONDS = 120
_MAX_CALLS_SHOWN = 4


async def check_scene(
    client: Client,
    *,
    world: str = AUTHORED,
    only: Sequence[str] = (),
    on_finding: Callable[[SceneFinding], None] = lambda _: None,
) -> SceneReport:
    """Test whichever provider has this world. `only` names checks, or groups of them such as "undo"."""
    checks = _chosen(only)
    engines = EngineList.model_validate(await client.call("engine_list")).engines
    ctx = CheckContext(client, world, next((each for each in engines if each.world == world), None))
    if "scene_query" not in ctx.lacks:  # A world that is not there is the caller's error, and no finding.
        await client.call("scene_query", {"world": world, "name": ctx.suffix})
    findings: list[SceneFinding] = []

    def passes(finding: SceneFinding) -> bool:
        findings.append(finding)
        on_finding(finding)
        return finding.status != "failed"

    if passes(await _run_check("required", _has_what_is_required, ctx)):
        try:
            for name, check in checks.items():
                if (set_up := await _run_check("set_up", _set_up, ctx)).status == "failed":
                    passes(set_up)  # Every check would fail in the same way.
                    break
                passes(await _run_check(name, check, ctx))
        finally:
            with trio.CancelScope(shield=True):
                passes(await _run_check("clean_up", _clean_up, ctx))
    return SceneReport(
        ok=all(each.status != "failed" for each in findings),
        provider=ctx.engine.title if ctx.engine else "The built-in scene",
        world=world,
        lacks=ctx.lacks,
        findings=findings,
    )


def _chosen(only: Sequence[str]) -> dict[str, Check]:
    # Imported only now, since they load Pillow, which most users of `testing` do not need.
    modules = {group: importlib.import_module(f"{__package__}.checks.{group}") for group in _GROUPS}
    checks = {
        f"{group}.{name}": function
        for group, module in modules.items()
        for name, function in vars(module).items()
        if inspect.iscoroutinefunction(function) and function.__module__ == module.__name__ and name[0] != "_"
    }
    for name in only:
        if name not in checks and name not in _GROUPS:
            hint = did_you_mean(name, [*_GROUPS, *checks]) or f" The groups are {', '.join(_GROUPS)}."
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f'The suite has no check "{name}".{hint}')
    return {name: check for name, check in checks.items() if not only or {name, name.partition(".")[0]} & set(only)}


async def _run_check(name: str, check: Check, ctx: CheckContext) -> SceneFinding:
    about = inspect.getdoc(check) or ""
    ctx.sent.clear()
    try:
        with trio.move_on_after(_CHECK_SECONDS):
            await check(ctx)
            return SceneFinding(check=name, status="passed", detail=about)
        expected, got = f"the check to end within {_CHECK_SECONDS} seconds", "no answer"
    except LackingError as reason:
        return SceneFinding(check=name, status="lacking", detail=str(reason))
    except Skipped as reason:
        return SceneFinding(check=name, status="skipped", detail=str(reason))
    except Mismatch as mismatch:
        expected, got = mismatch.expected, mismatch.got
    except PieError as error:
        expected, got = "a result", f"{error.code}: {error.message}"
    sent = ctx.sent[-_MAX_CALLS_SHOWN:]
    return SceneFinding(check=name, status="failed", detail=about, sent=sent, expected=expected, got=got)


async def _has_what_is_required(ctx: CheckContext) -> None:
    """It does not declare that it lacks queries, edits, batches, undo, the four basic components or screenshots."""
    expect("the required things that it lacks", [name for name in _REQUIRED if not ctx.has(name)], [])


async def _set_up(ctx: CheckContext) -> None:
    """Before each check, the suite's root is made anew, with one empty group under it."""
    await _destroy_test_objects(ctx)
    await ctx.edit(action="create", name=ctx.root, position=list(ROOT.position))
    await ctx.create("Group", parent=ctx.root)


async def _clean_up(ctx: CheckContext) -> None:
    """Nothing of the suite's is left in the scene."""
    await _destroy_test_objects(ctx)
    expect("what is left, for you to delete,", [each.path for each in await _leftovers(ctx)], [])


async def _destroy_test_objects(ctx: CheckContext) -> None:
    """By name, in case queries do not work. Then by query, since a faulty provider may have put objects anywhere."""
    await _destroy_if_there(ctx, ctx.root)
    for each in await _leftovers(ctx):
        await _destroy_if_there(ctx, each.id)


async def _leftovers(ctx: CheckContext) -> list[Match]:
    """The filter is applied again here, so that a provider that ignores it cannot cost the user an object."""
    found = await ctx.query(name=f"*{ctx.suffix}*", limit=500)
    return [each for each in found.results if ctx.suffix in each.name]


async def _destroy_if_there(ctx: CheckContext, target: str) -> None:
    try:
        await ctx.destroy(target)
    except PieError as error:
        if error.code not in (ErrorCode.NOT_FOUND, ErrorCode.AMBIGUOUS):
            raise
