"""Run this release, and keep what it stores in released/MAJOR.MINOR, for every later release to open."""

import json
import os
import re
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path

import psutil
import trio

from pie_host_project.home import state_folder
from pie_sdk.testing import ScriptedModel, run_host
from released import questions, story
from released.saved import FOLDER, TODAY, perform, places
from rig import web

ROOT = Path(__file__).resolve().parents[1]
# What only a running host has, and what is never read again.
_LEFT_OUT = shutil.ignore_patterns("instances", "logs", "__pycache__", "*.lock", "bus", "*.trace", "*.pie-draft")


async def run(scratch, release):
    project, home = scratch / "game", scratch / "home"
    with ScriptedModel() as model:
        story.prepare(project, home, state_folder(project, home), model)
        async with run_host(project, home=home) as host, web(host) as http:
            memories = await story.live(host, http, model)
            asked = questions.Questions(http, project)
            await perform(http, questions.ONCE)
            await questions.about_the_audit_log(asked)
            await copy_with_an_unsaved_edit(host, http, release)
            await questions.about_the_rest(asked, memories)
        expected = {"token": story.OWNER_TOKEN, "steps": asked.steps}
        (release / "expected.json").write_text(json.dumps(expected, indent=1) + "\n", newline="\n")
        make_portable(release, places(project, home, model))


async def copy_with_an_unsaved_edit(host, http, release):
    """The copy is what a power cut would leave."""
    scene = psutil.Process(await host.pid("scene"))
    await perform(http, questions.UNSAVED)
    scene.suspend()
    try:
        shutil.copytree(host.project, release / "project", ignore=_LEFT_OUT)
        shutil.copytree(host.home, release / "home", ignore=_LEFT_OUT)
    finally:
        scene.resume()
    if b"Unsaved" in (release / "project/pie/scenes/main.json").read_bytes():
        sys.exit("The level was saved before it could be copied. Run this again.")


def make_portable(release, here):
    (release / "home/projects" / here["@ID@"]).rename(release / "home/projects/@ID@")
    for path in filter(Path.is_file, release.rglob("*")):
        text = path.read_bytes().decode("latin-1")
        if not path.is_relative_to(release / "project"):
            for mark, value in here.items():
                text = text.replace(value, mark)
            if path.name == "spent.jsonl":
                text = re.sub(r'"day":\d+', f'"day":{TODAY}', text)
            path.write_bytes(text.encode("latin-1"))
        for local in Path(here["@HOME@"]).parent, ROOT, Path(sys.prefix), Path.home():
            if f"{local}{os.sep}" in text:
                around = text[max(0, (at := text.index(f"{local}{os.sep}")) - 200) : at + 100]
                sys.exit(f"{path.relative_to(release)} names {local}, which no other machine has: {around}")


if __name__ == "__main__":
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    kept = FOLDER / ".".join(version.split(".")[:2])
    if kept.exists():
        sys.exit(f"{kept} exists. Once it has been released it must never change; until then, delete it first.")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        trio.run(run, folder, folder / "release")
        shutil.copytree(folder / "release", kept)
    print(f"Saved {kept}.")
