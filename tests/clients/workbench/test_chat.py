"""The chat and the page around it, in Chromium."""

import base64
import io
import json
import re
import wave

import httpx
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from browser_rig import blocking_host, chromium, workbench
from loopback_server import LoopbackServer, QuietHandler
from rig import calls

pytestmark = pytest.mark.heavy

MARKDOWN = """# Plan &amp; more

- [x] 地面**完成。**了
- [ ] Walls

> A quote

| Name | Mass |
|---|--:|
| Crate | 12 |

```ts
const a = 1 < 2;
"""
HOSTILE = '<img src="/workbench/stolen" onerror="window.hacked = 1"><script>window.hacked = 1</script>'


class Elsewhere(QuietHandler):
    """A transcription endpoint, and another site's page."""

    def do_GET(self):
        self.answer("text/html", b"<!doctype html><title>Elsewhere</title>")

    def do_POST(self):
        self.server.uploads.append(self.rfile.read(int(self.headers["content-length"])))
        self.answer("application/json", b'{"text": "um add a well"}')

    def answer(self, media_type, body):
        self.send_response(200)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture(scope="module")
def elsewhere():
    with LoopbackServer(Elsewhere) as server:
        server.uploads = []
        yield server


def write_babble(path, rate=48_000):
    """Gliding vowels. The voice worker takes them for speech, as it does not the fake microphone's own beeps."""
    time = np.arange(3 * rate) / rate
    pitch = 125 + 25 * np.sin(2 * np.pi * 0.9 * time)
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    formants = [550 + 220 * np.sin(2 * np.pi * 2.3 * time), 1500 + 500 * np.sin(2 * np.pi * 1.7 * time), 2600]
    sound = sum(np.sin(n * phase) / n / (1 + ((n * pitch - f) / 90) ** 2) for n in range(1, 30) for f in formants)
    sound *= np.sin(2 * np.pi * 2 * time) ** 2
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((20_000 * sound / np.abs(sound).max()).astype("<i2").tobytes())


def write_session(path, exchanges):
    lines = [{"type": "session", "version": 3, "id": path.stem, "cwd": str(path.parent)}]
    for number in range(exchanges):
        for role, text in ("user", "Please go on. " * 20), ("assistant", f"Answer {number}"):
            parent = lines[-1]["id"] if len(lines) > 1 else None
            message = {"role": role, "content": [{"type": "text", "text": text}]}
            lines.append({"type": "message", "id": f"{role}{number}", "parentId": parent, "message": message})
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    write_babble(speech := tmp_path_factory.mktemp("microphone") / "speech.wav")
    with chromium("--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={speech}") as started:
        yield started


@pytest.fixture(scope="module")
def host():
    with blocking_host(workers=["llm", "scene", "files", "voice", "probe"]) as started:
        yield started


@pytest.fixture(scope="module")
def page(browser, host):
    permissions = ["clipboard-read", "clipboard-write", "microphone"]
    with workbench(browser, host, permissions=permissions, reduced_motion="reduce") as opened:
        yield opened


@pytest.fixture
def chat(page, host):
    """In a session of its own, which the page is known to show."""
    session_id = host.call("session_new")["sessionId"]
    host.model.play([{"text": f"Ready in {session_id}"}])
    host.call("chat_send", {"text": "Begin", "wait": True})
    pane = page.get_by_role("region", name="Chat")
    expect(pane.get_by_text(f"Ready in {session_id}")).to_be_visible()
    expect(button(pane, "Send")).to_be_visible()
    return pane


def box(chat):
    return chat.get_by_label("Message", exact=True)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def say(chat, text, key="Enter"):
    box(chat).fill(text)
    box(chat).press(key)
    expect(box(chat)).to_have_value("")


def said(chat):
    return chat.get_by_role("article", name="You")


def last_sent(host):
    return json.dumps(host.model.requests[-1]["messages"][-1], ensure_ascii=False)


def copied(page):
    return page.evaluate("navigator.clipboard.readText()")


