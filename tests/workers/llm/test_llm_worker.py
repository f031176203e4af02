"""The llm worker and `piehost model`, in real processes."""

import contextlib
import json

import pytest
import trio

from pie_contracts.workers.llm import Complete
from pie_llm.local.hardware import best_for_this_machine
from pie_sdk.testing import ScriptedModel
from rig import piehost, processes_of, refused, tidy_host, until
from workers.llm.loopback_hub import Hub

KEY = "sk-made-up-0123456789"
PASSING_KEY = "sk-never-stored-0123"
HELLO = Complete(messages=[{"role": "user", "content": "hi"}])
DEFAULT = {"model": "local/default"}
DEFAULT_FILE = "Qwen3.5-4B-Q4_K_M.gguf"
PROBE_CALL = {"tool_calls": [{"name": "report", "arguments": {"word": "pie"}}]}


class Llm:
    """A host whose one model is scripted. `heard` has the deltas of the latest reply."""

    def __init__(self, host, model, added):
        self.host, self.model, self.added, self.heard = host, model, added, []

    async def complete(self):
        self.heard.clear()
        reply = await self.host.call("llm_complete", HELLO, on_progress=lambda p: self.heard.append(p.data[0]["text"]))
        return reply["content"][0]["text"]


@contextlib.asynccontextmanager
async def scripted(*script):
    with ScriptedModel(list(script)) as model:
        async with tidy_host(workers=["llm"]) as host:
            await refused(host.call("llm_complete", HELLO), "MODEL_NOT_CONFIGURED")
            addition = {"preset": "custom", "baseUrl": model.base_url, "apiKey": KEY, "id": "m"}
            yield Llm(host, model, await host.call("model_add", addition))


async def test_a_fast_reply_streams_in_batches():
    async with scripted({"text": "x" * 2000, "chunk_size": 1}) as llm:
        assert await llm.complete() == "".join(llm.heard) == "x" * 2000
        assert len(llm.heard) < 2000
        assert llm.model.headers[0]["authorization"] == f"Bearer {KEY}"


async def test_cancelling_a_reply_closes_its_connection():
    async with scripted({"text": "first, then silence", "chunk_size": 2, "after": 3, "hang": True}) as llm:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(llm.complete)
            await until(lambda: "".join(llm.heard) == "first,")
            nursery.cancel_scope.cancel()
        await until(llm.model.hung_up.is_set)


async def test_a_broken_connection_fails_a_reply_only_before_its_end():
    whole = 'data: {"choices": [{"delta": {"content": "All"}, "finish_reason": "stop"}]}\n\n'
    async with scripted(
        {"text": "cut short", "chunk_size": 3, "drop": True},
        {"raw": [whole], "drop": True},
        {"raw": [whole, "data: [DONE]\n\n"], "hang": True},
    ) as llm:
        await refused(llm.complete(), "MODEL_ERROR")
        assert llm.heard == ["cut"]
        assert await llm.complete() == await llm.complete() == "All"


async def test_a_key_is_in_no_error_result_or_log():
    async with scripted(*({"status": 401, "error": f"Incorrect key {key}"} for key in (KEY, PASSING_KEY))) as llm:
        host, model = llm.host, llm.model
        message = await refused(host.call("model_test"), "MODEL_ERROR")
        assert "Incorrect key" in message and KEY not in message + json.dumps(llm.added)
        config = {"config": {"apiKey": PASSING_KEY, "model": "unlisted"}}
        message = await refused(host.call("llm_complete", HELLO.wire() | config), "MODEL_ERROR")
        assert model.requests[-1]["model"] == "unlisted"
        assert model.headers[-1]["authorization"] == f"Bearer {PASSING_KEY}"
        assert PASSING_KEY not in message + json.dumps(await host.call("model_list", config))

        files = [path for path in host.home.rglob("*") if path.is_file()]
        assert [path.name for path in files if KEY.encode() in path.read_bytes()] == ["models.json"]
        assert not any(PASSING_KEY.encode() in path.read_bytes() for path in files)


@pytest.mark.heavy  # It needs the `local` extra.
async def test_a_download_is_whole_or_absent_and_happens_once_however_many_ask():
    with Hub({DEFAULT_FILE: b"<html>Log in to the proxy</html>"}) as hub:
        async with tidy_host(workers=["llm"], env=hub.env) as host:
            usual = len(processes_of(host.home))

            def stored():
                return [path.name for path in (host.home / "models").iterdir() if path.suffix != ".lock"]

            assert "not a GGUF" in await refused(host.call("model_download", DEFAULT), "DOWNLOAD_FAILED")
            assert stored() == []

            hub.files[DEFAULT_FILE] = b"GGUF" + bytes(1000)
            hub.flowing.clear()
            async with trio.open_nursery() as nursery:
                nursery.start_soon(host.call, "model_download", DEFAULT)
                await until(lambda: len(hub.fetched) == 2)
                nursery.cancel_scope.cancel()
            await until(lambda: stored() == [] and len(processes_of(host.home)) == usual)

            hub.flowing.set()
            progress = []
            async with trio.open_nursery() as nursery:
                for _ in range(2):
                    nursery.start_soon(lambda: host.call("model_download", DEFAULT, on_progress=progress.append))
            assert progress[-1].fraction > progress[0].fraction == 0
            assert (stored(), len(hub.fetched)) == ([DEFAULT_FILE], 3)
            assert "download" not in await host.call("model_get")

            assert "llama.cpp cannot load" in await refused(host.call("llm_complete", HELLO), "MODEL_ERROR")
            assert len(processes_of(host.home)) == usual


@pytest.mark.heavy
async def test_the_command_adds_a_model_from_the_servers_list_and_tests_it(tmp_path):
    home = tmp_path / "home"
    with ScriptedModel([PROBE_CALL, {"text": "No."}]) as model:
        options = ["--base-url", model.base_url, "--default"]
        added = await piehost(home, "model", "add", "openai", *options, stdin=f"{KEY}\n".encode())
        assert "Added openai/scripted" in added.stdout and KEY not in added.stdout + added.stderr
        passed = await piehost(home, "model", "--json", "test")
        assert (passed.returncode, json.loads(passed.stdout)["callsTools"]) == (0, True)
        assert model.headers[0]["authorization"] == f"Bearer {KEY}"
        failed = await piehost(home, "model", "test")
        assert failed.returncode == 1 and "did not call the tool" in failed.stdout


async def test_with_no_model_and_nobody_to_ask_nothing_is_downloaded(tmp_path, monkeypatch):
    with Hub({DEFAULT_FILE: b"GGUF"}) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.env["HF_ENDPOINT"])
        done = await piehost(tmp_path / "home", "model", "test")
    assert (done.returncode, hub.fetched) == (1, [])
    for told in "piehost model add", best_for_this_machine(), "B from ", "--yes":
        assert told in done.stderr
