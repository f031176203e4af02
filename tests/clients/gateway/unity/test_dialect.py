"""Pie's routes and replies, used as its client uses them."""

import json

import pytest

from module_host import in_thread
from pie_sdk.client import peer_of
from pie_sdk.testing import ScriptedModel
from rig import lines_of, tidy_host


@pytest.fixture(scope="module")
def running():
    with (
        ScriptedModel([{"text": "pong"}]) as model,
        in_thread(tidy_host(workers=["probe", "llm"], model=model)) as host,
    ):
        yield host


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "code", "cause"),
    [
        ("/tool/wirte", b"", {}, 200, "CAPABILITY_ERROR", 'Did you mean "write"'),
        ("/tool/write", b'{"label": 5}', {}, 200, "CAPABILITY_ERROR", "label"),
        ("/tool/write", b"{", {}, 200, "CAPABILITY_ERROR", "not valid JSON"),
        ("/tool/unity_scene_query", b"", {}, 200, "CAPABILITY_ERROR", "scene_query"),
        ("/tools", b"", {}, 404, "NOT_FOUND", "/tool/NAME"),
        ("/manifest", b"", {}, 405, "NOT_FOUND", "GET /health"),
        ("/tool/write", b"", {"X-Pie-Token": "0" * 64}, 401, "RPC_UNAUTHORIZED", "X-Pie-Token"),
        ("/tool/write", b"", {"X-Pie-Token": ""}, 401, "RPC_UNAUTHORIZED", "X-Pie-Token"),
        ("/tool/write", b"", {"Host": "rebound.example"}, 403, "FORBIDDEN", "Host"),
        ("/tool/write", b"", {"Origin": "http://localhost:1"}, 403, "FORBIDDEN", "Origin"),
    ],
)
async def test_a_failure_has_pies_shape_and_runs_nothing(host, pie, path, body, headers, status, code, cause):
    started = lines_of(host.project / "started")
    response = await pie.post(path, content=body, headers=headers)
    reply = response.json()
    assert (response.status_code, reply["ok"], reply["errorCode"]) == (status, False, code), reply
    assert cause in reply["error"] and (reply["result"], reply["serverAvailability"]) == ("null", "")
    assert lines_of(host.project / "started") == started


async def test_a_tool_is_not_run_by_get(host, pie):
    started = lines_of(host.project / "started")
    assert (await pie.get("/tool/write")).status_code == 405
    assert lines_of(host.project / "started") == started


async def test_a_call_with_an_idempotency_key_runs_once(host, pie):
    keyed = [
        (await pie.post("/tool/write", json={"label": label}, headers={"Idempotency-Key": "k"})).json()
        for label in "aab"
    ]
    assert keyed[0] == keyed[1] and keyed[2]["hostErrorCode"] == "IDEMPOTENCY_CONFLICT"
    assert lines_of(host.project / "written") == ["a"]


async def test_a_chat_goes_by_pies_names(pie):
    config = {"apiKey": "made-up", "provider": "scripted", "model": "alpha", "baseUrl": ""}
    assert (await pie.tool("pie_chat.set_config", "rpc", **config))["id"] == "alpha"
    assert json.loads((await pie.get("/tool/chat_get_state")).json()["result"])["isBusy"] is False
    sent = await pie.tool("chat_send", text="ping", wait=True)
    assert (await pie.tool("chat_get_state"))["lastAssistantText"] == "pong"
    for limit, expected in (1, [("assistant", "pong")]), (5, [("user", "ping"), ("assistant", "pong")]):
        messages = (await pie.tool("chat_get_messages", limit=limit))["messages"]
        assert [(each["role"], each["content"]) for each in messages] == expected
    assert (await pie.tool("session_new"))["sessionId"] != sent["sessionId"]
    assert (await pie.tool("session_resume", sessionId=sent["sessionId"]))["sessionId"] == sent["sessionId"]
    assert await pie.tool("unity_tool_call", tool="echo", data={"value": "é"}) == "é"


async def test_an_alias_gets_a_model_no_further(host):
    written = lines_of(host.project / "written")
    for name, code in ("demolish", "NOT_CONFIRMED"), ("set_config", "FORBIDDEN"):
        reply = await peer_of(host.client).exchange("unity_tool_call", {"tool": name}, origin="model")
        assert reply.error.code == code
    assert lines_of(host.project / "written") == written


async def test_a_search_finds_no_alias(host):
    found = await host.call("tool_search", {"limit": 50})
    assert "unity_" not in json.dumps(found)
