"""Screenshots, against the time that Pillow takes only to save one as a PNG: `python benchmarks/screenshots.py`.

The target is 0.4 of the 19 times as long that the example took when every pixel was shaded.
"""

import io
import random
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

import trio
from PIL import Image

from large_scene import host_with
from measure import Row, report
from pie_sdk.testing import Host, run_host

EXAMPLE = Path(__file__).parents[1] / "examples/game"
PEER = "Pillow saving the example's"
ROUNDS = 7
LARGE = 10_000


async def shoot(host: Host, moved: str) -> tuple[float, str]:
    """Milliseconds, and the picture's file. Something moves first, so no two are the same."""
    await host.call("scene_object_edit", {"action": "update", "target": moved, "rotation": [0, random.random(), 0]})
    start = time.perf_counter()
    picture = await host.call("scene_screenshot", {})
    return (time.perf_counter() - start) * 1000, picture["path"]


def saving_ms(path: str) -> float:
    with Image.open(path) as picture:
        picture.load()
        start = time.perf_counter()
        picture.save(io.BytesIO(), "PNG")
        return (time.perf_counter() - start) * 1000


async def rows() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        async with run_host(shutil.copytree(EXAMPLE, Path(folder, "game")), workers=["scene"]) as host:
            shots = [(ms, saving_ms(path)) for _ in range(ROUNDS + 1) for ms, path in [await shoot(host, "Pip")]]
    (cold, _), (warm, peer) = shots[0], map(median, zip(*shots[1:], strict=True))
    async with host_with(LARGE) as host:
        await host.call("scene_open", {"name": "large"})
        large = [(await shoot(host, "Crate 0"))[0] for _ in range(4)]
    return [
        Row("A screenshot of the example, warm, ms", PEER, (warm, peer), at_most=7.6),
        Row("The first, which starts the renderer, ms", PEER, (cold, peer)),
        Row(f"A screenshot of {LARGE:,} objects, warm, ms", PEER, (median(large[1:]), peer)),
    ]


if __name__ == "__main__":
    report(trio.run(rows))