def test_a_prompt_builds_a_scene_which_is_context_for_the_next_and_can_be_rewound(host, page, chat):
    host.model.play(
        [
            calls("manage_todo_list", action="create", items=[{"title": "Block out"}, {"title": "Light"}]),
            calls("scene_object_edit", action="create", name="Tower", primitive="cube") | {"thinking": "A cube."},
            calls("write_file", path="notes.md", content="A tower\n"),
            {"text": "Built."},
            {"text": "Tall enough."},
        ]
    )
    say(chat, "Build a tower")
    changes = chat.get_by_role("region", name="Changes")
    expect(changes).to_contain_text("2 changes")
    expect(chat.get_by_role("region", name="To-do list")).to_contain_text("0 of 2 done")
    expect(chat.get_by_label("Usage")).to_contain_text("tokens")
    expect(chat.get_by_text("A cube.")).to_have_count(0)
    chat.get_by_text("Thinking").click()
    expect(chat.get_by_text("A cube.")).to_be_visible()
    chat.get_by_text("scene_object_edit").click()
    expect(chat.get_by_text('"primitive": "cube"').first).to_be_visible()
    changes.get_by_text("notes.md").click()
    expect(changes.get_by_text("+A tower")).to_be_visible()

    page.get_by_role("region", name="Hierarchy").get_by_text("Tower").click()
    expect(button(chat, "Leave the selection out")).to_be_visible()
    say(chat, "Is it tall?")
    expect(chat.get_by_text("Tall enough.")).to_be_visible()
    assert host.call("scene_object_inspect", {"target": "Tower"})["id"] in last_sent(host)
    expect(said(chat).last).to_have_text("Is it tall?")
    expect(button(chat, "Leave the selection out")).to_have_count(0)

    expect(button(chat, "Send")).to_be_visible()  # The turn has ended.
    button(changes, "Rewind").press("Enter")
    expect(button(changes, "Restore")).to_be_focused()
    expect(changes).to_contain_text("Rewound")
    assert host.call("scene_query", {"name": "Tower"})["total"] == 0
    assert not (host.project / "notes.md").exists()
    button(changes, "Restore").click()
    expect(button(changes, "Rewind")).to_be_enabled()

    (host.project / "notes.md").write_text("My own words\n")
    button(changes, "Rewind").click()
    expect(changes.get_by_role("alert")).to_contain_text("notes.md")
    assert host.call("scene_query", {"name": "Tower"})["total"] == 1


def test_confirmations_and_questions_outlast_a_reload_mark_the_tab_and_take_answers(host, page, chat):
    host.model.play(
        [
            calls("bash", command="echo \u202e > refused"),
            calls("bash", command="echo yes > allowed"),
            calls("ask_user_multi", questions=["Sky? | Dawn | Dusk", "Name?"]),
            {"text": "Thank you."},
        ]
    )
    say(chat, "Go on")
    request = chat.get_by_role("form", name="Allow bash?")
    expect(request).to_contain_text(r"echo \u202e > refused")
    page.reload()
    expect(page).to_have_title("● project · Pie Host")
    request.get_by_label("Why not").fill("Not that one")
    button(request, "Deny").click()
    button(request.filter(has_text="echo yes"), "Allow").click()
    questions = chat.get_by_role("form", name="Questions")
    questions.get_by_label("Dusk").check()
    questions.get_by_role("group", name="Name?").get_by_role("textbox").fill("Ada")
    expect(button(questions, "Answer")).to_be_enabled()  # A card that has just appeared takes no answer.
    page.keyboard.press("Enter")
    expect(chat.get_by_text("Thank you.")).to_be_visible()
    expect(page).to_have_title("project · Pie Host")
    expect(box(chat)).to_be_focused()
    expect(chat.locator("summary", has_text="ask_user_multi")).to_contain_text("Sky? Dusk")
    told = [message["content"] for message in host.model.requests[-1]["messages"] if message["role"] == "tool"]
    assert "Not that one" in told[0]
    assert json.loads(told[2])["answers"] == {"q1": "Dusk", "q2": "Ada"}
    assert (host.project / "allowed").exists()
    assert not (host.project / "refused").exists()


def test_markdown_is_drawn_as_it_streams_and_the_turn_can_be_steered_and_stopped(host, page, chat):
    host.model.play(
        [
            {"text": MARKDOWN + "```", "chunk_size": 1, "hold": True, "after": len(MARKDOWN)},
            {"text": "Never ending", "chunk_size": 5, "hang": True},
        ]
    )
    say(chat, "Plan it")
    reply = chat.get_by_role("article", name="Agent").filter(has_text="Plan & more")
    expect(reply.locator("pre")).to_have_text("const a = 1 < 2;")
    expect(reply.get_by_role("heading")).to_have_text("Plan & more")
    expect(reply.locator("ul")).to_have_count(1)
    expect(reply.get_by_role("checkbox", checked=True)).to_have_count(1)
    expect(reply.locator("strong")).to_have_text("完成。")
    expect(reply.locator("blockquote")).to_have_text("A quote")
    expect(reply.get_by_role("cell")).to_have_text(["Crate", "12"])

    say(chat, "Use stone")
    expect(chat.get_by_text("Steering")).to_be_visible()
    host.model.release()
    expect(chat.get_by_text("Never")).to_be_visible()
    assert "Use stone" in last_sent(host)
    button(chat, "Stop").click()
    expect(chat.get_by_text("Stopped.")).to_be_visible()

    button(reply, "Copy the code").press("Enter")
    expect(button(reply, "Copy the code")).to_have_attribute("title", "Copied")
    assert copied(page) == "const a = 1 < 2;"
    button(reply, "Copy as Markdown").press("Enter")
    expect(button(reply, "Copy as Markdown")).to_have_attribute("title", "Copied")
    assert copied(page) == MARKDOWN + "```"


