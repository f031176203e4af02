"""A playtest's outcome, for programs and in words."""

import re
from dataclasses import dataclass, field

from pie_contracts import PieError
from pie_contracts.agent.messages import Image, Text
from pie_contracts.agent.truncation import bounded
from pie_contracts.workers.playtest import PlaytestFailure, PlaytestResult, Shot
from pie_contracts.world.play import GameRevision

_MAX_LOGS_SHOWN = 40
_PLACE = re.compile(r".* \((.+), line (\d+)\)$", re.DOTALL)


@dataclass
class PlaytestReport:
    """What a playtest has found, gathered as it runs."""

    name: str
    seed: int
    game: GameRevision
    asserted: bool = False
    frames: int = 0
    state_hash: str | None = None
    error: PieError | None = None
    result: object = None
    logs: list[str] = field(default_factory=list)
    pictures: list[tuple[Shot, Image]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def verdict(self, seconds: float) -> PlaytestResult:
        return PlaytestResult(
            content=[Text(text=self._text()), *(image for _, image in self.pictures)],
            is_error=True if self.error else None,
            name=self.name,
            verdict="failed" if self.error else "passed",
            summary=self._summary(),
            level=self.game.level,
            revision=self.game.revision,
            seed=self.seed,
            frames=self.frames,
            state_hash=self.state_hash,
            failure=self._failure(),
            result=self.result,
            logs=self.logs,
            screenshots=[shot for shot, _ in self.pictures],
            warnings=self.warnings,
            duration_ms=round(seconds * 1000),
        )

    def _summary(self) -> str:
        if self.error:
            return f"{self.name} failed at frame {self.frames:,} with seed {self.seed}. {self.error.message}"
        caveat = "" if self.asserted else " It asserted nothing, so this shows only that nothing broke."
        return f"{self.name} passed in {self.frames:,} frames with seed {self.seed}.{caveat}"

    def _failure(self) -> PlaytestFailure | None:
        if not self.error:
            return None
        failure = PlaytestFailure(code=self.error.code, message=self.error.message, frame=self.frames)
        if place := _PLACE.match(self.error.message):
            failure.file, failure.line = place[1], int(place[2])
        return failure

    def _text(self) -> str:
        lines = [self._summary(), *self.warnings]
        lines.append(f"level: {self.game.level}")
        if self.state_hash:
            lines.append(f"stateHash: {self.state_hash}")
        if self.pictures:
            frames = (f"{shot.frame}{' (the failure)' if shot.of_failure else ''}" for shot, _ in self.pictures)
            lines.append(f"The pictures are of frames {', '.join(frames)}.")
        if self.logs:
            cut = f" (the last {_MAX_LOGS_SHOWN})" if len(self.logs) > _MAX_LOGS_SHOWN else ""
            lines += [f"logs{cut}:", *(f"- {line[:500]}" for line in self.logs[-_MAX_LOGS_SHOWN:])]
        if self.result is not None:
            lines.append(f"result: {bounded(self.result)}")
        return "\n".join(lines)
