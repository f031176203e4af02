"""What leaves the host as a file has no secret in it."""

import json

import pytest

from end_to_end.secrets.asking import put, turn
from pie_sdk.testing import ScriptedModel
from rig import calls, piehost, tidy_host

SECRETS = ["made4up7value9z", "p@ss/w0rd!x", "p%40ss%2Fw0rd%21x", "inner5made2up8", "provider3made6up1", "PIN=4711"]


async def exports(host):
    made = [(await host.call("session_export"))["html"]]
    return made + [(await host.call("audit_export", {"format": form}))["text"] for form in ("text", "jsonl", "csv")]


async def test_exports_hold_no_secret_that_was_read_or_that_the_host_has(tmp_path):
    files = {
        ".env": f"MODE=development\nSTORE={SECRETS[0]}\nDB='{SECRETS[1]}'\n{SECRETS[5]}",
        "a/.env": f"X={SECRETS[3]}",
    }
    env = {"MADE_UP_API_KEY": SECRETS[4]}
    with ScriptedModel() as model:
        async with tidy_host(put(tmp_path, files), workers=["files", "llm"], model=model, env=env) as host:
            await turn(
                host,
                model,
                calls("read_file", path=".env"),
                calls("bash", command="cat a/.env"),
                calls("grep_text", pattern=f"^{SECRETS[2]}") | {"text": f"In development I saw {SECRETS[:5]}."},
                say=f"My token is {host.instance.token} today.",
                allow=True,
            )
            made = await exports(host)
            assert [secret for secret in (*SECRETS, host.instance.token) if secret in "".join(made)] == []
            assert "In development I saw" in made[0]


@pytest.mark.heavy
async def test_a_secret_stays_out_of_exports_after_its_file_has_changed_and_the_kernel_restarted(tmp_path):
    put(tmp_path, {"a/.env": f"X={SECRETS[0]}", "b/.env": f"X={SECRETS[3]}"})
    with ScriptedModel() as model:
        async with tidy_host(tmp_path, workers=["files", "llm"], model=model) as host:
            reads = [calls("read_file", path=path) for path in ("a/.env", "b/.env")]
            await turn(host, model, reads[0], reads[1] | {"text": SECRETS[0]}, allow=True)
            (tmp_path / "a/.env").unlink()
            await host.kill("kernel")
            await turn(host, model, calls("grep_text", pattern=SECRETS[3]))
            assert [secret for secret in SECRETS if secret in "".join(await exports(host))] == []


@pytest.mark.heavy
@pytest.mark.parametrize("companion", ["credentials.json", "notes.md"])
async def test_a_bundle_is_not_made_of_a_skill_that_holds_a_secret(tmp_path, companion):
    profile = {"baseUrl": "http://127.0.0.1:1/v1", "apiKey": SECRETS[4], "models": [{"id": "a"}]}
    put(tmp_path, {"home/models.json": json.dumps({"profiles": {"p": profile}})})
    skill = {
        "SKILL.md": "---\nname: a\ndescription: A.\n---\nDo it.",
        companion: SECRETS[4 * (companion == "notes.md")],
    }
    put(tmp_path / "game/pie/skills/a", skill)
    done = await piehost(tmp_path / "home", "bundle", "--project", tmp_path / "game")
    assert (done.returncode, (tmp_path / "game/pie/bundle.json").exists()) == (1, False)
    assert "every player could read it" in done.stdout
