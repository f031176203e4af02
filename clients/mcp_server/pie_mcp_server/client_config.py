"""What to tell an MCP client so that it starts us. It does not load the MCP SDK."""

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass

_NAME = "pie-host"


@dataclass(frozen=True)
class ServerCommand:
    """The command and environment with which a client starts `piehost mcp`."""

    command: list[str]
    env: dict[str, str]

    def entry(self) -> dict[str, object]:
        return {"command": self.command[0], "args": self.command[1:], **({"env": self.env} if self.env else {})}


@dataclass(frozen=True)
class ClientConfig:
    """How one MCP client is configured: the text to add, and where to add it."""

    snippet: Callable[[ServerCommand], str]
    advice: str


def common_json(launch: ServerCommand) -> str:
    return json.dumps({"mcpServers": {_NAME: launch.entry()}}, indent=2)


def _vscode_json(launch: ServerCommand) -> str:
    return json.dumps({"servers": {_NAME: {"type": "stdio", **launch.entry()}}}, indent=2)


def _claude_command(launch: ServerCommand) -> str:
    env = [word for name, value in launch.env.items() for word in ("--env", f"{name}={value}")]
    return shlex.join(["claude", "mcp", "add", _NAME, *env, "--", *launch.command])


def _codex_toml(launch: ServerCommand) -> str:
    return "\n".join([f"[mcp_servers.{_NAME}]", *_toml_settings(launch)])


def inline_toml(launch: ServerCommand) -> str:
    """As one `KEY=VALUE`, for Codex's `-c`."""
    return f"mcp_servers.{_NAME}={{{', '.join(_toml_settings(launch))}}}"


def _toml_settings(launch: ServerCommand) -> list[str]:
    program, *arguments = map(_toml_string, launch.command)
    return [
        f"command = {program}",
        f"args = [{', '.join(arguments)}]",
        *(f"env.{name} = {_toml_string(value)}" for name, value in launch.env.items()),
        "startup_timeout_sec = 60",  # Its default is 10, and we may have a host to start.
    ]


def _toml_string(text: str) -> str:
    """JSON's escapes, except that TOML has no surrogate pairs and no bare DEL."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


CLIENTS = {
    "claude-code": ClientConfig(_claude_command, "Run this in the project's folder:"),
    "claude-desktop": ClientConfig(
        common_json,
        "Add this to claude_desktop_config.json, in ~/Library/Application Support/Claude on macOS or "
        "%APPDATA%\\Claude on Windows, and restart Claude Desktop:",
    ),
    "cursor": ClientConfig(common_json, "Add this to .cursor/mcp.json in the project, or to ~/.cursor/mcp.json:"),
    "vscode": ClientConfig(_vscode_json, "Add this to .vscode/mcp.json in the project:"),
    "codex": ClientConfig(_codex_toml, "Add this to ~/.codex/config.toml:"),
}
