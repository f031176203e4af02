"""What can be found wrong with a skill by reading it."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from pie_contracts import PieError
from pie_contracts.agent.context import LintedSkill, LintReport, Mention, SkillFinding
from pie_contracts.errors import did_you_mean
from pie_files.context.front_matter import MarkdownFile
from pie_files.context.markdown import located, read_bytes
from pie_files.context.packing import Withheld, pack_skill
from pie_files.context.player_prompt import fit_skills
from pie_files.context.player_skills import player_skills
from pie_files.context.skill import ENTRY, SkillFile, name_by_place, parse_skill
from pie_files.context.skill_search import PACKAGED, SkillSearch, entries_in
from pie_files.formats.text import valid_unicode

MAX_DESCRIPTION = 1024

_OUR_KEYS = ("pie-delivery", "pie-needs", "pie-prompt")
_NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(?:-[a-z0-9]+)*")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_CODE = re.compile(r"`+[^`]*`+")
_LINK = re.compile(r"(?:\]\(|^ {0,3}\[[^\]^]+\]:)\s*(?:<([^<>]+)>|((?:[^\s()]|\([^\s()]*\))+))")
_NOT_RELATIVE = re.compile(r"[A-Za-z][\w+.-]*:|[/#~]")
_UNPREFIXED_CALL = re.compile(rb"""\bruntime\.call\(\s*["'`](?!CS\.)""")
_SNAKE = r"[a-z][a-z0-9]*(?:_[a-z0-9]+)+"
_QUOTED = re.compile(rf"`({_SNAKE})`")
_CALLED = re.compile(
    r"(?:piehost (?:tool|rpc) |--tool[ =]|/(?:tool|rpc)/)([a-z][a-z0-9_]*)\b"
    rf"|\b(?i:call|invoke|run|use|tool|capability) `({_SNAKE})`"
    rf"|`({_SNAKE})` (?:tool|capability)\b"
)


def lint(project: Path, files: list[str]) -> LintReport:
    search = SkillSearch(project)
    report = LintReport(skills=[], findings=[])
    if files:
        entries = [entry for file in files for entry in _entries_at(project / file, report)]
    else:
        entries = [entry for entry in search.entries() if not entry.is_relative_to(PACKAGED)]
        report.findings += [SkillFinding(severity="error", message=problem) for problem in search.problems]
    for entry in dict.fromkeys(entries):
        try:
            file = parse_skill(read_bytes(entry), entry)
            if not files:
                file = replace(file, skill=search.load(entry))
        except PieError as error:
            report.findings.append(SkillFinding(severity="error", message=error.message))
            continue
        report.skills.append(LintedSkill(entry=file.skill.entry, mentions=_mentions(file.document)))
        report.findings += [*_check_fields(file), *_check_links(file.document), *_check_shipping(file, project)]
    if not files:
        prompted = [
            each for each in player_skills(SkillSearch(project)) if each.skill.in_prompt and not each.skill.needs
        ]
        if (fitted := fit_skills(prompted, can_read=True)).is_cut:
            report.findings.append(SkillFinding(severity="warning", message=fitted.summary()))
    return report


def _entries_at(path: Path, report: LintReport) -> list[Path]:
    try:
        entries = entries_in(path)
    except NotADirectoryError:
        return [path]
    except (OSError, ValueError) as error:
        report.findings.append(_error(path, None, f"{getattr(error, 'strerror', error)}. Check the path."))
        return []
    if not entries:
        report.findings.append(_error(path, None, "there is no SKILL.md or other skill in this folder."))
    return entries


def _error(path: Path, line: int | None, text: str) -> SkillFinding:
    return SkillFinding(severity="error", message=located(path, line, text).encode(errors="backslashreplace").decode())


def _warning(path: Path, line: int | None, text: str) -> SkillFinding:
    return _error(path, line, text).model_copy(update={"severity": "warning"})


def _check_fields(file: SkillFile) -> Iterator[SkillFinding]:
    skill, document, entry = file.skill, file.document, file.document.path
    lines = {field.key: field.line for field in document.fields}
    if not file.described:
        advice = "Between two lines of `---` at the top, add `description:` and say when to use the skill."
        yield _error(entry, lines.get("description", 1), f"the front matter has no description. {advice}")
    elif len(skill.description) > MAX_DESCRIPTION:
        text = f"the description is sent with every request. Shorten it to {MAX_DESCRIPTION} characters."
        yield _warning(entry, lines["description"], text)
    if "name" not in lines:
        yield _warning(entry, 1, f"the front matter has no name. Add `name: {skill.name}`.")
    elif skill.name != name_by_place(entry):
        text = f'the name is "{skill.name}", but it is filed as "{name_by_place(entry)}". Make them the same.'
        yield _warning(entry, lines["name"], text)
    if not _NAME.fullmatch(skill.name):
        text = f'"{skill.name}" is not a portable name. Use up to 64 lowercase letters, digits and single hyphens.'
        yield _error(entry, lines.get("name", 1), text)
    for key, line in lines.items():
        if key not in _OUR_KEYS and (key.startswith("pie-") or key == "delivery"):
            yield _error(entry, line, f"`{key}` is not a field, and is ignored.{did_you_mean(key, _OUR_KEYS)}")
    if not document.body.strip():
        yield _error(entry, document.body_line, "there are no instructions. Write them after the front matter.")


def _prose(document: MarkdownFile) -> Iterator[tuple[int, str]]:
    """The numbered lines of the body, without their code."""
    fence = ""
    for number, line in enumerate(document.body.split("\n"), document.body_line):
        if (match := _FENCE.match(line)) and match[1].startswith(fence):
            fence = "" if fence else match[1]
        elif not fence:
            yield number, _CODE.sub("", line)


def _check_links(document: MarkdownFile) -> Iterator[SkillFinding]:
    for number, line in _prose(document):
        for match in _LINK.finditer(line):
            target = match[1] or match[2]
            path = document.path.parent / unquote(target.partition("#")[0])
            if not _NOT_RELATIVE.match(target) and not os.path.exists(path):  # noqa: PTH110 - never raises
                yield _error(
                    document.path, number, f'the link "{target}" leads nowhere. Add the file, or fix the link.'
                )


def _check_shipping(file: SkillFile, project: Path) -> Iterator[SkillFinding]:
    """What would keep a skill from players is an error if it is meant for them, and otherwise a warning."""
    entry, ships = file.document.path, file.skill.delivery != "editor-only"
    packed = pack_skill(entry, Withheld(project))
    for fault in packed.faults:
        yield SkillFinding(severity="error" if ships else "warning", message=valid_unicode(fault))
    if not ships:
        return
    for path in packed.hidden:
        yield _warning(path, None, "players do not get it, since its name begins with a dot.")
    for name, data in packed.files.items():
        if call := _UNPREFIXED_CALL.search(data):
            text = "runtime.call is given a path that lacks `CS.`, which a Unity player needs to find a C# type."
            path = entry if name == ENTRY else entry.parent / name
            yield _warning(path, data.count(b"\n", 0, call.start()) + 1, text)


def _mentions(document: MarkdownFile) -> list[Mention]:
    lines = list(enumerate(document.body.split("\n"), document.body_line))
    first: dict[str, Mention] = {}
    for pattern in _CALLED, _QUOTED:
        for number, line in lines:
            for match in pattern.finditer(line):
                name = "".join(match.groups(""))
                first.setdefault(name, Mention(name=name, line=number, called=pattern is _CALLED))
    return sorted(first.values(), key=lambda mention: mention.line)
