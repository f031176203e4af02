import csv
import re
import tomllib

import pytest
from playwright.sync_api import expect

from browser_rig import blocking_host, workbench

pytestmark = pytest.mark.heavy

HOSTILE = "<img src=x onerror=alert(1)>"
SETTINGS = "# Ours.\nversion = 1\n\n[web]  # Theirs.\n"
TOOL = f'''
from pie_sdk import tool

print("{HOSTILE} was loaded")


@tool()
async def wave() -> str:
    """Waves {HOSTILE}"""
    return "{HOSTILE}"
'''
TREE = {
    "type": "selector",
    "children": [
        {
            "type": "condition",
            "name": HOSTILE,
            "key": "alarm",
            "stopsOnChange": "immediate_restart",
            "child": {"type": "wait_until_stopped", "name": "Flee"},
        },
        {"type": "wait_until_stopped", "name": "Rest"},
    ],
}


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    (project / "pie/tools").mkdir(parents=True)
    (project / "pie/tools/wave.py").write_text(TOOL)
    (project / "pie/tools/\u202ebroken.py").write_text("raise ValueError('<b>bad</b>')")
    (project / "pie.toml").write_text(SETTINGS)
    with blocking_host(project, workers=["llm", "files", "tools", "behavior_tree"]) as started:
        yield started


@pytest.fixture(scope="module")
def page(browser, host):
    with workbench(browser, host) as opened:
        yield opened
        assert opened.locator('img[src="x"]').count() == 0


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def show(page, title):
    tab = page.get_by_role("tab", name=title)
    if tab.get_attribute("aria-selected") != "true":
        tab.click()
    return page.get_by_role("tabpanel", name=title)


def say(host, text, *replies):
    host.model.play(replies)
    turn = host.call("chat_send", {"text": text, "wait": True})
    assert turn["outcome"] == "completed"
    return turn


def test_once_trusted_a_projects_tool_can_be_found_set_up_audited_and_read_in_its_log(host, page):
    trust = page.get_by_role("region", name="Trust")
    expect(trust.get_by_role("listitem")).to_have_text(["pie/tools/wave.py", r"pie/tools/\u202ebroken.py"])
    tools = show(page, "Tools")
    tools.get_by_label("Search tools").fill("waves")
    expect(tools).to_contain_text("No tool matches")
    press(trust, "Trust this project")
    expect(tools).to_contain_text(f"Waves {HOSTILE}")
    expect(trust).to_be_hidden()

    row, asking = tools.get_by_role("option", name="Wave"), tools.get_by_label("When the agent calls it")
    asking.select_option("ask")
    expect(row.get_by_label("Asks first")).to_be_visible()
    tools.get_by_role("switch").click()
    expect(row).to_contain_text("Off")
    [wave] = host.call("manifest", {"name": "wave"})["capabilities"]
    assert (wave["enabled"], wave["requiresConfirmation"]) == (False, True)
    tools.get_by_role("switch").click()
    expect(row).to_contain_text("Low")
    asking.select_option("risky")
    expect(row.get_by_label("Asks first")).to_be_hidden()
    tools.get_by_label("Search tools").fill("")
    tools.get_by_label("Category").select_option("code_editing")
    expect(tools.get_by_role("term")).to_contain_text(["path string required"])

    audit = show(page, "Audit")
    calls = [{"name": "wave"}, {"name": "read_file", "arguments": {"path": "=missing"}}]
    say(host, "Wave", {"tool_calls": calls}, {"text": "Done."})
    rows = audit.get_by_role("listbox").get_by_role("option")
    expect(rows).to_contain_text(["read_file", "wave"])
    rows.first.press("ArrowDown")
    expect(audit.get_by_role("region", name="Call")).to_contain_text(HOSTILE)
    audit.get_by_label("Outcome").select_option("failed")
    expect(rows).to_have_text([re.compile("read_file")])
    press(audit, "Export")
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert [(each["name"], each["outcome"]) for each in csv.DictReader(file)] == [("read_file", "failed")]

    workers = show(page, "Workers")
    workers.get_by_role("option", name="tools").click()
    expect(workers.get_by_role("option", name="tools")).to_contain_text("MiB")
    expect(workers.get_by_role("log")).to_contain_text(f"{HOSTILE} was loaded")
    expect(workers.locator(".note")).to_contain_text(["<b>bad</b>"])
    press(workers, "Restart")
    expect(workers).to_contain_text("1 restart")


