"""The limits that need no host to reach."""

import io
import json
import os

import httpx
import pytest
import trio
from PIL import Image

from pie_contracts import PieError, Stamp
from pie_contracts.world.scene import EditScene
from pie_files.context import bundle_file
from pie_files.formats import pdf
from pie_host_process.tasks import Changes
from pie_host_project.settings import read_project_file
from pie_host_world.edits import apply_edits
from pie_scene.assets.reading import read_upload
from pie_scene.levels import level_file
from pie_scene.levels.level import Level
from pie_scene.render.drawing.models import Asset
from pie_sdk import Call, Journal
from rig import refused
from workers.files.sample_pdf import pdf_saying
from workers.llm.canned import failure
from workers.scene.gltf_fixtures import data_uri, puppet


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a." * 400_000 + "a = 1", "nested more than 100 deep"),
        ("x = {" + "'a' . " * 100_000 + "a = 1}", "nested more than 100 deep"),
        ("x = " + "[" * 400_000, "nested more than 100 deep"),
        ("x = " + "[" * 101 + "]" * 101, "nested more than 100 deep"),
        ("x = " + "1" * 5000, "not valid TOML"),
        ("#" * 2**20 + "\n", "over 1 MiB"),
    ],
    ids=lambda text: text[:12],
)
def test_settings_past_a_limit_are_refused(tmp_path, text, cause):
    (tmp_path / "pie.toml").write_text(text)
    with pytest.raises(PieError, match=cause):
        read_project_file(tmp_path)


def test_settings_may_hold_long_prose_but_may_not_be_a_pipe(tmp_path):
    (tmp_path / "pie.toml").write_text(f'system_prompt = "{"Be kind. " * 500}"')
    assert len(read_project_file(tmp_path).system_prompt) == 4500
    (tmp_path / "pie.toml").unlink()
    os.mkfifo(tmp_path / "pie.toml")
    with pytest.raises(PieError, match="not an ordinary file"):
        read_project_file(tmp_path)


def test_a_bundle_that_could_not_be_read_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(bundle_file, "_MAX_BYTES", 2**20)
    small = {"doors": {"SKILL.md": b"Hinges."}}
    path = bundle_file.write_bundle(tmp_path, small)
    with pytest.raises(PieError, match="would be over 1 MiB"):
        bundle_file.write_bundle(tmp_path, {"doors": {"SKILL.md": b"x" * 2**20}})
    assert bundle_file.read_bundle(tmp_path) == small
    os.truncate(path, 2**20 + 1)
    with pytest.raises(PieError, match="it is over 1 MiB"):
        bundle_file.read_bundle(tmp_path)


async def test_a_server_that_only_ever_says_it_is_alive_is_given_up_on(autojump_clock):
    async def alive():
        while True:
            yield b": still here\n\n"
            await trio.sleep(200)

    error = await failure(httpx.Response(200, headers={"content-type": "text/event-stream"}, content=alive()))
    assert "3 hours" in error.message
    assert not error.details["retryable"]


@pytest.mark.heavy
@pytest.mark.parametrize(("limit", "named"), [("MAX_TEXT_BYTES", "of text"), ("MAX_MEMORY_BYTES", "of memory")])
async def test_a_pdf_that_outgrows_a_limit_is_stopped(monkeypatch, limit, named):
    monkeypatch.setattr(pdf, limit, 20)
    assert named in await refused(pdf.pdf_text(pdf_saying("Goblins fear light"), "rules.pdf"), "TOO_LARGE")


def test_textures_share_their_image_and_shrink_as_a_model_has_more():
    picture = io.BytesIO()
    Image.new("RGB", (512, 512)).save(picture, "png")
    model = puppet()
    model["images"] = [{"uri": data_uri(picture.getvalue())}] + model["images"][:1] * 2047
    model["textures"][1]["source"] = 0
    model["materials"][0]["emissiveTexture"] = {"index": 1}
    [shape] = Asset(read_upload(json.dumps(model).encode())[0]).mesh(0)
    assert shape.look.color_map._texels is shape.look.emissive_map._texels
    assert shape.look.color_map._sizes[0].tolist() == [256, 256]


async def test_a_level_is_not_saved_past_the_size_that_could_be_loaded(tmp_path, monkeypatch):
    monkeypatch.setattr(level_file, "MAX_VALUES", 100)
    journal = Journal(tmp_path / "journal")
    level = Level(tmp_path / "main.json", journal, lambda notice: None, Changes())

    async def edit(**arguments):
        call = Call(str(journal.last_number), "scene_object_edit", {}, Stamp(), None)
        await level.change(
            call, lambda scene, changes: apply_edits(scene, EditScene(**arguments), changes, None, lambda: False)
        )
        await level.save()

    await edit(action="create", name="Hoard", components={"data": {"coins": [1] * 100}})
    assert "100 JSON values" in level.save_failure
    assert not (tmp_path / "main.json").exists()
    await edit(action="update", target="Hoard", components={"data": {"coins": 100}})
    assert "Hoard" in (tmp_path / "main.json").read_text()
    journal.close()
