"""`piehost skill-lint` and `piehost bundle`, which check a project's skills and bake them for players."""

import sys
from collections.abc import AsyncIterator
from pathlib import Path

import click

from pie_cli.host_choice import HostChoice
from pie_cli.hosts import private_host, running_host
from pie_cli.subcommand import subcommand
from pie_cli.terminal import show_outcome
from pie_contracts import PieError
from pie_contracts.agent.context import (
    BundleReport,
    BundleSkills,
    LintedSkill,
    LintReport,
    LintSkills,
    SkillFinding,
    SkillList,
)
from pie_contracts.errors import did_you_mean
from pie_contracts.host.catalog import Manifest
from pie_sdk import Client

_PATH = click.Path(path_type=Path)


@subcommand("skill-lint")
@click.argument("files", metavar="[FILE]...", nargs=-1, type=_PATH)
@click.option("--file", "more", multiple=True, type=_PATH, help="The same as FILE.")
@click.option("--probe", is_flag=True, help="Also check them against the project's running host.")
async def skill_lint_command(
    files: tuple[Path, ...], more: tuple[Path, ...], probe: bool, project: Path | None, as_json: bool
) -> None:
    """Check skills: the files or folders given, or else all of the project's. Exits with 1 if one has an error."""
    request = LintSkills(files=[str(file.absolute()) for file in (*files, *more)])
    host = running_host(HostChoice(project or Path.cwd())) if probe else private_host(["files"], project)
    async with host as client:
        report = LintReport.model_validate(await client.call("skills_lint", request))
        if probe:
            report.findings += [finding async for finding in probe_skills(client, report.skills)]
    errors = sum(finding.severity == "error" for finding in report.findings)
    totals = f"Skills read: {len(report.skills)}. Errors: {errors}. Warnings: {len(report.findings) - errors}."
    show_outcome({"ok": not errors, **report.wire()}, *_lines_of(report.findings), totals, as_json=as_json)
    if errors:
        sys.exit(1)


async def probe_skills(client: Client, skills: list[LintedSkill]) -> AsyncIterator[SkillFinding]:
    """What would go wrong if this host's agent followed the skills."""
    known = {capability.name for capability in Manifest.model_validate(await client.call("manifest")).capabilities}
    listing = SkillList.model_validate(await client.call("skills_list"))
    in_use = {Path(skill.entry).resolve() for skill in listing.skills}
    for skill in skills:
        if Path(skill.entry).resolve() not in in_use:
            cause = "the host does not use it. It is on no search path, or a later skill has its name."
            yield SkillFinding(severity="warning", message=f"{skill.entry}: {cause}")
        try:
            await client.call("read_file", {"path": skill.entry})
        except PieError as error:
            yield SkillFinding(severity="error", message=f"{skill.entry}: read_file cannot read it. {error.message}")
        for mention in skill.mentions:
            if mention.name not in known:
                advice = did_you_mean(mention.name, known) or " See `piehost manifest`."
                yield SkillFinding(
                    severity="error" if mention.called else "warning",
                    message=f'{skill.entry}, line {mention.line}: the host has no capability "{mention.name}".{advice}',
                )


@subcommand("bundle")
@click.argument("workspace", required=False, type=click.Path(file_okay=False, path_type=Path))
async def bundle_command(workspace: Path | None, project: Path | None, as_json: bool) -> None:
    """Bake the skills for players into WORKSPACE, the folder that ships with the game. The default is the project."""
    request = BundleSkills(workspace=str(workspace.absolute())) if workspace else BundleSkills()
    async with private_host(["files"], project) as client:
        report = BundleReport.model_validate(await client.call("skills_bundle", request))
    lines = [
        *_lines_of(report.findings),
        *(f"{skill.name}: {', '.join(skill.files)} ({skill.bytes:,} bytes)" for skill in report.skills),
        *(f"{name}: left out, as it is editor-only" for name in report.editor_only),
        *([report.prompt] if report.prompt else []),
        f"Wrote {report.path}. Skills: {len(report.skills)}." if report.path else "Nothing was written.",
    ]
    show_outcome({"ok": bool(report.path), **report.wire()}, *lines, as_json=as_json)
    if not report.path:
        sys.exit(1)


def _lines_of(findings: list[SkillFinding]) -> list[str]:
    return [f"{finding.severity}: {finding.message}" for finding in findings]