def test_hostile_text_stays_text(host, page, chat, elsewhere):
    (host.project / "page.html").write_text(HOSTILE)
    links = f"![beacon]({elsewhere.origin}/a.png) [run](javascript:window.hacked=1) <b>bold</b>"
    host.model.play(
        [
            calls("read_file", path="page.html"),
            calls("scene_object_edit", action="create", name="<img src=x onerror=hacked=1>"),
            {"text": f"{HOSTILE}\n\n{links}\n\n{'> ' * 3000}deep"},
        ]
    )
    say(chat, HOSTILE)
    expect(chat.get_by_role("region", name="Changes")).to_contain_text("<img src=x onerror=hacked=1>")
    chat.get_by_text("read_file").click()
    expect(chat.locator("pre", has_text=HOSTILE)).to_be_visible()
    expect(said(chat).last).to_have_text(HOSTILE)
    expect(chat.get_by_role("article", name="Agent").last).to_contain_text(HOSTILE)
    expect(chat.get_by_role("log").locator("img, script, b, [href^=javascript]")).to_have_count(0)
    assert page.evaluate("window.hacked") is None


def test_the_message_box_takes_an_input_method_pictures_and_commands(host, page, chat):
    host.model.play([{"text": "好的"}])
    box(chat).focus()
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.imeSetComposition", {"text": "nihao", "selectionStart": 5, "selectionEnd": 5})
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    keyboard.send("Input.insertText", {"text": "你好"})
    expect(box(chat)).to_have_value("你好")

    picture = io.BytesIO()
    Image.new("RGB", (4000, 40), "red").save(picture, "PNG")
    paste = """(box, data) => {
        const clipboardData = new DataTransfer();
        const bytes = Uint8Array.from(atob(data), (each) => each.charCodeAt(0));
        clipboardData.items.add(new File([bytes], "wide.png", { type: "image/png" }));
        box.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }"""
    box(chat).evaluate(paste, base64.b64encode(b"not a picture").decode())
    expect(page.get_by_text("wide.png is not a picture")).to_be_visible()
    box(chat).evaluate(paste, base64.b64encode(picture.getvalue()).decode())
    expect(button(chat, "Remove the picture")).to_be_visible()
    box(chat).press("Enter")
    expect(chat.get_by_text("好的")).to_be_visible()
    expect(said(chat)).to_have_text(["Begin", "你好"])
    expect(said(chat).get_by_role("img")).to_have_js_property("naturalWidth", 2000)

    expect(box(chat)).to_have_value("")
    box(chat).fill("/se")
    expect(chat.get_by_role("option")).to_have_count(2)
    box(chat).press("ArrowDown")
    expect(chat.get_by_role("option", selected=True)).to_contain_text("/session-check")
    box(chat).press("Tab")
    expect(box(chat)).to_have_value("/session-check ")
    say(chat, "/nwe")
    expect(chat.get_by_role("region", name="Command")).to_contain_text('Did you mean "/new"?')


def test_push_to_talk_offers_its_model_and_puts_the_words_in_the_message_box(host, page, chat, elsewhere):
    talk = button(chat, "Hold to talk")
    talk.press("Space")
    offer = page.get_by_role("dialog", name="Set up push-to-talk")
    expect(button(offer, "Download 293 MB")).to_be_visible()
    button(offer, "Close").click()
    expect(talk).to_be_focused()

    models = json.loads((host.home / "models.json").read_text())
    models["voice"] = {"transcription": {"model": "ears", "baseUrl": f"{elsewhere.origin}/v1"}}
    (host.home / "models.json").write_text(json.dumps(models))
    host.model.play([{"text": "Add a well."}])
    page.keyboard.down("Space")
    expect(talk).to_have_text(re.compile(r"Listening 0:(?!00|01)"))
    page.keyboard.up("Space")
    expect(box(chat)).to_have_value("Add a well.")
    [upload] = elsewhere.uploads
    with wave.open(io.BytesIO(upload[upload.index(b"RIFF") :])) as sound:
        assert sound.getnframes() > sound.getframerate() / 2


