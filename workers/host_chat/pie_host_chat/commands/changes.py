"""The commands that show a turn's changes and take them back."""

import re

from pie_contracts.agent.commands import CommandResult
from pie_contracts.host.undo import Diff, Difference, InTurn
from pie_host_chat.commands.context import CommandContext, bullets, escaped


async def diff(context: CommandContext) -> CommandResult:
    """Show what the latest turn changed, or another."""
    found = await context.get(Diff, "turn_diff", _turn(context))
    conflicts = [f"**Conflict:** {escaped(f'{each.subject} {each.message}')}" for each in found.conflicts]
    return context.reply(escaped(found.summary), *map(_in_full, found.changes), _rest(found), bullets(conflicts))


async def undo(context: CommandContext) -> CommandResult:
    """Take back what the latest turn changed, or another. Again, it takes back the turn before."""
    done = await context.get(Diff, "turn_rewind", _turn(context))
    return context.reply(escaped(done.summary), bullets([_heading(each) for each in done.changes]), _rest(done))


def _turn(context: CommandContext) -> InTurn:
    return InTurn(client_turn_id=context.argument or None, session_id=context.session_id)


def _heading(change: Difference) -> str:
    return f"{change.action} **{escaped(change.subject)}**"


def _in_full(change: Difference) -> str:
    if not change.diff:
        return _heading(change)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", change.diff))])
    return f"{_heading(change)}\n\n{fence}diff\n{change.diff}\n{fence}"


def _rest(found: Diff) -> str:
    more = [f"and {found.total - len(found.changes):,} more"] if found.total > len(found.changes) else []
    return bullets(more + [f"**Stays:** {escaped(f'{each.name}: {each.detail}')}" for each in found.not_undoable])
