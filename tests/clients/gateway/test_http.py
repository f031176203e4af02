import contextlib
import json
import socket

import pytest
import trio
from httpx_sse import aconnect_sse

import module_host
from pie_sdk.client import peer_of
from rig import lines_of, tidy_host, until, web


@contextlib.asynccontextmanager
async def event_stream(http, **options):
    async with (
        aconnect_sse(http, "GET", "/events", **options) as source,
        contextlib.aclosing(source.aiter_sse()) as stream,
    ):

        async def next_of(event_type):
            async for message in stream:
                if message.data and (event := message.json())["type"] == event_type:
                    assert message.id == event["cursor"]
                    return event
            return None

        yield next_of


@pytest.fixture(scope="module")
def running():
    with module_host.in_thread(tidy_host()) as host:
        yield host


@pytest.fixture
async def host(running):
    async with module_host.connected(running) as host:
        yield host


@pytest.fixture
async def http(host):
    async with web(host) as http:
        yield http


async def test_a_call_is_answered_in_the_envelope(http):
    for route in "tool", "rpc":
        reply = (await http.post(f"/{route}/echo", json={"value": "é"})).json()
        assert reply == {"ok": True, "callId": reply["callId"], "result": "é", "error": None, "errorCode": None}


async def test_an_empty_body_is_no_arguments(http):
    assert (await http.post("/rpc/worker_list")).json()["result"]["workers"][0]["state"] == "serving"


async def test_a_byte_order_mark_is_ignored(http):
    assert (await http.post("/tool/echo", content='\ufeff{"value": 1}\r\n')).json()["result"] == 1


async def test_the_manifest_describes_a_capability(http):
    (echo,) = (await http.get("/manifest", params={"name": "echo"})).json()["capabilities"]
    assert (echo["ns"], echo["kind"], echo["description"]) == ("probe", "tool", "Give the value back.")
    assert "value" in echo["inputSchema"]["properties"]


async def test_instances_are_listed_without_their_tokens(host, http):
    instances = await http.get("/instances")
    assert [entry["port"] for entry in instances.json()["instances"]] == [host.instance.port]
    assert host.instance.token not in instances.text


async def test_an_idempotency_key_runs_its_call_once(host, http):
    keyed = [await http.post("/tool/write", json={}, headers={"Idempotency-Key": "k"}) for _ in range(2)]
    assert keyed[0].json() == keyed[1].json()
    other = await http.post("/tool/write", json={"label": "y"}, headers={"Idempotency-Key": "k"})
    assert (other.status_code, other.json()["errorCode"]) == (409, "IDEMPOTENCY_CONFLICT")
    assert lines_of(host.project / "written") == ["x"]


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "code", "cause"),
    [
        ("/tool/write", b'{"label": ', {}, 400, "BAD_MESSAGE", "line 1 column"),
        ("/tool/write", b"\xff\xfe", {}, 400, "BAD_MESSAGE", "not valid JSON"),
        ("/tool/echo", b'{"value": NaN}', {}, 400, "BAD_MESSAGE", "not valid JSON"),
        ("/tool/echo", b'{"value": 1e999}', {}, 400, "BAD_MESSAGE", "too large"),
        ("/tool/echo", b'{"value": 99999999999999999999}', {}, 400, "BAD_MESSAGE", "64 bits"),
        ("/tool/write", b"[" * 100_000, {}, 413, "TOO_LARGE", "128 deep"),
        ("/tool/write", b"[1]", {}, 400, "INVALID_ARGUMENTS", "object"),
        ("/tool/write", b'{"label": 5}', {}, 400, "INVALID_ARGUMENTS", "label"),
        ("/tool/write", 65 << 20, {}, 413, "TOO_LARGE", "bytes"),
        ("/tool/write", b"", {"Idempotency-Key": "k" * 300}, 400, "BAD_MESSAGE", "key"),
        ("/tool/wirte", b"", {}, 404, "UNKNOWN_CAPABILITY", 'Did you mean "write"'),
        ("/tools", b"", {}, 404, "NOT_FOUND", "/tool/NAME"),
        ("/manifest", b"", {}, 405, "NOT_FOUND", "GET /health"),
        ("/tool/write", b"", {"Authorization": "Bearer wrong"}, 401, "UNAUTHORIZED", "token"),
        ("/tool/write", b"", {"Host": "rebound.example"}, 403, "FORBIDDEN", "Host"),
        ("/tool/write", b"", {"Origin": "http://localhost:1"}, 403, "FORBIDDEN", "Origin"),
    ],
    ids=lambda value: repr(value[:20]) if isinstance(value, bytes) else None,
)
async def test_a_bad_request_gets_a_fitting_status_and_runs_nothing(
    host, http, path, body, headers, status, code, cause
):
    started = lines_of(host.project / "started")
    response = await http.post(path, content=b" " * body if isinstance(body, int) else body, headers=headers)
    reply = response.json()
    assert (response.status_code, reply["ok"], reply["errorCode"]) == (status, False, code), reply
    assert cause in reply["error"]
    assert lines_of(host.project / "started") == started


