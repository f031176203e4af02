"""The command for a project's extensions."""

from pie_contracts.agent.commands import CommandResult
from pie_contracts.workers.extensions import ExtensionInfo, ExtensionList
from pie_host_chat.commands.invocation import Invocation, bullets, escaped, problems


async def extensions(invocation: Invocation) -> CommandResult:
    """List the extensions, or load them again."""
    found = await invocation.get(ExtensionList, "extensions_reload" if invocation.argument else "extensions_list")
    return invocation.reply(
        "Loaded the extensions again." if invocation.argument else "",
        bullets([_line(extension) for extension in found.extensions]) or "No extension is loaded.",
        problems(found.problems),
        ok=not found.problems,
    )


def _line(extension: ExtensionInfo) -> str:
    facts = [
        f"Tools: {', '.join(extension.tools) or 'none'}.",
        f"Hooks: {', '.join(extension.hooks) or 'none'}.",
        "An earlier version is in use." if extension.outdated else "",
        f"Its last failure: {extension.last_failure}" if extension.last_failure else "",
    ]
    return f"**{escaped(extension.name)}** ({escaped(extension.path)}). {escaped(' '.join(facts))}"
