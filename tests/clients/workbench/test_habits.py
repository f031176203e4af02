"""A double click, a level switch or a stop in the workbench does only what the person meant."""

import json

import pytest
from playwright.sync_api import expect

from browser_rig import blocking_host
from rig import calls

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def host():
    with blocking_host(workers=["llm", "scene", "files", "script"]) as started:
        yield started


@pytest.fixture
def page(host, open_workbench):
    host.call("session_new")
    return open_workbench(host)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def say(page, text):
    box = page.get_by_label("Message", exact=True)
    box.fill(text)
    box.press("Enter")
    expect(box).to_have_value("")
    return box


def test_a_card_that_has_just_appeared_takes_no_click(host, page):
    both = [{"name": "bash", "arguments": {"command": f"echo > {name}"}} for name in ("first", "second")]
    host.model.play([{"tool_calls": both}, {"text": "Finished."}])
    page.evaluate("""() => new MutationObserver(() => {
        const card = [...document.querySelectorAll("form.request")].find((each) => each.textContent.includes("second"));
        if (card && !window.clicked) window.clicked = [...card.querySelectorAll("button")].at(-1).click() ?? true;
    }).observe(document.body, { childList: true, subtree: true })""")
    say(page, "Go")
    button(page, "Allow").click()
    page.wait_for_function("() => window.clicked")
    button(page, "Deny").or_(page.get_by_text("Finished.")).click()
    expect(page.get_by_text("Finished.")).to_be_visible()
    assert [(host.project / name).exists() for name in ("first", "second")] == [True, False]


def test_a_confirmation_from_another_session_names_it(host, page):
    other = host.call("session_new")["sessionId"]
    host.call("session_new")
    host.model.play([calls("bash", command="echo"), {"text": "Finished."}])
    host.call("chat_send", {"text": "Tidy the cellar", "sessionId": other})
    card = page.get_by_role("form", name="Allow bash?")
    expect(card).to_be_visible()
    try:
        expect(card).to_contain_text("From another session: Tidy the cellar", timeout=20_000)
    finally:
        host.call("chat_abort", {"sessionId": other})


def test_stop_puts_queued_messages_back_in_the_box(host, page):
    host.model.play([{"text": "Never ending", "chunk_size": 5, "hang": True}, {"text": "As you wish."}])
    box = say(page, "Begin")
    expect(page.get_by_text("Never")).to_be_visible()
    say(page, "Delete the castle")
    expect(page.get_by_text("Steering")).to_be_visible()
    button(page, "Stop").click()
    expect(box).to_have_value("Delete the castle", timeout=20_000)
    say(page, "Never mind")
    expect(page.get_by_text("As you wish.")).to_be_visible()
    assert "castle" not in json.dumps(host.model.requests[-1]["messages"])


def test_what_was_queued_when_a_turn_ended_elsewhere_is_shown_as_not_sent(host, page):
    host.model.play([{"text": "Never ending", "chunk_size": 5, "hang": True}])
    box = say(page, "Begin")
    expect(page.get_by_text("Never")).to_be_visible()
    say(page, "Use stone")
    host.call("chat_abort")
    expect(page.get_by_text("Not sent")).to_be_visible(timeout=20_000)
    button(page, "Edit").click()
    expect(box).to_have_value("Use stone")
    expect(page.get_by_text("Not sent")).to_have_count(0)


def test_a_half_typed_field_keeps_its_level(host, page):
    scenes = host.project / "pie/scenes"
    host.call("scene_open", {"name": "one", "create": True})
    host.call("scene_object_edit", {"action": "create", "name": "Boss"})
    host.restart("scene")  # It saves.
    (scenes / "two.json").write_bytes((scenes / "one.json").read_bytes())
    page.get_by_role("treeitem", name="Boss").click()
    field = page.get_by_role("textbox", name="Position X", exact=True)
    field.fill("1")
    host.call("scene_open", {"name": "two"})
    expect(page.get_by_role("button", name="Level", exact=True)).to_have_text("two")
    page.keyboard.type("2\n")
    expect(
        page.get_by_text("Nothing selected").or_(page.locator("[data-settled][aria-label='Position X']"))
    ).to_be_visible()
    assert host.call("scene_object_inspect", {"target": "Boss"})["position"] == [0, 0, 0]
    host.call("scene_open", {"name": "one"})
    expect(page.get_by_role("button", name="Level", exact=True)).to_have_text("one")
    page.get_by_role("treeitem", name="Boss").click()
    expect(field).to_have_value("12", timeout=20_000)


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("scene_object_edit", {"action": "create", "name": "Pit"}, "may have changed since"),
        ("scene_open", {"name": "other", "create": True}, "which is not open"),
        ("write_file", {"path": "pie/mods/new.js", "content": "function game_init() {}"}, "may have changed since"),
    ],
)
def test_a_verdict_is_marked_as_old_when_its_game_changes(host, page, name, arguments, words):
    host.call("scene_open", {"name": "tested", "create": True})
    script = "export async function run(ctx) { ctx.assert(ctx.frame === 0) }"
    host.call("write_file", {"path": "pie/playtests/quick.ts", "content": script})
    button(page, "Playtests").click()
    button(page, "Run all").click()
    row = page.get_by_role("listitem", name="quick.ts")
    expect(row.get_by_text("Passed", exact=True)).to_be_visible()
    host.call(name, arguments)
    expect(row).to_contain_text("Out of date", timeout=20_000)
    expect(row).to_contain_text('"tested"')
    expect(row).to_contain_text(words)
    expect(row.get_by_text("Passed", exact=True)).to_have_count(0)


def test_a_mods_error_stays_with_its_level(host, page):
    host.call("scene_open", {"name": "faulty", "create": True})
    host.call("play_start", {"paused": True})
    expect(page.get_by_text("Paused at frame")).to_be_visible()
    host.call("mod_load", {"name": "fish", "source": "function game_update() { throw Error('No fish') }"})
    host.call("play_step")
    alert = page.get_by_role("alert").filter(has_text="No fish")
    expect(alert).to_be_visible()
    host.call("play_stop")
    host.call("scene_open", {"name": "sound", "create": True})
    expect(alert).to_have_count(0, timeout=20_000)


def test_a_restart_says_what_it_waits_for_and_can_be_hurried(host, page):
    script = "export async function run(ctx) { await ctx.waitSeconds(500) }"
    task = host.call("script_start", {"script": script, "totalTimeoutMs": 600_000, "maxFrames": 100_000})
    page.get_by_role("tab", name="Workers").click()
    page.get_by_role("tabpanel").get_by_text("script", exact=True).click()
    button(page, "Restart").click()
    expect(page.get_by_text("The restart waits for")).to_be_visible()
    button(page, "Cancel them and restart now").click()
    expect(button(page, "Restart")).to_be_visible()
    assert host.call("script_status", {"taskId": task["taskId"]})["status"] == "cancelled"