async def test_a_bad_cursor_is_refused(http):
    assert (await http.get("/events", params={"cursor": "x"})).status_code == 400


async def test_only_health_needs_no_token(http):
    del http.headers["Authorization"]
    assert [(await http.get(path)).status_code for path in ("/manifest", "/instances", "/events")] == [401] * 3
    assert (await http.get("/health")).json()["ready"] is True


@pytest.mark.heavy
async def test_a_refusal_leaves_its_connection_usable_however_late_the_body_comes():
    async with tidy_host(workers=[]) as host, web(host) as http:

        async def late_body():
            await http.get("/health")  # On another connection, so the refusal is ready by now.
            yield b"{}"

        def connection(reply):
            return reply.extensions["network_stream"]

        async with web(host) as stranger:
            stranger.headers["Authorization"] = "Bearer wrong"
            replies = [await stranger.post("/rpc/health", content=late_body()) for _ in range(3)]
            replies += [await stranger.get("/manifest") for _ in range(100)]
        assert {(reply.status_code, connection(reply)) for reply in replies} == {(401, connection(replies[0]))}


async def test_the_gateway_restarts_on_its_own_request_and_a_subscriber_gets_what_it_missed():
    async with tidy_host() as host, web(host) as http:
        old = await host.pid("gateway")
        async with event_stream(http) as next_of:
            await host.call("session_new")
            seen = await next_of("session_changed")
            restarted = (await http.post("/rpc/worker_restart", json={"name": "gateway"})).json()
            assert restarted["result"]["pid"] not in (None, old)
            assert await next_of("the end of the stream") is None
        missed = await host.call("session_new")
        async with web(host) as http, event_stream(http, headers={"Last-Event-ID": seen["cursor"]}) as next_of:
            assert (await next_of("session_changed"))["data"] == missed


@pytest.mark.heavy
async def test_a_call_that_outlasts_its_gateway_is_told_so_and_its_key_gets_the_answer_later():
    async def post():
        async with web(host) as http:
            replies.append(await http.post("/tool/write", json={"gate": "open"}, headers={"Idempotency-Key": "k"}))

    replies = []
    async with tidy_host() as host:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(post)
            await until(lambda: lines_of(host.project / "started"))
            await host.call("worker_restart", {"name": "gateway", "now": True})
        (host.project / "open").touch()
        await post()
        assert [(reply.status_code, reply.json()["errorCode"]) for reply in replies] == [
            (502, "OUTCOME_UNKNOWN"),
            (200, None),
        ]
        assert lines_of(host.project / "started") == lines_of(host.project / "written") == ["x"]


async def test_a_subscriber_that_attends_is_asked_to_confirm():
    async with tidy_host() as host, web(host) as http, event_stream(http, params={"attend": "true"}) as next_of:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(lambda: peer_of(host.client).exchange("demolish", origin="model"))
            asked = (await next_of("confirmation_requested"))["data"]
            await http.post("/rpc/confirmation_answer", json={"confirmationId": asked["confirmationId"], "allow": True})
        assert lines_of(host.project / "written") == ["x"]


async def test_the_port_and_token_last_unless_the_port_was_taken_meanwhile(tmp_path):
    places = {"project": tmp_path / "project", "home": tmp_path / "home", "workers": []}
    async with tidy_host(**places) as host:
        first = host.instance
        entry = json.loads((host.home / "instances" / f"{first.instance_id}.json").read_text())
        assert {"instanceId", "projectPath", "pid", "port", "token", "endpoint"} <= entry.keys()
    assert list((host.home / "instances").iterdir()) == []
    with socket.create_server(("127.0.0.1", first.port)):
        async with tidy_host(**places) as host, web(host) as http:
            assert (host.instance.token, host.instance.port != first.port) == (first.token, True)
            assert (await http.get("/health")).json()["ready"]


@pytest.mark.heavy
async def test_a_key_runs_its_call_once_even_across_a_kernel_kill():
    create = {"action": "create", "name": "Crate"}
    calls = {"scene_object_edit": create, "write": {}, "unity_scene_object_edit": {"action": "create_scene_object"}}

    async def send(host, name, arguments):
        async with web(host) as http:
            response = await http.post(f"/tool/{name}", json=arguments, headers={"Idempotency-Key": name})
        return response.status_code, response.json()

    async with tidy_host(workers=["probe", "scene"]) as host:
        first = {name: await send(host, name, arguments) for name, arguments in calls.items()}
        assert [status for status, _ in first.values()] == [200] * 3
        await host.kill("gateway")
        assert {name: await send(host, name, arguments) for name, arguments in calls.items()} == first
        await host.kill("kernel")
        status, reply = await send(host, "scene_object_edit", create | {"name": "Other"})
        assert (status, reply["errorCode"]) == (409, "IDEMPOTENCY_CONFLICT")
        assert await send(host, "scene_object_edit", create) == first["scene_object_edit"]
        for name in "write", "unity_scene_object_edit":
            status, reply = await send(host, name, calls[name])
            assert (status, reply["errorCode"]) == (502, "OUTCOME_UNKNOWN")
        assert (await host.call("scene_query"))["total"] == 2
        assert lines_of(host.project / "written") == ["x"]
