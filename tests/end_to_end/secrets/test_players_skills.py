"""What a player's prompt holds of the project's skills."""

from end_to_end.secrets.asking import as_player, put
from pie_sdk.testing import ScriptedModel
from rig import next_event, tidy_host, token_for


def skill(name, body, fields=""):
    return f"---\nname: {name}\ndescription: About {name}.\n{fields}---\n{body}\n"


async def test_a_players_prompt_is_bounded_and_the_developer_is_told_what_is_in_it(tmp_path):
    files = {f"pie/skills/big-{n}.md": skill(f"big-{n}", "word " * 1400) for n in range(20)}
    files["pie/skills/voice.md"] = skill("voice", "Speak in rhyme. " * 500, "pie-delivery: player-only\n")
    files[".agents/skills/release.md"] = skill("release", "Upload from the vault.")
    with ScriptedModel([{"text": "Hello."}]) as model:
        async with tidy_host(put(tmp_path, files), workers=["files", "llm"], model=model) as host:
            events = await host.client.events()
            async with as_player(host, await token_for(host, "ada")) as http:
                await http.post("/rpc/chat_send", json={"text": "Hi", "wait": True})
            prompt = model.requests[0]["messages"][0]["content"]
            assert len(prompt) < 21_000
            assert [text in prompt for text in ("in rhyme", "pie-skill/big-9/SKILL.md", "vault")] == [True, True, False]
            told = (await next_event(events, "notice")).data["message"]
    assert "Whole: big-0 and voice. Only listed, for read_file: big-1, " in told
    assert "taken for your own: release." in told