def test_the_prompt_is_the_next_turns_and_an_edit_spares_the_rest_of_its_file(host, page):
    prompt, rule = show(page, "Prompt"), f'Say """ and\n{HOSTILE}'
    press(prompt, "Project prompt")
    prompt.get_by_role("textbox").fill(rule)
    press(prompt, "Save")
    expect(prompt.get_by_role("status")).to_contain_text("Saved.")
    settings = (host.project / "pie.toml").read_text()
    assert (tomllib.loads(settings)["system_prompt"], "# Ours." in settings, "# Theirs." in settings) == (
        rule,
        True,
        True,
    )

    press(prompt, "AGENTS.md")
    prompt.get_by_label("Instructions in AGENTS.md").fill("Mine.")
    page.reload()
    expect(prompt.get_by_role("textbox")).to_have_value("Mine.")
    (host.project / "AGENTS.md").write_text("A colleague's.")
    prompt.get_by_role("textbox").press("Control+s")
    expect(prompt).to_contain_text("AGENTS.md has changed since you began")
    assert (host.project / "AGENTS.md").read_text() == "A colleague's."
    prompt.get_by_role("button", name="Overwrite").press("Enter")
    expect(prompt.get_by_role("status")).to_contain_text("Saved.")

    press(prompt, "System prompt")
    say(host, "Hello", {"text": "Hello."})
    sent = host.model.requests[-1]["messages"][0]["content"]
    assert rule in sent
    assert "Mine." in sent
    expect(prompt.get_by_role("textbox")).to_have_value(sent)


def test_a_tree_shows_its_active_path_and_blackboard_across_a_restart(host, page):
    trees = show(page, "Trees")
    active = trees.locator('[role="treeitem"][aria-current="true"]')
    host.call("behavior_tree_create", {"treeId": "lookout", "root": TREE})
    press(trees, "Run the tree")
    expect(active).to_contain_text(["Selector", "Rest"])
    host.kill("behavior_tree")
    host.call("behavior_tree_set_blackboard", {"treeId": "lookout", "entries": {"alarm": HOSTILE}})
    expect(active).to_contain_text(["Selector", HOSTILE, "Flee"])
    expect(trees.get_by_role("region", name="Blackboard")).to_contain_text(f'alarm"{HOSTILE}"')
    trees.get_by_role("treeitem", name="Selector").press("ArrowRight")
    expect(trees.get_by_role("region", name="Node")).to_contain_text("immediate_restart")

    (host.project / "pie/trees/broken.json").write_text("{")
    expect(trees).to_contain_text("broken.json")
    host.call("behavior_tree_destroy", {"treeId": "lookout"})
    expect(trees).to_contain_text("No behavior trees")


def test_sessions_are_made_renamed_branched_forked_and_resumed(host, page):
    chat = page.get_by_role("region", name="Chat")
    title, asked = chat.get_by_role("button", name="Sessions:"), chat.get_by_role("article", name="You")
    say(host, "Before", {"text": "Yes."})
    expect(title).not_to_have_text("New session")
    press(chat, "New session")
    expect(title).to_have_text("New session")
    first = say(host, "One", {"text": "First."})
    expect(title).to_have_text("One")
    say(host, "Two", {"text": "Second."})
    press(chat, "Rename the session")
    chat.get_by_label("Session name").fill(HOSTILE)
    chat.get_by_label("Session name").press("Enter")
    expect(title).to_have_text(HOSTILE)

    rows = page.get_by_role("dialog", name="Session tree").get_by_role("listitem")
    press(chat, "Session tree and forks")
    press(rows.first, "Go on from this reply")
    expect(asked).to_have_text(["One"])
    say(host, "Three", {"text": "Third."})
    press(chat, "Session tree and forks")
    expect(rows).to_contain_text(["One", "Two", "Three"])
    expect(rows.last).to_contain_text("You are here")
    press(rows.nth(1), "Fork, and edit this message")
    expect(chat.get_by_label("Message", exact=True)).to_have_value("Two")
    expect(asked).to_have_text(["One"])

    title.click()
    page.get_by_label("Search sessions").fill("onerror")
    page.get_by_label("Search sessions").press("Enter")
    expect(asked).to_have_text(["One", "Three"])
    assert host.call("chat_get_state")["sessionId"] == first["sessionId"]
