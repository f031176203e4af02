"""The life of the process that draws."""

import os
import signal

import psutil
import pytest

from pie_host_process.tasks import background
from pie_scene.render import renderer
from pie_scene.render.protocol import DrawRequest
from rig import is_gone, refused, until

pytestmark = pytest.mark.heavy


def drawers():
    living = (child for child in psutil.Process().children() if not is_gone(child.pid))
    return [child.pid for child in living if "pie_scene.render.drawing.process" in child.cmdline()]


@pytest.fixture
async def draw(tmp_path):
    size = {"width": 64, "height": 64, "include_ui": True}
    request = DrawRequest(project=tmp_path, output=tmp_path / "a.png", camera=None, target=None, view="top", **size)
    subject = renderer.Renderer()
    async with background() as nursery:
        nursery.start_soon(subject.run)
        yield lambda: subject.draw(request, [])


async def test_a_missing_library_is_named(draw, tmp_path, monkeypatch):
    (tmp_path / "panda3d.py").write_text("raise ImportError('libX11.so.6: cannot open shared object file')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "libx11-6" in await refused(draw(), "RENDER_FAILED")
    assert drawers() == []


async def test_a_crash_is_an_error_and_the_next_picture_is_drawn(draw, nursery):
    async def kill_the_next():
        os.kill((await until(drawers))[0], signal.SIGKILL)

    nursery.start_soon(kill_the_next)
    assert "crashed" in await refused(draw(), "RENDER_FAILED")
    assert (await draw()).image


async def test_a_process_that_hangs_is_ended_and_so_is_the_next_when_it_is_idle(draw, monkeypatch):
    await draw()
    os.kill(drawers()[0], signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(renderer, "DRAW_SECONDS", 0.05)
        assert "not drawn within" in await refused(draw(), "RENDER_FAILED")
    assert drawers() == []
    monkeypatch.setattr(renderer, "IDLE_SECONDS", 0)
    assert (await draw()).image
    await until(lambda: not drawers())
