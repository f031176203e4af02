"""The mcp worker's section."""

import re
import shlex
from typing import Self

from pydantic import Field, model_validator

from pie_contracts import Risk
from pie_host_project.sections.table import Table


class McpTool(Table):
    """`[mcp.servers.NAME.tools.TOOL]`: what overrides the server's word on one tool."""

    risk: Risk | None = None
    primary: bool | None = None


class McpServer(Table):
    """`[mcp.servers.NAME]`: how to start or reach one server.

    In `command`, `args`, `cwd`, `env`, `url` and `headers`, `${NAME}` is a variable of the host's environment.
    """

    command: str | None = Field(default=None, description="A program that speaks MCP on stdio.")
    args: list[str] = []
    cwd: str = Field(default=".", description="Absolute, or relative to the project.")
    env: dict[str, str] = {}
    url: str | None = Field(default=None, description="Or a server's streamable HTTP endpoint.")
    headers: dict[str, str] = {}
    enabled: bool = True
    timeout: float = Field(default=60, ge=0, description="Seconds for a call. 0 is no limit.")
    risk: Risk | None = Field(default=None, description="For all its tools, whatever the server says of them.")
    primary: bool | None = Field(default=None, description="By default its tools are, if they are few.")
    tools: dict[str, McpTool] = Field(default={}, description="By the server's own names for them.")

    @model_validator(mode="after")
    def _is_reached_one_way(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a `command` or a `url`")
        way, foreign = ("url", {"args", "cwd", "env"}) if self.url else ("command", {"headers"})
        if stray := foreign & self.model_fields_set:
            raise ValueError(f"`{min(stray)}` does not go with a `{way}`")
        return self

    def describe(self) -> str:
        """A line for the trust prompt. Variables are shown, as they can change what runs and hand it secrets."""
        line = self.url or shlex.join([self.command or "", *self.args])
        given = [
            f"{name}={value if '${' in value else '...'}"  # A value that is written out may be a key.
            for name, value in (self.env | self.headers).items()
        ]
        if self.cwd != ".":
            line += f" in {self.cwd}"
        return f"{line} (with {', '.join(given)})" if given else line


class Mcp(Table):
    """`[mcp]`: the outside servers whose tools the host offers."""

    servers: dict[str, McpServer] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _names_can_begin_a_tools_name(self) -> Self:
        for name in self.servers:
            if not re.fullmatch(r"[a-z0-9_]{1,32}", name):
                raise ValueError(f'name the server "{name}" with 1 to 32 of a-z, 0-9 and _, as in "my_editor"')
        return self
