"""Bundling a project's skills into a workspace: all that are meant for players, or none."""

from pathlib import Path

from pie_contracts.agent.context import BundledSkill, BundleReport, SkillFinding
from pie_files.context.bundle_file import write_bundle
from pie_files.context.lint import lint
from pie_files.context.packing import Withheld, pack_skill
from pie_files.context.player_prompt import fit_skills
from pie_files.context.player_skills import unbundled
from pie_files.context.skill_search import SkillSearch


def bundle_skills(project: Path, workspace: Path) -> BundleReport:
    search = SkillSearch(project)
    skills = search.skills(search.own_entries()).skills
    shipped = [skill for skill in skills if skill.delivery != "editor-only"]
    findings = [SkillFinding(severity="error", message=problem) for problem in search.problems]
    if shipped:
        findings += lint(project, [skill.entry for skill in shipped]).findings
    withheld = Withheld(project)
    packed = {skill.name: pack_skill(Path(skill.entry), withheld) for skill in shipped}
    bundle = {name: each.files for name, each in packed.items()}
    sound = not any(finding.severity == "error" for finding in findings)
    prompted = [each for each in unbundled(bundle, search) if each.skill.in_prompt] if sound else []
    return BundleReport(
        path=str(write_bundle(workspace, bundle)) if sound else None,
        skills=[
            BundledSkill(name=name, files=list(files), bytes=sum(map(len, files.values())))
            for name, files in bundle.items()
            if sound
        ],
        prompt=fit_skills(prompted, can_read=True).summary() if prompted else None,
        editor_only=[skill.name for skill in skills if skill.name not in bundle],
        findings=findings,
    )
