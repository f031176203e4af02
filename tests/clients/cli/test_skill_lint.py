import json

from pie_sdk.testing import run_host
from rig import piehost, refused


def skill(name, body):
    return f"---\nname: {name}\ndescription: Build levels: rooms and doors\n---\n{body}\n"


async def test_lint_needs_no_host_and_fails_on_an_error(tmp_path):
    (tmp_path / "good.md").write_text(skill("good", "Do it."))
    (tmp_path / "bad.md").write_text(skill("bad", "See [it](gone.md)."))
    done = await piehost(tmp_path / "home", "skill-lint", "good.md", "--file", "bad.md")
    assert done.returncode == 1
    finding, summary = done.stdout.splitlines()
    assert finding.startswith(f"error: {tmp_path / 'bad.md'}, line 5: ")
    assert summary == "Skills read: 2. Errors: 1. Warnings: 0."


async def test_an_installed_skill_reaches_the_prompt_and_is_probed_against_the_host(tmp_path):
    async with run_host(workers=["files"]) as host:
        content = skill("rooms", "Call `read_file`.")
        listed = await host.call("skills_install", {"name": "rooms", "content": content})
        for name, wrong in ("rooms", "---\nopen"), ("rooms", skill("doors", "Do it.")), ("../rooms", "Do it."):
            await refused(host.call("skills_install", {"name": name, "content": wrong}), "INVALID_ARGUMENTS")
        assert await host.call("skills_reload") == listed
        stored = await host.call("read_file", {"root": "persistent", "path": ".agents/skills/rooms/SKILL.md"})
        assert "Call `read_file`." in stored["content"][0]["text"]
        entries = {each["name"]: each["entry"] for each in listed["skills"]}
        assert entries["rooms"] in (await host.call("prompt_context"))["sections"][0]
        assert "Driving Pie Host" in str(await host.call("read_file", {"path": entries["pie-host-rpc"]}))

        sound = await piehost(host.home, "skill-lint", "--probe", cwd=host.project)
        assert (sound.returncode, sound.stdout) == (0, "Skills read: 1. Errors: 0. Warnings: 0.\n")

        stray = tmp_path / "stray.md"
        stray.write_text(skill("stray", "Call `read_fiel`."))
        done = await piehost(host.home, "skill-lint", stray, "--probe", "--json", "--project", host.project)
    assert done.returncode == 1
    unused, unreadable, unknown = json.loads(done.stdout)["findings"]
    assert [each["severity"] for each in (unused, unreadable, unknown)] == ["warning", "error", "error"]
    assert "read_file cannot read it" in unreadable["message"]
    assert unknown["message"].endswith('line 5: the host has no capability "read_fiel". Did you mean "read_file"?')
