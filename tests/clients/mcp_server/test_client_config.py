import json
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

from click.testing import CliRunner

from pie_cli.main import piehost


def printed(home, *arguments):
    return CliRunner().invoke(piehost, ["mcp", *map(str, arguments)], env={"PIE_HOME": str(home)})


def test_each_client_gets_the_same_command_in_its_own_syntax(tmp_path, monkeypatch):
    home, project = tmp_path / "home", tmp_path / 'Zoë\'s "game" $HOME \\ 🎲'
    project.mkdir()
    monkeypatch.chdir(tmp_path)

    common = printed(home, "--print-config", "--project", project.name)
    entry = json.loads(common.stdout)["mcpServers"]["pie-host"]
    assert common.stderr == ""
    assert Path(entry["command"]).is_absolute()
    assert entry["args"][-3:] == ["mcp", "--project", str(project)]
    assert entry["env"] == {"PIE_HOME": str(home)}

    def snippet(client, place):
        result = printed(home, "--print-config", client, "--project", project)
        assert place in result.stderr
        return result.stdout

    assert snippet("claude-desktop", "claude_desktop_config.json") == snippet("cursor", ".cursor/") == common.stdout
    assert json.loads(snippet("vscode", ".vscode/mcp.json")) == {"servers": {"pie-host": {"type": "stdio", **entry}}}
    assert tomllib.loads(snippet("codex", "config.toml"))["mcp_servers"]["pie-host"].items() >= entry.items()
    adding = ["claude", "mcp", "add", "pie-host", "--env", f"PIE_HOME={home}", "--", entry["command"], *entry["args"]]
    assert shlex.split(snippet("claude-code", "Run this")) == adding
    assert not home.exists()


def test_a_wrong_client_or_folder_is_named(tmp_path):
    assert "claude-desktop" in printed(tmp_path, "--print-config", "emacs").stderr
    missing = printed(tmp_path, "--print-config", "--project", tmp_path / "gone")
    assert (missing.exit_code, missing.stdout) == (1, "")
    assert "gone is not a folder" in missing.stderr


def test_neither_the_gateway_nor_the_command_loads_the_mcp_sdk_before_it_is_needed():
    check = "import sys, pie_gateway, pie_cli.commands.mcp; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
