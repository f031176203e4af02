import json
import os
from pathlib import Path

import pytest

from pie_host_project.home import instance_id
from pie_sdk.testing import ScriptedModel
from released.saved import AND_MORE, FOLDER, as_expected, perform, texts_of, unpack
from rig import tidy_host, web


@pytest.mark.heavy
@pytest.mark.parametrize("release", sorted(FOLDER.glob("[0-9]*")), ids=lambda folder: folder.name)
async def test_what_a_release_stored_opens_whole(release, tmp_path):
    project, home = tmp_path.resolve() / "game", tmp_path.resolve() / "home"
    with ScriptedModel([{"text": "Going on.", "times": -1}]) as model:
        expected = unpack(release, project, home, model)
        async with tidy_host(project, workers=None, home=home) as host, web(host) as http:
            assert host.instance.token == expected["token"]
            for step in expected["steps"]:
                reply = await perform(http, step)
                assert as_expected(reply, step["reply"]) == step["reply"], f"{step['why']}: {reply}"
                assert texts_of(project, step.get("files", {})) == step.get("files", {}), step["why"]
                for text in step.get("modelReads", ()):
                    assert text in json.dumps(model.requests[-1]), step["why"]


@pytest.mark.heavy
async def test_a_project_that_was_renamed_before_the_upgrade_gets_what_the_first_release_stored(tmp_path):
    project, home = tmp_path.resolve() / "game", tmp_path.resolve() / "home"
    with ScriptedModel() as model:
        expected = unpack(FOLDER / "0.1", project, home, model)
    async with tidy_host(project.rename(tmp_path / "island"), workers=[], home=home) as host:
        assert (host.instance.token, (await host.call("project_trust"))["trusted"]) == (expected["token"], True)


@pytest.mark.skipif(os.name == "nt", reason="The path is a POSIX one.")
def test_a_projects_state_stays_in_the_folder_where_the_first_release_put_it():
    assert instance_id(Path("/games/My Island")) == "MyIsland_9803f343"


def test_a_later_release_may_add_fields_and_nothing_else():
    expected = {"a": [{"b": 1}], "c": [1, AND_MORE]}
    assert as_expected({"a": [{"b": 1, "new": 2}], "c": [1, 2], "new": 3}, expected) == expected
    for wrong in {"a": []}, {"a": [{}]}, {"a": [{"b": 2}]}, {"a": [{"b": 1}, {"b": 1}]}, {"c": []}, {"c": [2, 1]}:
        assert as_expected({"a": [{"b": 1}], "c": [1]} | wrong, expected) != expected
