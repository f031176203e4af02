"""Take docs/workbench.png. The model's words are scripted, but its tool calls really run, and must succeed.

It needs the `test` extra, and `chromium` on the PATH.
"""

import io
import shutil
import tempfile
from pathlib import Path
from typing import Any

from anyio.from_thread import start_blocking_portal
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from pie_sdk.testing import ScriptedModel, run_host

DOCS = Path(__file__).parent
PATIENCE_MS = 300_000
FULL_QUALITY = """{
    const { getExtension } = WebGL2RenderingContext.prototype;
    WebGL2RenderingContext.prototype.getExtension = function (name) {
        return name === "WEBGL_debug_renderer_info" ? null : getExtension.call(this, name);
    };
}"""
PROMPT = "Stack another crate on Crate 3, and have the guard linger at the north post. Can the game still be won?"
TREE = "pie/trees/guard.json"
CRATE = {"action": "duplicate", "target": "Crate 3", "name": "Top crate", "position": [3.2, 1.5, 7.4]}
CALLS: list[tuple[str, dict[str, Any]]] = [
    ("scene_object_edit", CRATE),
    ("read_file", {"path": TREE}),
    ("edit_file", {"path": TREE, "oldText": '"seconds": 1}\n', "newText": '"seconds": 4}\n'}),
    ("playtest_run", {"path": "pie/playtests/win.ts"}),
]
ANSWER = """Yes, the playtest `win.ts` still passes.

- **Top crate** sits on Crate 3.
- The guard waits **4 s** at the north post, up from 1."""


def select(page: Page, name: str) -> None:
    search = page.get_by_label("Find objects")
    search.fill(name)
    page.get_by_role("treeitem", name=name, exact=True).click()
    search.clear()


def converse(page: Page) -> None:
    page.get_by_label("Message", exact=True).fill(PROMPT)
    page.get_by_role("button", name="Send").click()
    changes = page.get_by_role("region", name="Changes")
    changes.get_by_text("guard.json").click()
    said = page.get_by_role("log").inner_text()
    if page.get_by_role("img", name="Done").count() != len(CALLS) or "win.ts passed" not in said:
        raise SystemExit(f"The scripted answer would be untrue:\n{said}")


def main(project: Path) -> None:
    script: list[dict[str, Any]] = [{"tool_calls": [{"name": name, "arguments": given}]} for name, given in CALLS]
    with (
        ScriptedModel([*script, {"text": ANSWER}]) as model,
        start_blocking_portal("trio") as portal,
        portal.wrap_async_context_manager(run_host(project, model=model)) as host,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
        )
        page = browser.new_page(viewport={"width": 1600, "height": 900}, color_scheme="dark")
        page.set_default_timeout(PATIENCE_MS)
        page.add_init_script(FULL_QUALITY)
        page.goto(f"http://127.0.0.1:{host.instance.port}/#token={host.instance.token}")
        page.get_by_label("Resize the hierarchy").press("ArrowDown")
        converse(page)
        page.get_by_role("tab", name="Trees").click()
        portal.call(host.call, "play_start", {"paused": True, "seed": 1})
        portal.call(host.call, "play_step", {"frames": 45})
        page.get_by_text("Paused at frame 45").wait_for()
        select(page, "Top crate")
        page.get_by_label("Message", exact=True).focus()
        page.mouse.move(0, 0)
        page.wait_for_timeout(5000)  # Nothing says that the viewport has drawn.
        Image.open(io.BytesIO(page.screenshot())).convert("RGB").save(DOCS / "workbench.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(shutil.copytree(DOCS.parent / "examples/game", Path(scratch, "island")))
