"""Queues, compaction, set_config, and a whole day's work in one conversation."""

import json

import pytest
import trio

from pie_sdk.client import attending
from pie_sdk.testing import ScriptedModel
from rig import calls, next_event, refused, tidy_host

LONG = "lorem ipsum " * 7500  # More tokens than a compaction keeps.


async def say(host, text, **options):
    return await host.call("chat_send", {"text": text, "wait": True, **options})


def sent(model, index=-1):
    return json.dumps(model.requests[index]["messages"])


async def test_one_conversation_reads_a_skill_edits_a_file_asks_finishes_its_list_and_compacts(tmp_path):
    skill = tmp_path / "pie" / "skills" / "signs" / "SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: signs\ndescription: Write signs: short and loud\n---\nAlways use CAPITALS.\n")
    (tmp_path / "AGENTS.md").write_text("The town is called Crustville.")
    (tmp_path / "sign.txt").write_bytes(b"hello\r\nworld\r\n")
    script = [
        {"text": "Noted."},
        calls("manage_todo_list", action="create", items=[{"title": "Ask"}, {"title": "Edit"}]),
        calls("read_file", path=str(skill)),
        calls("ask_user_multi", question="Which word?"),
        calls("manage_todo_list", action="complete_current"),
        calls("edit_file", path="sign.txt", oldText="hello\nworld", newText="WELCOME\nworld"),
        calls("manage_todo_list", action="complete_current"),
        {"text": "The sign is done."},
        {"text": "THE-SUMMARY"},
        {"text": "Yes."},
    ]
    with ScriptedModel(script) as model:
        async with tidy_host(tmp_path, workers=["llm", "files"], model=model) as host, attending(host.client, None):
            events = await host.client.events()
            await say(host, "ANCIENT history")
            assert all(words in sent(model) for words in ("Crustville", "short and loud", str(skill)))
            assert "call_undo" not in json.dumps(model.requests[0]["tools"])

            async def answer():
                asked = (await next_event(events, "question_requested")).data
                await host.call("question_answer", {"questionId": asked["questionId"], "answers": {"q1": "welcome"}})

            async with trio.open_nursery() as nursery:
                nursery.start_soon(answer)
                assert (await say(host, f"Mend the sign. {LONG}"))["text"] == "The sign is done."
            results = [m for m in (await host.call("chat_get_messages"))["messages"] if m["role"] == "toolResult"]
            assert [result["isError"] for result in results] == [False] * 6
            assert all(words in sent(model) for words in ("Always use CAPITALS.", "welcome"))
            assert (tmp_path / "sign.txt").read_bytes() == b"WELCOME\r\nworld\r\n"
            assert (await host.call("todo_list"))["items"] == []

            assert (await host.call("chat_compact"))["summary"] == "THE-SUMMARY"
            await say(host, "Done?")
            assert ["THE-SUMMARY" in sent(model), "ANCIENT" in sent(model), "Mend" in sent(model)] == [
                True,
                False,
                True,
            ]

            page = (await host.call("session_export", {"path": "log.html"}))["path"]
            assert "ANCIENT history" in (tmp_path / page).read_text()
            await refused(host.call("session_export", {"path": "../log.html"}), "OUTSIDE_ROOT")


async def test_it_compacts_inside_a_tool_loop():
    script = [
        calls("echo", value="FIRST"),
        calls("echo", value=LONG) | {"usage": {"prompt_tokens": 120_000}, "chunk_size": 50_000},
        {"text": "LOOP-SUMMARY"},
        {"text": "Done."},
    ]
    with ScriptedModel(script) as model:
        async with tidy_host(workers=["probe", "llm"], model=model) as host:
            assert (await say(host, "go"))["text"] == "Done."
    assert [m["role"] for m in model.requests[3]["messages"]] == ["system", "user", "assistant", "tool"]
    assert "FIRST" in sent(model, 2)
    assert ("LOOP-SUMMARY" in sent(model, 3), "FIRST" in sent(model, 3)) == (True, False)


async def test_it_compacts_after_an_overflow_but_only_once_for_a_request():
    overflow = {"status": 400, "error": "This model's maximum context length is 128000 tokens."}
    script = [{"text": "Noted."}, overflow, {"text": "FIRST-SUMMARY"}, {"text": "It fits now."}]
    script += [overflow, {"text": "LAST-SUMMARY"}, overflow]
    with ScriptedModel(script) as model:
        async with tidy_host(workers=["llm"], model=model) as host:
            await say(host, LONG)
            assert (await say(host, "more"))["text"] == "It fits now."
            assert ("FIRST-SUMMARY" in sent(model), "lorem" in sent(model)) == (True, False)
            assert ((await say(host, "again"))["outcome"], len(model.requests)) == ("failed", len(script))
    assert "FIRST-SUMMARY" in sent(model, 5)  # A summary is made from the one before it.


@pytest.mark.heavy
async def test_a_message_queued_between_turns_outlasts_the_kernel_and_is_delivered_once():
    with ScriptedModel([{"text": "part NEVER", "hang": True}, {"text": "ok", "times": -1}]) as model:
        async with tidy_host(workers=["llm"], model=model) as host:
            events = await host.client.events()
            await host.call("chat_send", {"text": "one"})
            await next_event(events, "message_delta")
            await host.call("chat_abort")
            await host.call("chat_follow_up", {"text": "later"})
            await host.call("chat_steer", {"text": "sooner"}, key="k")
            await host.kill("kernel")
            assert await host.call("chat_steer", {"text": "sooner"}, key="k") == {
                "steering": ["sooner"],
                "followUp": ["later"],
            }
            await say(host, "go on")
            await host.kill("kernel")
            await say(host, "last")
            said = [
                m["content"][0]["text"]
                for m in (await host.call("chat_get_messages"))["messages"]
                if m["role"] == "user"
            ]
            assert said == ["one", "go on", "sooner", "later", "last"]

            later = next(node for node in (await host.call("session_tree"))["nodes"] if node["text"] == "later")
            assert (await host.call("session_fork", {"entryId": later["entryId"]}))["text"] == "later"
            assert not (await host.call("chat_get_state"))["interrupted"]


async def test_set_config_outlasts_the_llm_worker_and_its_key_is_written_nowhere():
    key = "sk-only-in-memory-0123456789"
    with ScriptedModel([{"text": "ok", "times": -1}]) as model:
        async with tidy_host(workers=["llm"]) as host:
            await refused(say(host, "too early"), "MODEL_NOT_CONFIGURED")
            await host.call(
                "set_config", {"apiKey": key, "provider": "studio", "model": "big", "baseUrl": model.base_url}
            )
            await host.kill("llm")
            assert (await say(host, "hello"))["outcome"] == "completed"
            assert (model.requests[0]["model"], key in str(model.headers[0])) == ("big", True)
            assert key not in json.dumps([await host.call(name) for name in ("chat_get_state", "model_choices")])
            assert [path for path in host.home.rglob("*") if path.is_file() and key.encode() in path.read_bytes()] == []
            await host.call("set_config")
            await refused(say(host, "too late"), "MODEL_NOT_CONFIGURED")
