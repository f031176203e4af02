"""deploy/nginx.conf in a real nginx, with only its ports and paths changed, in front of two rooms."""

import contextlib
import json
import re
import shutil
import socket
import ssl
import subprocess
from pathlib import Path

import httpx
import pytest
import trio
from httpx_sse import aconnect_sse
from httpx_ws import aconnect_ws

from browser_rig import blocking_host, chromium
from pie_host_project.roles.tokens import Bearer, make_token
from rig import until
from web_peer import WebPeer

pytestmark = pytest.mark.heavy

SITE = Path(__file__).parents[2] / "deploy" / "nginx.conf"
KEY = "stays-on-the-server-4f1c"
MAIN = """
daemon off;
master_process off;
user root root;
pid nginx.pid;
error_log error.log;
events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; scgi_temp_path .; uwsgi_temp_path .;
    include site.conf;
}
"""
PAGE = """async ([room, token]) => {
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json", "Idempotency-Key": "one" };
    const body = JSON.stringify({ text: "Hello", wait: true });
    const chat = await fetch(`https://${room}/rpc/chat_send`, { method: "POST", headers, body });
    const events = await fetch(`https://${room}/events`, { headers });
    const socket = new WebSocket(`wss://${room}/ws`);
    socket.onopen = () => socket.send(JSON.stringify({ kind: "hello", body: { token } }));
    const welcome = await new Promise((onmessage, onerror) => Object.assign(socket, { onmessage, onerror }));
    return [
        (await chat.json()).result.text,
        new TextDecoder().decode((await events.body.getReader().read()).value).slice(0, 3),
        JSON.parse(welcome.data).body.user,
        (await fetch(`https://${room}/manifest`)).status,
    ];
}"""


@pytest.fixture(scope="module")
def lobby(tmp_path_factory):
    project = tmp_path_factory.mktemp("lobby")
    (project / "pie.toml").write_text('[roles.player]\ntools = ["ask_user_multi"]')
    with blocking_host(project, workers=["llm"]) as host:
        models = json.loads((host.home / "models.json").read_text())
        models["profiles"]["scripted"]["apiKey"] = KEY
        (host.home / "models.json").write_text(json.dumps(models))
        yield host


@pytest.fixture(scope="module")
def dungeon():
    with blocking_host(workers=[], scripted=False) as host:
        yield host


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=scratch"
    files = "-addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
    subprocess.run(f"{command} {files}".split(), cwd=folder, capture_output=True, check=True)
    return folder


class Proxy:
    def __init__(self, port, tls):
        self.address = f"127.0.0.1:{port}"
        self._port = port
        self._trust = ssl.create_default_context(cafile=tls / "fullchain.pem")

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        url = f"https://{self.address}"
        return httpx.AsyncClient(base_url=url, headers=headers, verify=self._trust, trust_env=False, timeout=60)

    @contextlib.asynccontextmanager
    async def socket(self, room):
        async with self.client() as http, aconnect_ws(f"/{room}/ws", http, keepalive_ping_interval_seconds=None) as ws:
            yield WebPeer(ws)

    async def burst(self, path, count):
        """The statuses. The requests go in one write, so their rate does not depend on how busy this process is."""
        request = f"GET {path} HTTP/1.1\r\nHost: game.example\r\n"
        stream = await trio.open_ssl_over_tcp_stream(
            "127.0.0.1", self._port, ssl_context=self._trust, https_compatible=True
        )
        async with stream:
            await stream.send_all((f"{request}\r\n" * (count - 1) + f"{request}Connection: close\r\n\r\n").encode())
            return re.findall(rb"HTTP/1.1 (\d+)", b"".join([piece async for piece in stream]))


@pytest.fixture
def proxy(lobby, dungeon, tls, tmp_path):
    """One for each test, so that none uses up another's rate."""
    nginx = shutil.which("nginx")
    assert nginx, "These tests need nginx on the PATH."
    with socket.socket() as reserved:  # It does not listen, so nginx can have the port, and no other test can.
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port, site = reserved.getsockname()[1], SITE.read_text()
        for theirs, ours in {
            " 443 ": f" 127.0.0.1:{port} ",
            " 7801;": f" {httpx.URL(lobby.origin).port};",
            " 7802;": f" {httpx.URL(dungeon.origin).port};",
            "/etc/piehost/tls": str(tls),
        }.items():
            assert theirs in site
            site = site.replace(theirs, ours)
        (tmp_path / "site.conf").write_text(site)
        (tmp_path / "nginx.conf").write_text(MAIN)
        with subprocess.Popen([nginx, "-p", tmp_path, "-c", tmp_path / "nginx.conf", "-e", "stderr"]) as process:
            try:
                trio.run(until, (tmp_path / "nginx.pid").exists)  # Which it writes once it listens.
                yield Proxy(port, tls)
            finally:
                process.kill()


def mint(host, user):
    """What the game's backend does, on the server."""
    owner, wanted = (
        {"Authorization": f"Bearer {host.token}"},
        {"role": "player", "user": user, "expiresInSeconds": 3600},
    )
    reply = httpx.post(f"{host.origin}/rpc/token_create", headers=owner, json=wanted, trust_env=False, timeout=60)
    return reply.json()["result"]["token"]


