"""One token can be revoked, and a user's counts outlast the kernel."""

import base64
import hmac
import json

import pytest
import trio
from httpx_ws import WebSocketDisconnect

from end_to_end.secrets.asking import as_player, put
from pie_sdk.testing import ScriptedModel
from rig import piehost, refused, tidy_host, token_for
from web_peer import web_peer


def as_0_1_made_it(host, user):
    def encoded(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=").decode()

    claim = f"pie1.{encoded(json.dumps({'role': 'player', 'user': user}).encode())}"
    return f"{claim}.{encoded(hmac.digest(host.instance.token.encode(), claim.encode(), 'sha256'))}"


async def statuses(host, *tokens):
    found = []
    for token in tokens:
        async with as_player(host, token) as http:
            found.append((await http.post("/rpc/session_list")).status_code)
    return found


async def test_a_revoked_token_ends_at_once_with_its_socket_and_stream_and_no_other_does():
    async with tidy_host(workers=[]) as host:
        stolen, other = await token_for(host, "ada"), await token_for(host, "ada")
        async with web_peer(host) as peer, as_player(host, stolen) as http, http.stream("GET", "/events") as stream:
            await peer.send("hello", {"token": stolen})
            assert (await peer.next())["kind"] == "welcome"
            await host.call("pie_token_revoke", {"token": stolen})
            assert await statuses(host, stolen, other) == [401, 200]
            assert "revoked" in (await peer.next())["body"]["message"]
            with pytest.raises(WebSocketDisconnect):
                await peer.next()
            with trio.fail_after(60):
                await stream.aread()
        await refused(host.call("pie_token_revoke", {"token": host.instance.token}), "INVALID_ARGUMENTS")
        await refused(host.call("pie_token_revoke", {"token": stolen[:-1]}), "NOT_FOUND")


@pytest.mark.heavy
async def test_the_command_revokes_a_token_of_0_1_or_all_of_a_users_for_good(tmp_path):
    async with tidy_host(tmp_path / "game", workers=[], home=tmp_path / "home") as host:
        old = [as_0_1_made_it(host, user) for user in ("ada", "bob", "eve")]
        tokens = [*old, await token_for(host, "ada"), await token_for(host, "bob")]
        for arguments in ["--revoke", old[0]], ["player", "--user", "bob", "--revoke"]:
            done = await piehost(host.home, "token", *arguments, "--project", host.project)
            assert done.returncode == 0, done.stderr
        tokens.append(await token_for(host, "bob"))
    async with tidy_host(tmp_path / "game", workers=[], home=tmp_path / "home") as host:
        assert await statuses(host, *tokens) == [401, 401, 200, 200, 401, 200]
        async with web_peer(host) as peer:
            await peer.send("hello", {"token": old[0]})
            assert "revoked" in (await peer.next())["body"]["message"]


@pytest.mark.heavy
async def test_a_players_count_of_turns_outlasts_the_kernel(tmp_path):
    put(tmp_path, {"pie.toml": "[roles.player]\nturns_per_minute = 1"})
    with ScriptedModel([{"text": "Hello.", "times": -1}]) as model:
        async with tidy_host(tmp_path, workers=["llm"], model=model) as host:

            async def says(user):
                async with as_player(host, await token_for(host, user)) as http:
                    return (await http.post("/rpc/chat_send", json={"text": "Hi", "wait": True})).status_code

            assert await says("ada") == 200
            await host.kill("kernel")
            assert [await says("ada"), await says("bob")] == [429, 200]
