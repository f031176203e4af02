"""Playtests' outcomes as JUnit XML, in the form that Jenkins, GitLab and GitHub's actions read."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pie_cli.playtests.runs import Run
from pie_cli.terminal import plain
from pie_host_storage.atomic import writing

_NOT_CHARACTERS = re.compile("[\ud800-\udfff\ufffe\uffff]")


def write_junit(runs: Sequence[Run], path: Path) -> None:
    """A suite for each file, and a case for each of its seeds."""
    root = Element("testsuites", {"name": "playtests"} | _totals(runs))
    by_file: dict[str, list[Run]] = {}
    for run in runs:
        by_file.setdefault(run.name, []).append(run)
    for name, its_runs in by_file.items():
        suite = _add(root, "testsuite", name=name, file=name, skipped="0", **_totals(its_runs))
        for run in its_runs:
            _add_case(suite, run)
    ElementTree.indent(root)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n")


def _totals(runs: Sequence[Run]) -> dict[str, str]:
    return {
        "tests": str(len(runs)),
        "failures": str(sum(bool(run.result and run.result.failure) for run in runs)),
        "errors": str(sum(not run.result for run in runs)),
        "time": _seconds(runs),
    }


def _seconds(runs: Sequence[Run]) -> str:
    return f"{sum(run.result.duration_ms for run in runs if run.result) / 1000:.3f}"


def _add_case(suite: Element, run: Run) -> None:
    name = f"{run.path.stem}, seed {run.seed}"
    case = _add(suite, "testcase", classname=run.name, name=name, time=_seconds([run]))
    if not (result := run.result):
        code, message = (run.error.code, run.error.message) if run.error else ("CANCELLED", "The command was stopped.")
        _add(case, "error", message, type=code, message=message)
        return
    if result.failure:
        _add(case, "failure", result.summary, type=result.failure.code, message=result.failure.message)
    lines = [*result.logs, *result.warnings, *([f"stateHash {result.state_hash}"] if result.state_hash else [])]
    lines += [f"[[ATTACHMENT|{shot.path}]]" for shot in [*result.screenshots, result.filmstrip] if shot]
    _add(case, "system-out", "\n".join(lines))


def _add(parent: Element, tag: str, text: str = "", /, **attributes: str) -> Element:
    element = ElementTree.SubElement(parent, tag, {name: _legal(value) for name, value in attributes.items()})
    element.text = _legal(text)
    return element


def _legal(text: str) -> str:
    """XML has no way to hold a control character, so each is spelled out, as in a terminal."""
    return _NOT_CHARACTERS.sub(lambda match: f"\\u{ord(match[0]):04x}", plain(text))
