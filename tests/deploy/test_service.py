"""The unit and the container file. Neither systemd nor a container engine runs here, so their commands are run bare."""

import contextlib
import json
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import trio

from pie_contracts.host.status import Instance
from rig import until, web

pytestmark = pytest.mark.heavy

DEPLOY = Path(__file__).parents[2] / "deploy"
BIN = Path(sys.executable).parent
UNIT = (DEPLOY / "piehost@.service").read_text().replace("/opt/piehost/bin", str(BIN))
USER = 61001
# It keeps the right to read, since this Python may lie in root's home. It can write only what is its own.
AS_USER = shlex.split(
    f"setpriv --reuid {USER} --regid {USER} --clear-groups --no-new-privs"
    " --inh-caps +dac_read_search --ambient-caps +dac_read_search"
)
TOOL = '''
from pie_sdk import tool

@tool
def greet() -> str:
    """Say hello."""
    return "Hello"
'''


def analyze(folder, unit, *arguments):
    (folder / "piehost@.service").write_text(unit)
    command = ["systemd-analyze", *arguments, folder / "piehost@lobby.service"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_systemd_has_no_complaint_about_the_unit_and_finds_it_confined(tmp_path):
    verify = ("verify", "--recursive-errors=no")
    sound, misspelled = (analyze(tmp_path, unit, *verify) for unit in (UNIT, UNIT.replace("ProtectHome", "ProtectHom")))
    assert (sound.returncode, sound.stdout, sound.stderr) == (0, "", "")
    assert "ProtectHom" in misspelled.stderr
    exposure = analyze(tmp_path, UNIT, "security", "--offline=true", "--threshold=20")
    assert exposure.returncode == 0, exposure.stdout + exposure.stderr


@pytest.fixture
def root():
    """Stands in for /. Unlike pytest's own folders, any user can enter it."""
    assert os.geteuid() == 0, "These tests change user and make a PID namespace, so run them as root."
    with tempfile.TemporaryDirectory(prefix="pie-") as name:
        Path(name).chmod(0o755)
        yield Path(name)


def users_folder(folder, files=None):
    folder.mkdir(mode=0o700, parents=True)
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    for path in folder, *folder.rglob("*"):
        os.chown(path, USER, USER)
    return folder


@contextlib.asynccontextmanager
async def service(command, log, **options):
    with log.open("w") as output:
        process = await trio.lowlevel.open_process(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        process.kill()
        with trio.CancelScope(shield=True):
            await process.wait()
        print(log.read_text())


def owners_client(home):
    (entry,) = home.glob("instances/*.json")
    return web(SimpleNamespace(instance=Instance.model_validate_json(entry.read_bytes())))


async def call(http, name, **arguments):
    reply = (await http.post(f"/rpc/{name}", json=arguments)).json()
    assert reply["ok"], reply
    return reply["result"]


async def test_the_units_command_serves_unasked_and_stops_in_good_order(root):
    text = re.sub(r"/srv/|/var/lib/", rf"{root}\g<0>", UNIT).replace("%i", "lobby").replace("${PORT}", "0")
    unit = dict(re.findall(r"^(\w+)=(.*)$", text, re.MULTILINE))
    files = {"pie.toml": 'workers = ["scene", "script", "tools"]', "pie/tools/greet.py": TOOL}
    project, state = users_folder(Path(unit["ReadWritePaths"]), files), root / "var/lib" / unit["StateDirectory"]
    home, journal = users_folder(state) / ".pie", root / "journal"
    env = dict([unit["Environment"].split("=")], PATH="/usr/bin:/bin", NOTIFY_SOCKET=str(root / "notify"))
    command, options = shlex.split(unit["ExecStart"]), {"cwd": unit["WorkingDirectory"], "umask": int(unit["UMask"], 8)}

    with trio.socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, trio.fail_after(120):
        await systemd.bind(env["NOTIFY_SOCKET"])
        os.chown(env["NOTIFY_SOCKET"], USER, USER)
        async with service([*AS_USER, *command], journal, env=env, **options) as process:
            assert await systemd.recv(64) == b"READY=1"
            async with owners_client(home) as http:
                assert await call(http, "greet") == "Hello"
                script = "export const run = ctx => ctx.edit({action: 'create', name: 'Crate', primitive: 'cube'})"
                await call(http, "script_run", script=script, perStepTimeoutMs=10_000)
            family = psutil.Process(process.pid).children(recursive=True)
            assert len(family) >= 5
            process.terminate()
            assert await process.wait() == 0
            await until(lambda: not any(map(is_alive, family)))

    assert "Crate" in (project / "pie/scenes/main.json").read_text()
    assert list(home.glob("instances/*")) == []
    assert {log.stem for log in home.glob("projects/*/logs/*")} == {
        "kernel",
        "gateway",
        "host_chat",
        "scene",
        "script",
        "tools",
    }
    assert f"is serving {project}" in journal.read_text()
    assert http.headers["Authorization"].removeprefix("Bearer ") not in journal.read_text()


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


async def test_the_containers_command_as_process_1_reaps_orphans_and_obeys_sigterm(root):
    lines = re.findall(r"^(?:ENTRYPOINT|CMD) (.*)$", (DEPLOY / "Containerfile").read_text(), re.MULTILINE)
    command = [word.replace("7801", "0") for line in lines for word in json.loads(line)]
    project, home = users_folder(root / "project", {"pie.toml": 'workers = ["files"]'}), users_folder(root / "state")
    alone = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", *AS_USER, "--pdeathsig", "keep"]
    without_stdin = ["/bin/sh", "-c", 'exec "$@" <&-', "sh"]
    env, log = {"PATH": f"{BIN}:/usr/bin:/bin", "PIE_HOME": str(home)}, root / "log"

    async with service([*alone, *without_stdin, *command], log, env=env, cwd=project) as process:
        await until(lambda: "is serving" in log.read_text())
        (init,) = psutil.Process(process.pid).children()
        async with owners_client(home) as http:
            await call(http, "bash", command="sleep 600 &")
        (orphan,) = await until(lambda: [child for child in init.children() if child.name() == "sleep"])
        orphan.kill()
        await until(lambda: not orphan.is_running())  # Which a zombie would be.
        init.terminate()
        assert await process.wait() == 0
    assert list(home.glob("instances/*")) == []
