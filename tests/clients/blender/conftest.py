"""One host and one real Blender for each file of tests, and one to reopen, since each takes seconds to start."""

import contextlib
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest
from anyio.from_thread import BlockingPortal, start_blocking_portal

from pie_contracts import PieError
from pie_sdk.testing import Host, ScriptedModel
from rig import tidy_host

ROOT = Path(__file__).parents[3]


class Blender:
    def __init__(self, folder):
        self.python = os.environ.get("PIE_BLENDER_PYTHON")
        assert self.python, "Set PIE_BLENDER_PYTHON to a Python that has bpy. See docs/guides/blender.md."
        self.folder, self.log = folder, folder / "blender.log"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "XDG_"))}
        self.env |= {
            "HOME": str(folder),
            "BLENDER_USER_RESOURCES": str(folder / "user"),
            "PIE_HOME": str(folder / "home"),
        }
        self.env |= {"TMPDIR": str(folder), "PWD": str(folder)}  # Blender takes relative paths from $PWD.
        command = [self.python, "-P", Path(__file__).with_name("artist.py")]
        with self.log.open("a") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            self.process = subprocess.Popen(command, env=self.env, cwd=self.folder, text=True, **pipes)

    def close(self):
        with self.process:
            self.process.kill()

    def __call__(self, code):
        print(json.dumps(code), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        assert line, f"Blender has ended:\n{self.log.read_text()[-1500:]}"
        answer = json.loads(line)
        assert "error" not in answer, answer["error"]
        return answer["value"]

    def shows(self, text):
        """Wait until the side panel does."""
        deadline = time.monotonic() + 60
        while text not in (drawn := self("panel()")):
            assert time.monotonic() < deadline, f"{drawn}\n{self.log.read_text()[-1500:]}"
        return drawn


@dataclass
class Studio:
    portal: BlockingPortal
    host: Host
    model: ScriptedModel
    blender: Blender
    spare: Blender
    """Started already and with nothing open, so that reopening does not race the host's patience."""
    archive: str

    def run(self, function, *arguments, **options):
        return self.portal.call(partial(function, *arguments, **options))

    def call(self, name, arguments=None, **options):
        return self.run(self.host.call, name, arguments, **options)

    def edit(self, action, target=None, **fields):
        return self.call("scene_object_edit", {"action": action, **({"target": target} if target else {}), **fields})

    def inspect(self, target, **more):
        return self.call("scene_object_inspect", {"target": target, **more})

    def names(self, **more):
        return sorted(each["name"] for each in self.call("scene_query", {"limit": 500, **more})["results"])

    def refused(self, code, function, *arguments, **options):
        with pytest.raises(PieError) as caught:
            function(*arguments, **options)
        assert caught.value.code == code, caught.value.message
        return caught.value.message

    def attach(self):
        self.blender("bpy.ops.pie.attach()")
        self.blender.shows("Attached to")
        self.call("world_info")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blender")
    with contextlib.closing(Blender(folder)) as blender:
        build = [sys.executable, ROOT / "clients/blender/build_extension.py", "--output", folder]
        archive = subprocess.run(build, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
        with ScriptedModel() as model, start_blocking_portal("trio") as portal:
            workers = ["gateway", "scene", "llm", "script", "files"]
            starting = tidy_host(folder / "project", workers=workers, model=model, home=folder / "home")
            with portal.wrap_async_context_manager(starting) as host:
                blender(f"bpy.ops.extensions.package_install_files(filepath={archive!r}, repo='user_default')")
                with contextlib.closing(Blender(folder)) as spare:
                    yield Studio(portal, host, model, blender, spare, archive)


@pytest.fixture
def studio(installed):
    """Attached, with an empty file open."""
    installed.blender("bpy.ops.wm.read_homefile(use_empty=True)")
    installed.attach()
    yield installed
    assert "Traceback" not in installed.blender.log.read_text()
