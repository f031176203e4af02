"""Running the checks, under one root that is taken away again whatever happens."""

import inspect
import secrets
from collections.abc import Awaitable, Callable, Sequence

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.engines import EngineList
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.errors import did_you_mean
from pie_contracts.world.scene import Match
from pie_sdk.client import Client
from pie_sdk.testing.conformance.report import Finding, SceneReport
from pie_sdk.testing.conformance.trial import ROOT, Lacking, Mismatch, Skipped, Subject, Trial, expect

Check = Callable[[Trial], Awaitable[None]]

_REQUIRED = (
    *("scene_query", "scene_object_inspect", "scene_object_edit", "scene_screenshot", "batches", "undo", "components"),
    *("components.mesh", "components.material", "components.light", "components.camera"),
)
_CHECK_SECONDS = 120
_CALLS_SHOWN = 4


async def check_scene(
    client: Client,
    *,
    world: str = AUTHORED,
    only: Sequence[str] = (),
    on_finding: Callable[[Finding], None] = lambda _: None,
) -> SceneReport:
    """Test whichever provider has this world. `only` names checks, or groups of them such as "undo"."""
    checks = _chosen(only)
    engines = EngineList.model_validate(await client.call("engine_list")).engines
    subject = Subject(
        client, world, next((each for each in engines if each.world == world), None), secrets.token_hex(4)
    )
    if "scene_query" not in subject.lacks:  # A world that is not there is the caller's error, and no finding.
        await client.call("scene_query", {"world": world, "name": subject.mark})
    findings: list[Finding] = []

    def passes(finding: Finding) -> bool:
        findings.append(finding)
        on_finding(finding)
        return finding.status != "failed"

    if passes(await _find("required", _has_what_is_required, subject)):
        try:
            for name, check in checks.items():
                if (set_up := await _find("set_up", _set_up, subject)).status == "failed":
                    passes(set_up)  # Every check would fail in the same way.
                    break
                passes(await _find(name, check, subject))
        finally:
            with trio.CancelScope(shield=True):
                passes(await _find("clean_up", _clean_up, subject))
    return SceneReport(
        ok=all(each.status != "failed" for each in findings),
        provider=subject.engine.title if subject.engine else "The built-in scene",
        world=world,
        lacks=subject.lacks,
        findings=findings,
    )


def _chosen(only: Sequence[str]) -> dict[str, Check]:
    from pie_sdk.testing.conformance.checks import (
        GROUPS,  # They load Pillow, which most users of `testing` do not need.
    )

    checks = {
        f"{group.__name__.rpartition('.')[2]}.{name}": function
        for group in GROUPS
        for name, function in vars(group).items()
        if inspect.iscoroutinefunction(function) and function.__module__ == group.__name__ and name[0] != "_"
    }
    groups = dict.fromkeys(name.partition(".")[0] for name in checks)
    for name in only:
        if name not in checks and name not in groups:
            hint = did_you_mean(name, [*groups, *checks]) or f" The groups are {', '.join(groups)}."
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f'The suite has no check "{name}".{hint}')
    return {name: check for name, check in checks.items() if not only or {name, name.partition(".")[0]} & set(only)}


async def _find(name: str, check: Check, subject: Subject) -> Finding:
    trial, about = Trial(subject), inspect.getdoc(check) or ""
    try:
        with trio.move_on_after(_CHECK_SECONDS):
            await check(trial)
            return Finding(check=name, status="passed", detail=about)
        expected, got = f"the check to end within {_CHECK_SECONDS} seconds", "no answer"
    except (Lacking, Skipped) as reason:
        return Finding(check=name, status="lacking" if isinstance(reason, Lacking) else "skipped", detail=str(reason))
    except Mismatch as mismatch:
        expected, got = mismatch.expected, mismatch.got
    except PieError as error:
        expected, got = "a result", f"{error.code}: {error.message}"
    sent = trial.sent[-_CALLS_SHOWN:]
    return Finding(check=name, status="failed", detail=about, sent=sent, expected=expected, got=got)


async def _has_what_is_required(trial: Trial) -> None:
    """It does not declare that it lacks queries, edits, batches, undo, the four basic components or screenshots."""
    expect("the required things that it lacks", [name for name in _REQUIRED if not trial.has(name)], [])


async def _set_up(trial: Trial) -> None:
    """Before each check, the suite's root is made anew, with one empty group under it."""
    await _sweep(trial)
    await trial.edit(action="create", name=trial.root, position=list(ROOT.position))
    await trial.create("Group", parent=trial.root)


async def _clean_up(trial: Trial) -> None:
    """Nothing of the suite's is left in the scene."""
    await _sweep(trial)
    expect("what is left, for you to delete,", [each.path for each in await _leavings(trial)], [])


async def _sweep(trial: Trial) -> None:
    """By name, in case queries do not work. Then by query, since a faulty provider may have put objects anywhere."""
    await _destroy_if_there(trial, trial.root)
    for each in await _leavings(trial):
        await _destroy_if_there(trial, each.id)


async def _leavings(trial: Trial) -> list[Match]:
    """The filter is applied again here, so that a provider that ignores it cannot cost the user an object."""
    found = await trial.query(name=f"*{trial.subject.mark}*", limit=500)
    return [each for each in found.results if trial.subject.mark in each.name]


async def _destroy_if_there(trial: Trial, target: str) -> None:
    try:
        await trial.destroy(target)
    except PieError as error:
        if error.code not in (ErrorCode.NOT_FOUND, ErrorCode.AMBIGUOUS):
            raise
