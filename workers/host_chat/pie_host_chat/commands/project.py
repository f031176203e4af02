"""The commands for what a project gives the agent: its skills, its extensions and its AGENTS.md."""

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.commands import CommandResult
from pie_contracts.agent.context import SkillList
from pie_contracts.agent.messages import Text
from pie_contracts.workers.extensions import ExtensionInfo, ExtensionList
from pie_contracts.workers.files import FileContent, ProjectInfo, ReadFile, WriteFile
from pie_host_chat.commands.context import CommandContext, bullets, escaped, problems

_AGENTS = "AGENTS.md"
_MAX_ENTRIES = 40
_GENERATED = {
    "unity": ["Library", "Temp", "Logs", "obj", "UserSettings"],
    "godot": [".godot"],
    "unreal": ["Binaries", "Intermediate", "Saved", "DerivedDataCache"],
}
_ENGINE_RULES = {
    "unity": "Move, rename and delete an asset together with its `.meta` file.",
    "godot": "Move, rename and delete a resource together with its `.import` or `.uid` file.",
    "unreal": "`.uasset` and `.umap` files are binary. Change them only in the editor.",
}
_RULES = [
    "Read a file before you change it, and follow the style of the code around it.",
    "Change the level with the scene tools, not by editing the files in `pie/scenes/`.",
    "Ask before you delete anything that you did not make.",
    "Check a change before you call it done, and say what you did not check.",
]


async def skills(context: CommandContext) -> CommandResult:
    """List the skills, or read them again."""
    found = await context.get(SkillList, "skills_reload" if context.argument else "skills_list")
    lines = [f"**{escaped(skill.name)}:** {escaped(skill.description)}" for skill in found.skills]
    return context.reply(
        "Read the skills again." if context.argument else "",
        bullets(lines) or "There are no skills.",
        problems(found.problems),
        ok=not found.problems,
    )


async def extensions(context: CommandContext) -> CommandResult:
    """List the extensions, or load them again."""
    found = await context.get(ExtensionList, "extensions_reload" if context.argument else "extensions_list")
    return context.reply(
        "Loaded the extensions again." if context.argument else "",
        bullets([_extension_line(extension) for extension in found.extensions]) or "No extension is loaded.",
        problems(found.problems),
        ok=not found.problems,
    )


def _extension_line(extension: ExtensionInfo) -> str:
    facts = [
        f"Tools: {', '.join(extension.tools) or 'none'}.",
        f"Hooks: {', '.join(extension.hooks) or 'none'}.",
        "An earlier version is in use." if extension.outdated else "",
        f"Its last failure: {extension.last_failure}" if extension.last_failure else "",
    ]
    return f"**{escaped(extension.name)}** ({escaped(extension.path)}). {escaped(' '.join(facts))}"


async def memory(context: CommandContext) -> CommandResult:
    """Show the project's AGENTS.md."""
    if not (file := await _read(context, _AGENTS)):
        return context.reply("This project has no AGENTS.md. Type `/init` to write one.")
    return context.reply(text_in(file))


async def init(context: CommandContext) -> CommandResult:
    """Write an AGENTS.md for this project. `replace` keeps a copy of the old one."""
    old = await _read(context, _AGENTS)
    if old and not context.argument:
        advice = "`/memory` shows it, and `/init replace` writes a new one and keeps a copy."
        return context.reply(f"This project has an AGENTS.md already. {advice}", ok=False)
    text = _first_draft(await context.get(ProjectInfo, "project_inspect"))
    kept = f"The old one is in `{await _keep_copy(context, old)}`." if old else ""
    await context.call.call("write_file", WriteFile(root="project", path=_AGENTS, content=text))
    return context.reply("Wrote AGENTS.md. It applies from your next message. Add your own conventions to it.", kept)


def text_in(file: FileContent) -> str:
    return next((block.text for block in file.content if isinstance(block, Text)), "")


async def _read(context: CommandContext, path: str) -> FileContent | None:
    """None if the file is missing or empty."""
    try:
        file = await context.get(FileContent, "read_file", ReadFile(root="project", path=path))
    except PieError as error:
        if error.code == ErrorCode.NOT_FOUND:
            return None
        raise
    return None if file.total_lines == 0 else file


async def _keep_copy(context: CommandContext, old: FileContent) -> str:
    text = text_in(old)
    if old.truncated or "\N{REPLACEMENT CHARACTER}" in text:
        problem = "AGENTS.md is too long to copy, or is not UTF-8, so it was left alone."
        raise PieError(ErrorCode.INVALID_FILE, f"{problem} Rename it, and type /init again.")
    number = 1
    while await _read(context, name := f"{_AGENTS}.{number}.bak"):
        number += 1
    await context.call.call("write_file", WriteFile(root="project", path=name, content=text))
    return name


def _first_draft(project: ProjectInfo) -> str:
    kind = project.kind or ""
    generated = _GENERATED.get(kind, [])
    entries = [
        entry
        for entry in project.entries
        if not entry.startswith((".", _AGENTS)) and entry.rstrip("/") not in generated
    ]
    rules = list(_RULES)
    if generated:
        rules += [_ENGINE_RULES[kind], f"Leave what the engine generates alone: {', '.join(generated)}."]
    sections = [
        f"# {project.name}",
        f"{f'Made with {kind.title()}. ' * bool(kind)}The agent reads this file at every turn. Keep it short and true.",
        "## Layout" if entries else "",
        bullets([f"`{entry}`" for entry in entries[:_MAX_ENTRIES]]),
        "## Conventions",
        bullets(rules),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"