def test_a_long_compacted_session_is_whole_but_drawn_only_near_the_view(host, page, tmp_path):
    write_session(path := tmp_path / "long.jsonl", 600)
    host.model.play([{"text": "The summary", "times": -1}])
    host.call("session_resume", {"sessionId": str(path)})
    messages = page.get_by_role("log")
    expect(messages.get_by_text("Answer 599")).to_be_in_viewport()
    host.call("chat_compact")
    assert len(host.call("chat_get_messages")["messages"]) < 1200
    expect(messages.get_by_text("Older messages were summarized")).to_be_in_viewport()
    page.reload()
    expect(messages.get_by_text("Older messages were summarized")).to_be_in_viewport()
    messages.evaluate("view => view.scrollTo(0, 0)")
    expect(messages.get_by_text("Answer 0", exact=True)).to_be_in_viewport()
    assert messages.get_by_role("article").count() < 200
    button(page, "Go to the end").click()
    expect(messages.get_by_text("Answer 599")).to_be_in_viewport()


def test_the_page_comes_back_by_itself_with_the_history_once_and_the_draft(host, page, chat):
    host.model.play([{"text": "One two three", "chunk_size": 4, "hold": True}, {"text": "Four five", "hang": True}])
    replies = chat.get_by_role("article", name="Agent")
    say(chat, "Count")
    expect(replies.last).to_have_text("One")
    box(chat).fill("My draft")
    button(page, "Use the dark theme").click()
    page.get_by_label("Resize the chat").press("ArrowRight")
    page.reload()
    expect(replies.last).to_have_text("One")
    expect(box(chat)).to_have_value("My draft")
    expect(button(page, "Use the light theme")).to_be_visible()
    assert chat.bounding_box()["width"] == 436

    host.kill("gateway")
    host.model.release()
    expect(replies.last).to_have_text("One two three")
    expect(button(chat, "Send")).to_be_enabled()
    say(chat, "Go on")
    expect(replies.last).to_have_text("Four five")
    box(chat).fill("Another draft")
    host.kill("kernel")
    expect(replies.last).to_contain_text("Interrupted")
    expect(said(chat)).to_have_text(["Begin", "Count", "Go on"])
    expect(replies).to_have_count(3)
    expect(page.get_by_label("Connection")).to_have_text("Connected")

    host.model.play([{"text": "Back again"}])
    box(chat).press("Enter")
    expect(replies.last).to_have_text("Back again")
    assert "Another draft" in last_sent(host)


def test_only_the_hosts_own_page_with_its_token_gets_in(host, browser, elsewhere):
    with workbench(browser, host, signed_in=False) as page:
        expect(page.get_by_role("heading", name="Sign in to Pie Host")).to_be_visible()
        page.goto(f"{host.origin}/#token=wrong")
        expect(page.get_by_role("alert")).to_contain_text("not this host's own token")
        expect(page).to_have_url(f"{host.origin}/")
        page.get_by_label("Token").fill(host.token)
        page.keyboard.press("Enter")
        expect(page.get_by_label("Connection")).to_have_text("Connected")

    with httpx.Client(base_url=host.origin, trust_env=False, timeout=60) as web:
        assert "default-src 'none'" in web.get("/").headers["content-security-policy"]
        assert "preact" in web.get("/workbench/licences.txt").text
        assert web.get("/workbench/..%2Fworkbench.py").status_code == 404

    with browser.new_context() as context:
        page = context.new_page()
        page.goto(elsewhere.origin)
        attempts = """async ([origin, token]) => {
            const socket = new WebSocket(`${origin.replace("http", "ws")}/ws`);
            const opened = new Promise((settle) => {
                socket.onopen = () => settle(true);
                socket.onerror = () => settle(false);
            });
            const request = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: "{}" };
            const called = await fetch(`${origin}/rpc/session_new`, request).then(() => true, () => false);
            return [await opened, called];
        }"""
        assert page.evaluate(attempts, [host.origin, host.token]) == [False, False]
        with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
            page.set_content(f'<iframe src="{host.origin}/"></iframe>')


def test_calls_that_run_together_each_show_their_own_state(chat, host):
    looks = [{"name": "look", "arguments": arguments} for arguments in ({"gate": "go"}, {}, {"gate": "go"})]
    host.model.play([{"tool_calls": [*looks, {"name": "write", "arguments": {}}]}, {"text": "Seen."}])
    host.call("chat_send", {"text": "Look around"})
    shown = chat.locator(".tool-call")
    expect(shown.nth(1).get_by_label("Done")).to_be_visible()
    for running in 0, 2:
        expect(shown.nth(running)).to_contain_text("started")
    expect(shown.nth(3).get_by_label("Not run")).to_be_visible()
    (host.project / "go").touch()
    expect(shown.get_by_label("Done")).to_have_count(4)
