"""The `piehost` command and its subcommands."""

import importlib
import io
import os
import re
import sys
from pathlib import Path

import click

from pie_cli.service import act_as_init

# Each is imported only when it is used, so that no subcommand starts more slowly for another's libraries.
_MODULES = {
    "up": "commands.up",
    "ask": "commands.ask",
    "chat": "commands.chat",
    "tool": "commands.calls",
    "rpc": "commands.calls",
    "health": "commands.status",
    "manifest": "commands.status",
    "instances": "commands.status",
    "workers": "commands.status",
    "restart": "commands.status",
    "logs": "commands.status",
    "model": "commands.models",
    "tools": "commands.tools",
    "trust": "commands.trust",
    "engines": "commands.engines",
    "token": "commands.token",
    "audit": "commands.audit",
    "mcp": "commands.mcp",
    "init": "commands.init",
    "playtest": "commands.playtest",
    "eval": "evaluation.command",
    "skill-lint": "commands.skills",
    "bundle": "commands.skills",
    "doctor": "commands.doctor",
}


class _Subcommands(click.Group):
    """A group that imports each subcommand when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            if ctx.resilient_parsing:
                return None
            from pie_contracts.errors import did_you_mean

            ctx.fail(f'There is no command "{cmd_name}".{did_you_mean(cmd_name, _MODULES)}')
        command: click.Command = getattr(
            importlib.import_module(f"pie_cli.{_MODULES[cmd_name]}"), f"{cmd_name.replace('-', '_')}_command"
        )
        return command


@click.group(cls=_Subcommands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="pie-host")
def piehost() -> None:
    """An agent that builds, tests and plays inside a game world. Alone, it is `piehost up --browser`."""


def main() -> None:
    act_as_init()
    for name in "stdin", "stdout", "stderr":
        if getattr(sys, name) is None:  # It was closed. In this order, each gets its own descriptor back.
            setattr(sys, name, Path(os.devnull).open("r" if name == "stdin" else "w"))  # noqa: SIM115
    if sys.platform == "win32" and sys.stdin.isatty() and isinstance(getattr(sys.stdin.buffer, "raw", None), io.FileIO):
        from pie_host_process.parent_pipe import take_stdin

        os.close(take_stdin())  # It is NUL, which Windows calls a terminal. Nobody is there to answer a question.
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # A pipe on Windows would otherwise choke on an object's name.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = sys.argv[1:]
    if broken := next((word for word in arguments if re.search("[\ud800-\udfff]", word)), None):
        sys.exit(f"The argument {broken!a} is not valid text. Check your terminal's encoding.")
    if arguments and arguments[0].startswith("-") and any(word.partition("=")[0] == "--mode" for word in arguments):
        from pie_cli.pi_mode import pi_mode_command

        pi_mode_command(arguments, prog_name="piehost", windows_expand_args=False)
    piehost(command_first(arguments), prog_name="piehost", windows_expand_args=False)


def command_first(arguments: list[str]) -> list[str]:
    """The arguments with the subcommand first. It is `up` if there is none, and it may follow `--project DIR`."""
    match arguments:
        case []:
            return ["up", "--browser"]
        case ["help", *command_words]:
            return [*command_words, "--help"]
        case ["--project", folder, command, *rest] if command in _MODULES:
            return [command, "--project", folder, *rest]
        case [option, *_] if option.startswith("-") and option not in ("-h", "--help", "--version"):
            return ["up", *arguments]
    return arguments
