"""An agent that is another program. It is run once for each prompt, and reaches the task's host over MCP."""

import os
import shlex
import shutil
import tempfile
from pathlib import Path

import trio

from pie_cli.evaluation.agents import AgentInput, AgentUsage, counts_as_failed
from pie_cli.evaluation.scratch import ScratchProject
from pie_contracts import ErrorCode, PieError
from pie_contracts.host.audit import AuditPage, ReadAudit
from pie_host_process import interpreter, process_groups
from pie_host_project.secrets.keys import without_keys
from pie_mcp_server.client_config import ServerCommand, common_json, inline_toml

_PROMPT = "{prompt}"
_MAX_ERROR_CHARACTERS = 1000


class OutsideAgent:
    """The program that `--agent` names."""

    needs_discovery = True
    loading_seconds = 30

    def __init__(self, command: str) -> None:
        self.name = command
        self._words = _words_of(command)

    async def join(self, scratch: ScratchProject) -> None:
        _config_file(scratch).write_text(common_json(_server(scratch)), encoding="utf-8")

    async def reply(self, scratch: ScratchProject, prompt: AgentInput) -> str:
        text, config = _text_of(prompt), str(_config_file(scratch))
        command = [
            text
            if word == _PROMPT
            else word.replace("{mcp_config}", config).replace("{mcp_toml}", inline_toml(_server(scratch)))
            for word in self._words
        ]
        env = {**without_keys(), "PIE_HOME": str(scratch.home), "PIE_MCP_CONFIG": config}
        # Files, since a pipe stays open for as long as any process that the agent left behind holds it.
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            given.write(b"" if _PROMPT in self._words else text.encode())
            given.seek(0)
            try:
                process = await trio.lowlevel.open_process(
                    command,
                    stdin=given,
                    stdout=out,
                    stderr=errors,
                    cwd=scratch.project,
                    env=env,
                    **process_groups.OWN_SESSION,
                )
            except OSError as error:
                raise PieError(ErrorCode.NOT_RUN, f"Cannot run {command[0]}: {error.strerror}.") from None
            try:
                status = await process.wait()
            finally:
                process_groups.kill_tree(process.pid)
                with trio.CancelScope(shield=True):
                    await process.wait()
            out.seek(0)
            errors.seek(0)
            reply, complaint = (each.read().decode(errors="replace").strip() for each in (out, errors))
        if status:
            output_tail = (complaint or reply)[-_MAX_ERROR_CHARACTERS:]
            raise PieError(ErrorCode.MODEL_ERROR, f"The agent ended with status {status}. {output_tail}".strip())
        return reply

    async def usage(self, scratch: ScratchProject) -> AgentUsage:
        query = ReadAudit(caller="mcp", failed=True, sums=False, limit=500)
        entries = AuditPage.model_validate(await scratch.client.call("audit_read", query)).entries
        return AgentUsage(sum(counts_as_failed(each.name, each.error_code) for each in entries))


def _words_of(command: str) -> list[str]:
    """The agent runs in the scratch project, so a word that names a file here is made absolute."""
    try:
        # On Windows a backslash is part of a path.
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"--agent cannot be split into words: {error}.") from None
    if not words or not (program := shutil.which(words[0])):
        raise PieError(ErrorCode.NOT_FOUND, f'--agent must begin with a program. There is no "{"".join(words[:1])}".')
    if any(_PROMPT in word and word != _PROMPT for word in words):
        advice = "Inside other text, a shell could run it. Leave it out to get the prompt on stdin."
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"In --agent, {_PROMPT} must be an argument by itself. {advice}")
    return [str(Path(word).absolute()) if os.path.isfile(word) else word for word in (program, *words[1:])]  # noqa: PTH113


def _server(scratch: ScratchProject) -> ServerCommand:
    command = interpreter.module_command("pie_cli", "mcp", "--project", str(scratch.project))
    return ServerCommand(command, {"PIE_HOME": str(scratch.home)})


def _config_file(scratch: ScratchProject) -> Path:
    return scratch.project.with_name("mcp.json")


def _text_of(prompt: AgentInput) -> str:
    parts = [prompt.request.prompt]
    if prompt.earlier:
        said = "\n".join(f"User: {asked}\nYou: {replied}" for asked, replied in prompt.earlier)
        parts.insert(0, f"The conversation so far:\n{said}\n\nThe user now says:")
    if prompt.selection:
        parts.append(f"(Selected in the editor: {', '.join(each.path for each in prompt.selection)})")
    return "\n".join(parts)
