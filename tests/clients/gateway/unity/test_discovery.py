"""The entry by which Pie's client finds a host."""

import codecs
import hashlib
import json

import pytest

from pie_client import Pie, entries
from pie_gateway.unity import discovery
from pie_gateway.unity.identity import Identity
from rig import tidy_host, until, web


async def test_pies_client_finds_the_host_by_an_entry_that_goes_with_it(tmp_path):
    project, user = tmp_path / "My Game!", tmp_path / "user"
    project.mkdir()
    (project / "pie.toml").write_text("[pie_unity]\ndiscovery = true\n")
    async with tidy_host(project, env={"HOME": str(user)}) as host:
        (path,) = entries(user)
        assert path.read_bytes().startswith(codecs.BOM_UTF8)
        assert path.stat().st_mode & 0o777 == 0o600
        entry = json.loads(path.read_bytes())
        name = f"MyGame_editor_{hashlib.sha256(str(host.project).encode()).hexdigest()[:8]}"
        assert (entry["instanceId"], entry["projectPath"]) == (name, str(host.project))
        assert path.name == f"{name}_{await host.pid('gateway')}_{host.instance.port}.json"
        async with Pie(entry["port"], entry["token"]) as pie, web(host) as plain:
            await check_descriptions(pie, plain, entry)
    assert entries(user) == []


async def check_descriptions(pie, plain, entry):
    del plain.headers["Authorization"]
    for health in (await plain.get("/health")).json(), (await pie.get("/health")).json():
        assert (health["ready"], health["mainThreadResponsive"], health["availability"]) == (True, True, "")
        assert (health["service"], health["scriptHostReady"], health["port"]) == ("pie-unity", False, entry["port"])
    (listed,) = (await pie.get("/instances")).json()["instances"]
    assert listed.keys() == entry.keys() - {"token"}

    summary = (await pie.get("/manifest")).json()
    assert (summary["skillProtocolVersion"], summary["instanceId"]) == ("pie-unity-rpc/2", entry["instanceId"])
    assert "unity" in summary["namespaces"] and "capabilities" not in summary
    unity = {each["name"]: each for each in (await pie.get("/manifest?namespace=unity")).json()["capabilities"]}
    assert unity["unity_scene_object_inspect"]["parameters"] == [{"name": "target", "type": "object", "required": True}]
    assert (await pie.get("/manifest?name=nothing&namespace=unity")).json()["capabilities"] == []


async def test_the_entry_is_written_again_and_unitys_own_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(discovery, "HEARTBEAT_SECONDS", 0.01)
    identity, folder = Identity(tmp_path / "game"), tmp_path / ".pie-unity" / "instances"
    folder.mkdir(parents=True)
    unitys, left_behind = folder / f"{identity.id}_1_8091.json", folder / f"{identity.id}_2_9000.json"
    unitys.write_text('{"token": "theirs"}')
    left_behind.write_text('{"token": "our-token"}')
    async with discovery.advertised(identity, 9000, "our-token"):
        (ours,) = set(entries(tmp_path)) - {unitys}
        ours.unlink()
        await until(ours.exists)
    assert entries(tmp_path) == [unitys]


@pytest.mark.heavy
async def test_the_entry_is_true_after_every_restart_and_a_lost_worker_is_503(tmp_path):
    project = tmp_path / "game"
    project.mkdir()
    (project / "pie.toml").write_text("[pie_unity]\ndiscovery = true\n")
    async with tidy_host(project, env={"HOME": str(tmp_path)}) as host:
        for end, name in (host.restart, "gateway"), (host.kill, "gateway"), (host.kill, "kernel"):
            await end(name)
            (entry,) = (json.loads(path.read_bytes()) for path in entries(tmp_path))
            assert entry["pid"] == await host.pid("gateway")
            async with Pie(entry["port"], entry["token"]) as pie:
                assert await pie.tool("echo", value=1) == 1
        async with Pie(entry["port"], entry["token"]) as pie:
            unknown = await pie.post("/tool/write", json={"die": "after"})
            assert (unknown.status_code, unknown.json()["hostErrorCode"]) == (200, "OUTCOME_UNKNOWN")
            lost = await pie.post("/tool/look", json={"die": "always"})
            assert lost.status_code == 503
            assert json.loads(lost.json()["serverAvailability"])["status"] == "temporarily_unavailable"
    assert entries(tmp_path) == []
