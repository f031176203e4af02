"""`piehost audit`. It reads the log's files itself, so it works the same with a host and without one."""

import re
import time
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, get_args

import click

from pie_cli.host_choice import HostChoice, stored_state
from pie_cli.subcommand import subcommand
from pie_cli.terminal import show_json, tell
from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.wire import Origin
from pie_contracts.host.audit import AuditFilter, AuditFormat, Decision
from pie_host_project.audit.files import audit_folder, find_entries, read_page
from pie_host_project.audit.formats import SUFFIXES, render
from pie_host_storage.atomic import writing

_DEFAULT_LIMIT = 50
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def _parse_time(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    if age := re.fullmatch(r"(\d{1,9})([smhd])", text):
        return time.time() - int(age[1]) * _UNIT_SECONDS[age[2]]
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError, OSError):
        raise click.BadParameter(f'{text!r} is not an age such as 10m, or a time such as "2026-09-11 10:30".') from None


def _format_of(output: Path | None) -> AuditFormat:
    formats: dict[str, AuditFormat] = {suffix: form for form, suffix in SUFFIXES.items()}
    suffix = output.suffix.lower() if output else ""
    if suffix not in (*formats, "", ".log"):
        message = f"No format ends in {suffix}. Use one of {', '.join(formats)}, or give --format."
        raise PieError(ErrorCode.INVALID_ARGUMENTS, message)
    return formats.get(suffix, "text")


@subcommand("audit")
@click.option("--tool", help="Only this capability. * stands for any text.")
@click.option("--caller", help="Only this caller, such as agent.")
@click.option("--origin", type=click.Choice(get_args(Origin)), help="Only a person's calls, or a model's.")
@click.option("--session", "session_id", help="Only this session.")
@click.option("--turn", "client_turn_id", help="Only this turn.")
@click.option("--decision", type=click.Choice(get_args(Decision)), help="Only calls with this decision.")
@click.option("--failed/--succeeded", default=None, help="Only what failed or has no end, or only the rest.")
@click.option("--since", metavar="WHEN", callback=_parse_time, help="An age (30s, 10m, 2h, 7d), or a date and time.")
@click.option("--until", metavar="WHEN", callback=_parse_time, help="As --since.")
@click.option("--text", help="Only entries that have this text, in any case.")
@click.option("--sums/--no-sums", default=True, help="Whether to show the sums of frequent calls.")
@click.option("--before", type=int, metavar="NUMBER", help="Only entries older than this one.")
@click.option(
    "--limit", "-n", type=click.IntRange(1, 10**9), help=f"The newest N.  [default: {_DEFAULT_LIMIT}; exports: all]"
)
@click.option("--format", "form", type=click.Choice(list(SUFFIXES)), help="Export in this format.")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Export to this file.")
async def audit_command(
    limit: int | None,
    form: AuditFormat | None,
    output: Path | None,
    host: HostChoice,
    as_json: bool,
    **filters: Any,
) -> None:
    """Show or export the log of every call. The host need not be running."""
    if as_json and (form or output):
        raise PieError(ErrorCode.INVALID_ARGUMENTS, "--json prints one page. To export JSON, use --format jsonl alone.")
    state, wanted = stored_state(host), AuditFilter(**filters)
    if form or output:
        text, count = render(islice(find_entries(state, wanted), limit), form or _format_of(output))
        if output:
            with writing(output):
                output.touch(0o600)
                output.write_bytes(text.encode())
            tell(f"Wrote {count:,} {'entry' if count == 1 else 'entries'} to {output}.")
        else:
            click.echo(text.encode(), nl=False)
        return
    page = read_page(state, wanted, limit or _DEFAULT_LIMIT)
    if as_json:
        show_json(page)
    elif page.entries:
        click.echo(render(reversed(page.entries), "text")[0], nl=False)
        if page.before:
            tell(f"There are older entries. Add --before {page.before} to see them.", dim=True)
    else:
        tell(f"No entry in {audit_folder(state)} matches.")