async def test_a_player_chats_by_http_events_and_websocket_and_never_sees_the_key(lobby, proxy):
    ask = {"tool_calls": [{"name": "ask_user_multi", "arguments": {"question": "Which door?"}}]}
    lobby.model.play([{"text": "Hello, Ada."}, {"status": 401, "error": f"Wrong key: {KEY}"}, ask, {"text": "Go on."}])
    token, received = mint(lobby, "ada"), []
    async with proxy.client(token) as http, proxy.socket("lobby") as peer:

        async def post(name, **arguments):
            reply = await http.post(f"/lobby/rpc/{name}", json=arguments)
            received.append((reply.headers.raw, reply.text))
            return reply.json()["result"]

        assert (await post("chat_send", text="Hello", wait=True))["text"] == "Hello, Ada."
        assert (await post("chat_send", text="Again", wait=True))["outcome"] == "failed"

        async with aconnect_sse(http, "GET", "/lobby/events?attend=true") as stream:
            await post("chat_send", text="Where now?")
            async with contextlib.aclosing(stream.aiter_sse()) as events:
                asked = await anext(event.json() async for event in events if "Which door?" in event.data)
                await peer.send("hello", {"token": token})
                received += [asked, welcome := await peer.next()]
                assert (welcome["kind"], welcome["body"]["user"]) == ("welcome", "ada")
                answer = {"questionId": asked["data"]["questionId"], "answers": {"q1": "Red"}}
                assert (await peer.call("question_answer", answer))["kind"] == "result"

        cursor = None
        while "Go on." not in str(received):
            received.append(read := await peer.call("timeline_read", {"cursor": cursor, "waitSeconds": 30}))
            cursor = read["body"]["cursor"]
        for name in "chat_get_state", "session_list", "manifest", "model_list", "audit_read":
            await post(name)

    assert [headers["authorization"] for headers in lobby.model.headers[-4:]] == [f"Bearer {KEY}"] * 4
    for secret in KEY, lobby.token, lobby.model.base_url, str(lobby.home), str(lobby.project):
        assert secret not in str(received)


def test_a_page_on_another_site_can_do_the_same(lobby, proxy):
    lobby.model.play([{"text": "Hello, Bob."}])
    with chromium() as browser:
        page = browser.new_page(ignore_https_errors=True)
        page.goto(f"{lobby.model.base_url}/models")  # Any page will do whose origin is not the proxy's.
        seen = page.evaluate(PAGE, [f"{proxy.address}/lobby", mint(lobby, "bob")])
    assert seen == ["Hello, Bob.", "id:", "bob", 401]


async def test_each_room_has_its_own_host_and_tokens(lobby, dungeon, proxy):
    for host, expected in (lobby, [200, 401, 404]), (dungeon, [401, 200, 404]):
        async with proxy.client(mint(host, "ada")) as http:
            replies = [await http.get(f"/{room}/manifest") for room in ("lobby", "dungeon", "attic")]
        assert [reply.status_code for reply in replies] == expected


async def test_only_the_players_routes_are_passed(lobby, proxy):
    routes = "", "health", "instances", "mcp", "openapi.json", "workbench/index.html", "tool/manifest", "ws%0A"
    async with proxy.client(mint(lobby, "ada")) as http:
        for route in *routes, "rpc/%2E%2E/health", "events/more":
            reply = await http.get(f"/lobby/{route}")
            assert (reply.status_code, reply.headers["Content-Type"]) == (404, "text/html"), route
        assert (await http.post("/lobby/rpc/token_create", json={"role": "player"})).status_code == 403


async def test_the_owners_token_opens_nothing_from_outside(lobby, proxy):
    player = mint(lobby, "ada")
    for token in lobby.token, make_token(lobby.token, Bearer()):
        async with proxy.client(player) as http, proxy.socket("lobby") as peer:
            for header in {"Authorization": f"Bearer {token}"}, {"X-Pie-Token": token}:
                reply = await http.post("/lobby/rpc/session_list", headers=header | {"X-Pie-Roles-Only": ""})
                assert reply.status_code == 401
            await peer.send("hello", {"token": token})
            assert (await peer.next())["body"]["code"] == "UNAUTHORIZED"
            assert (await peer.call("session_list"))["body"]["code"] == "NOT_ATTACHED"
    async with httpx.AsyncClient(headers={"X-Pie-Roles-Only": "1"}, trust_env=False) as careless_proxy:
        assert (await careless_proxy.get(f"{lobby.origin}/health")).status_code == 401


async def test_size_rate_and_connections_are_limited(lobby, proxy, tmp_path):
    async with proxy.client(mint(lobby, "cy")) as http, contextlib.AsyncExitStack() as streams:
        for size, status in (2**20, 200), (2**20 + 1, 413):
            assert (await http.post("/lobby/rpc/session_list", content=b"{}".ljust(size))).status_code == status
        for number in range(32):
            peer = await streams.enter_async_context(proxy.socket("lobby"))
            await peer.send("hello", {"token": make_token(lobby.token, Bearer(role="player", user=str(number)))})
        assert await proxy.burst("/lobby/manifest", 300) == [b"429"] * 300
    log = (tmp_path / "error.log").read_text()
    assert 0 < log.index("limiting connections") < log.index("limiting requests")
