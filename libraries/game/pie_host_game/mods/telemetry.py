"""How long a mod's frames take."""

import math
from collections import deque
from collections.abc import Iterable

from pie_contracts.workers.mods import ModFigures, Percentiles
from pie_contracts.world.frames import FRAMES_A_SECOND

WINDOW = 600
WARM_UP_TICKS = 2
_JANK_MS = 1000 / FRAMES_A_SECOND


class Telemetry:
    """One mod's timings. They outlast a reload, so that an abort is still there to be seen."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._script: deque[float] = deque(maxlen=WINDOW)
        self._whole: deque[float] = deque(maxlen=WINDOW)
        self._frames = self._janks = self._aborts = 0
        self._cold_ticks = WARM_UP_TICKS

    def note_load(self) -> None:
        self._cold_ticks = WARM_UP_TICKS

    def note_abort(self) -> None:
        self._aborts += 1

    def note_frame(self, script_ms: float, frame_ms: float) -> None:
        if self._cold_ticks:
            self._cold_ticks -= 1
            return
        self._script.append(script_ms)
        self._whole.append(frame_ms)
        self._frames += 1
        self._janks += frame_ms > _JANK_MS

    def reset(self) -> None:
        self._script.clear()
        self._whole.clear()
        self._frames = self._janks = self._aborts = 0

    def figures(self) -> ModFigures:
        return ModFigures(
            name=self._name,
            warming_up=self._cold_ticks > 0,
            frames=self._frames,
            jank_frames=self._janks,
            budget_aborts=self._aborts,
            samples=len(self._whole),
            script_ms=_percentiles(self._script),
            frame_ms=_percentiles(self._whole),
        )


def _percentiles(samples: Iterable[float]) -> Percentiles | None:
    if not (ranked := sorted(samples)):
        return None
    p50, p95, p99, most = (round(ranked[math.ceil(len(ranked) * share / 100) - 1], 3) for share in (50, 95, 99, 100))
    return Percentiles(p50=p50, p95=p95, p99=p99, max=most)
