"""`piehost token`."""

import click

from pie_cli.host_choice import HostChoice
from pie_cli.quick_client import on_project_host
from pie_cli.subcommand import subcommand
from pie_cli.terminal import show_outcome


@subcommand("token")
@click.argument("role")
@click.option("--user", metavar="NAME", help="Whose it is. Without it, a new user is made up.")
@click.option("--expires-in", "seconds", type=click.IntRange(min=1), metavar="SECONDS", help="Without it, it lasts.")
@click.option("--revoke", is_flag=True, help="End the token that is given in place of ROLE, or all of --user's.")
def token_command(
    role: str, user: str | None, seconds: int | None, revoke: bool, host: HostChoice, as_json: bool
) -> None:
    """Print a token with the rights of ROLE: `player`, or one from pie.toml. Starts a host if the project has none."""
    is_token = "." in role or len(role) > 32  # No role's name is like that.
    if revoke and (seconds or is_token == bool(user)):
        raise click.UsageError("Give `--revoke TOKEN` for one token, or `ROLE --user NAME --revoke` for a user's.")
    if revoke:
        which = {"token": role} if is_token else {"role": role, "user": user}
        done = on_project_host(host, lambda client: client.call("pie_token_revoke", which))
        text = f"Revoked {'one token' if is_token else 'every token'} of {done['role']}:{done.get('user')}."
    else:
        wanted = {"role": role, "user": user, "expiresInSeconds": seconds}
        done = on_project_host(host, lambda client: client.call("token_create", wanted))
        text = done["token"]
    show_outcome(done, text, as_json=as_json)
