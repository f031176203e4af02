"""`piehost bundle`."""

import sys
from pathlib import Path

import click

from pie_cli.hosts import private_host
from pie_cli.subcommand import subcommand
from pie_cli.terminal import show, show_json
from pie_contracts.agent.context import BundleReport, BundleSkills


@subcommand("bundle")
@click.argument("workspace", required=False, type=click.Path(file_okay=False, path_type=Path))
async def bundle_command(workspace: Path | None, project: Path | None, as_json: bool) -> None:
    """Bake the skills for players into WORKSPACE, the folder that ships with the game. The default is the project."""
    request = BundleSkills(workspace=str(workspace.absolute())) if workspace else BundleSkills()
    async with private_host(["files"], project) as client:
        report = BundleReport.model_validate(await client.call("skills_bundle", request))
    if as_json:
        show_json({"ok": bool(report.path), **report.wire()})
    else:
        for finding in report.findings:
            show(f"{finding.severity}: {finding.message}")
        for skill in report.skills:
            show(f"{skill.name}: {', '.join(skill.files)} ({skill.bytes:,} bytes)")
        for name in report.editor_only:
            show(f"{name}: left out, as it is editor-only")
        if report.prompt:
            show(report.prompt)
        show(f"Wrote {report.path}. Skills: {len(report.skills)}." if report.path else "Nothing was written.")
    if not report.path:
        sys.exit(1)
