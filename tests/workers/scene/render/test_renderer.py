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


async def test_a_crash_a_hang_or_a_missing_library_is_an_error_and_the_next_picture_is_drawn(tmp_path, monkeypatch):
    size = {"width": 64, "height": 64, "include_ui": True}
    order = DrawRequest(project=tmp_path, output=tmp_path / "a.png", camera=None, target=None, view="top", **size)
    subject = renderer.Renderer()

    async def kill_the_next():
        os.kill((await until(drawers))[0], signal.SIGKILL)

    async with background() as nursery:
        nursery.start_soon(subject.run)
        (tmp_path / "panda3d.py").write_text("raise ImportError('libX11.so.6: cannot open shared object file')")
        with monkeypatch.context() as patch:
            patch.setenv("PYTHONPATH", str(tmp_path))
            assert "libx11-6" in await refused(subject.draw(order, []), "RENDER_FAILED")

        nursery.start_soon(kill_the_next)
        assert "crashed" in await refused(subject.draw(order, []), "RENDER_FAILED")

        assert (await subject.draw(order, [])).image
        os.kill(drawers()[0], signal.SIGSTOP)
        with monkeypatch.context() as patch:
            patch.setattr(renderer, "DRAW_SECONDS", 0.05)
            assert "not drawn within" in await refused(subject.draw(order, []), "RENDER_FAILED")
        assert drawers() == []

        monkeypatch.setattr(renderer, "IDLE_SECONDS", 0)
        assert (await subject.draw(order, [])).image
        await until(lambda: not drawers())
