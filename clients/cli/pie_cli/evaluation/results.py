"""What a run reports: each task's result, and their sums by kind and by part."""

import statistics
from collections.abc import Sequence
from typing import get_args

from pydantic import Field

from pie_cli.evaluation.task_format import Kind, Part
from pie_cli.terminal import show, show_table
from pie_contracts import JsonObject, Model

_FAULTS_SHOWN = 4


class TaskResult(Model):
    """How an agent did on one task."""

    name: str
    kind: Kind
    part: Part
    passed: bool = False
    misses: list[str] = Field(default=[], description="What was asked for and not done.")
    wrong_edits: list[str] = Field(default=[], description="What was done and not asked for.")
    error: str | None = Field(default=None, description="Why the agent did not finish.")
    failed_calls: int = 0
    tokens: int | None = None
    cost: float | None = None
    seconds: float = Field(default=0, description="The agent's own, without setting up or grading.")
    prompts: list[str] = []
    replies: list[str] = []


class Score(Model):
    """The totals for a group of tasks."""

    passed: int
    total: int
    wrong_edits: int = Field(description="How many tasks had one or more.")
    failed_calls: int
    tokens: int | None
    cost: float | None
    seconds: float
    median_seconds: float | None


def score(results: Sequence[TaskResult]) -> Score:
    metered = [each for each in results if each.tokens is not None]
    seconds = [each.seconds for each in results]
    return Score(
        passed=sum(each.passed for each in results),
        total=len(results),
        wrong_edits=sum(bool(each.wrong_edits) for each in results),
        failed_calls=sum(each.failed_calls for each in results),
        tokens=sum(each.tokens or 0 for each in metered) if metered else None,
        cost=round(sum(each.cost or 0 for each in metered), 6) if metered else None,
        seconds=round(sum(seconds), 2),
        median_seconds=round(statistics.median(seconds), 2) if seconds else None,
    )


def _group_by(attribute: str, results: Sequence[TaskResult]) -> dict[str, Sequence[TaskResult]]:
    """In the order in which the attribute's type lists its values. Empty groups are left out."""
    values = get_args(TaskResult.model_fields[attribute].annotation)
    groups = {value: [each for each in results if getattr(each, attribute) == value] for value in values}
    return {value: group for value, group in groups.items() if group}


def report(agent: str, results: Sequence[TaskResult], planned: int) -> JsonObject:
    def by_kind(some: Sequence[TaskResult]) -> JsonObject:
        kinds = {kind: score(group).wire() for kind, group in _group_by("kind", some).items()}
        return score(some).wire() | {"kinds": kinds}

    return {
        "agent": agent,
        **by_kind(results),
        "notRun": planned - len(results),
        "parts": {part: by_kind(group) for part, group in _group_by("part", results).items()},
        "tasks": [each.wire() for each in results],
    }


def show_result(result: TaskResult) -> None:
    verdict = "PASS" if result.passed else "WRONG" if result.wrong_edits else "FAIL"
    figures = [f"{result.seconds:.1f} s"]
    figures += [f"{result.tokens:,} tokens"] if result.tokens else []
    figures += [f"cost {result.cost:.4f}"] if result.cost else []
    figures += [f"failed calls: {result.failed_calls}"] if result.failed_calls else []
    show(f"{verdict:5}  {result.name}  ({', '.join(figures)})")
    if not result.passed and result.part != "held-out":  # Whoever tunes the agent must not learn what those ask.
        faults = [*filter(None, [result.error]), *result.wrong_edits, *result.misses]
        if len(faults) > _FAULTS_SHOWN:
            faults[_FAULTS_SHOWN:] = [f"And {len(faults) - _FAULTS_SHOWN} more."]
        for line in (f"Prompt: {result.prompts[-1]}", f"Reply: {result.replies[-1]}", *faults):
            show(f"       {' '.join(line.split()):.300}")


def show_scores(agent: str, results: Sequence[TaskResult], planned: int) -> None:
    parts, rows = _group_by("part", results), []
    if len(parts) > 1:
        parts["both"] = results
    for part, in_part in parts.items():
        rows += [_row(part, kind, group) for kind, group in (_group_by("kind", in_part) | {"all": in_part}).items()]
    show("")
    show_table(["PART", "KIND", "PASSED", "WRONG EDITS", "FAILED CALLS", "TOKENS", "COST", "SECONDS", "MEDIAN"], rows)
    not_run = f" {planned - len(results)} more were not run." if len(results) < planned else ""
    show(f"\n{agent} passed {score(results).passed} of {len(results)}.{not_run}")


def _row(part: str, kind: str, results: Sequence[TaskResult]) -> list[object]:
    sums = score(results)
    passed = f"{sums.passed}/{sums.total} ({sums.passed / sums.total:.0%})"
    tokens, cost = (None, None) if sums.tokens is None else (f"{sums.tokens:,}", f"{sums.cost:.4f}")
    seconds = [f"{sums.seconds:.1f}", f"{sums.median_seconds:.1f}"]
    return [part, kind, passed, sums.wrong_edits, sums.failed_calls, tokens, cost, *seconds]
