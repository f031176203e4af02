"""Typing in the workbench under load, against typing in an empty one: `python benchmarks/workbench.py`.

The load is a session of 5,000 messages, a scene of 10,000 objects and a reply that streams at 200 deltas a second.
The viewport has drawn the scene before the clock starts. It needs the `test` extra, and `chromium` on the PATH.
"""

import contextlib
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from anyio.from_thread import BlockingPortal, start_blocking_portal
from playwright.sync_api import Browser, Page, expect, sync_playwright

from measure import Row, report
from pie_contracts.agent.messages import AssistantMessage, Message, Text, ToolCall, ToolResultMessage, UserMessage
from pie_contracts.bus.codec import to_json
from pie_contracts.world.scene import LEVELS_FOLDER
from pie_host_storage.atomic import write_atomically
from pie_host_world.level_format import encode_level
from pie_host_world.scene import SceneObject
from pie_sdk.testing import Host, ScriptedModel, run_host

MESSAGES, OBJECTS, ROUNDS = 5000, 10_000, 7
SENTENCE = "Put a lantern beside the well, and make the guard carry it at night."
REPLY = """## The courtyard

I placed **four crates** around the `Well`, and lit it from the east so that the shadows fall across the gate.

- The floor and the walls are static
- The guard walks from the gate to the well

```ts
ctx.find("Crate").rotate([0, 45 * ctx.delta, 0]);
```

"""
WATCH_KEYS = """() => addEventListener("keydown", ({ timeStamp }) => {
    window.painted = new Promise((done) => requestAnimationFrame(() => {
        const channel = new MessageChannel();
        channel.port1.onmessage = () => done(performance.now() - timeStamp);
        channel.port2.postMessage(0);
    }));
})"""


def write_level(project: Path) -> None:
    crates = (
        {"id": f"{n:012x}", "order": n, "name": f"Crate {n}", "position": [n % 100 * 2, 0.5, n // 100 * 2]}
        for n in range(OBJECTS)
    )
    cube = {"components": {"mesh": {"primitive": "cube"}}}
    write_atomically(
        project / LEVELS_FOLDER / "main.json", encode_level(SceneObject.model_validate(c | cube) for c in crates)
    )


def write_session(path: Path) -> None:
    query = ToolCall(id="call", name="scene_query", arguments={"name": "Crate"})
    turn: list[Message] = [
        UserMessage(content=[Text(text=SENTENCE)]),
        AssistantMessage(content=[query], stop_reason="toolUse"),
        ToolResultMessage(tool_call_id=query.id, tool_name=query.name, content=[Text(text='{"total": 4}')]),
        AssistantMessage(content=[Text(text=REPLY)]),
    ]
    header = {"type": "session", "version": 3, "id": "long", "cwd": str(path.parent)}
    entries = (
        {"type": "message", "id": f"e{n}", "parentId": f"e{n - 1}" if n else None, "message": turn[n % len(turn)]}
        for n in range(MESSAGES)
    )
    path.write_text("".join(f"{to_json(line)}\n" for line in (header, *entries)))


@dataclass
class Typist:
    page: Page
    host: Host
    sentences: list[float] = field(default_factory=list)
    keys: list[float] = field(default_factory=list)

    def take_a_turn(self) -> None:
        box = self.page.get_by_label("Message", exact=True)
        box.fill("")
        start = time.perf_counter()
        self.page.keyboard.type(SENTENCE)
        self.page.evaluate("painted")
        self.sentences.append((time.perf_counter() - start) * 1000)
        box.fill("")
        for key in SENTENCE:
            self.page.keyboard.type(key)
            self.keys.append(self.page.evaluate("painted"))

    def figures(self) -> tuple[float, float, float]:
        return (
            statistics.median(self.sentences),
            statistics.median(self.keys),
            statistics.quantiles(self.keys, n=20)[-1],
        )


@contextlib.contextmanager
def typist(portal: BlockingPortal, browser: Browser, project: Path, model: ScriptedModel) -> Iterator[Typist]:
    starting = run_host(project, workers=["gateway", "llm", "scene"], model=model)
    with portal.wrap_async_context_manager(starting) as host, browser.new_context() as context:
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{host.instance.port}/#token={host.instance.token}")
        expect(page.get_by_label("Message", exact=True)).to_be_visible()
        page.evaluate(WATCH_KEYS)
        yield Typist(page, host)


def main() -> None:
    expect.set_options(timeout=120_000)
    flags = ["--disable-background-networking", "--disable-component-update", "--enable-unsafe-swiftshader"]
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_level(folder / "large")
        write_session(session := folder / "long.jsonl")
        endless = {"text": REPLY * 500, "chunk_size": 4, "delay": 0.005, "times": -1}
        model = stack.enter_context(ScriptedModel([{"text": "Hello."}, endless]))
        portal = stack.enter_context(start_blocking_portal("trio"))
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = stack.enter_context(chromium.launch(executable_path=shutil.which("chromium"), args=flags))
        loaded, empty = (stack.enter_context(typist(portal, browser, folder / n, model)) for n in ("large", "empty"))

        portal.call(loaded.host.call, "chat_send", {"text": "Hello", "wait": True})  # A first reply is not streamed.
        portal.call(loaded.host.call, "session_resume", {"sessionId": str(session)})
        portal.call(loaded.host.call, "chat_configure", {"autoCompaction": False})
        expect(loaded.page.get_by_role("treeitem", name="Crate 0", exact=True)).to_be_visible()
        loaded.page.screenshot(timeout=120_000)  # It waits for the viewport's frame.
        streaming = loaded.page.locator("article[aria-busy]")
        for _ in range(ROUNDS):  # In turns, so that a busy moment on the machine falls on both alike.
            empty.take_a_turn()
            portal.call(loaded.host.call, "chat_send", {"text": "Go on"})
            expect(streaming.get_by_role("heading").nth(3)).to_be_visible()
            loaded.take_a_turn()
            assert streaming.is_visible(), "The reply ended before the typing did."
            portal.call(loaded.host.call, "chat_abort")
            expect(streaming).to_have_count(0)

    works = (f"Type {len(SENTENCE)} keys, ms", "From a key to its frame, p50, ms", "From a key to its frame, p95, ms")
    rows = zip(works, loaded.figures(), empty.figures(), strict=True)
    report([Row(work, "an empty page", (ours, peer), at_most=2) for work, ours, peer in rows])


if __name__ == "__main__":
    main()
