"""A playtest's outcome, for programs and in words."""

import re
from dataclasses import dataclass

from pie_contracts.agent.messages import Text
from pie_contracts.agent.truncation import bounded
from pie_contracts.workers.playtest import PlaytestFailure, PlaytestOutcome, PlaytestResult
from pie_contracts.world.play import GameRevision

_MAX_LOGS_SHOWN = 40
_PLACE = re.compile(r".* \((.+), line (\d+)\)$", re.DOTALL)


@dataclass
class PlaytestReport:
    """What a playtest's game has found, and what it was a test of."""

    name: str
    seed: int
    game: GameRevision
    found: PlaytestOutcome

    def verdict(self, seconds: float) -> PlaytestResult:
        return PlaytestResult(
            content=[Text(text=self._text()), *(each.image for each in self.found.pictures)],
            is_error=True if self.found.error else None,
            name=self.name,
            verdict="failed" if self.found.error else "passed",
            summary=self._summary(),
            level=self.game.level,
            revision=self.game.revision,
            seed=self.seed,
            frames=self.found.frames,
            state_hash=self.found.state_hash,
            failure=self._failure(),
            result=self.found.result,
            logs=self.found.logs,
            screenshots=[each.shot for each in self.found.pictures],
            warnings=self.found.warnings,
            duration_ms=round(seconds * 1000),
        )

    def _summary(self) -> str:
        if self.found.error:
            return (
                f"{self.name} failed at frame {self.found.frames:,} with seed {self.seed}. {self.found.error.message}"
            )
        caveat = "" if self.found.asserted else " It asserted nothing, so this shows only that nothing broke."
        return f"{self.name} passed in {self.found.frames:,} frames with seed {self.seed}.{caveat}"

    def _failure(self) -> PlaytestFailure | None:
        if not self.found.error:
            return None
        failure = PlaytestFailure(code=self.found.error.code, message=self.found.error.message, frame=self.found.frames)
        if place := _PLACE.match(self.found.error.message):
            failure.file, failure.line = place[1], int(place[2])
        return failure

    def _text(self) -> str:
        lines = [self._summary(), *self.found.warnings]
        lines.append(f"level: {self.game.level}")
        if self.found.state_hash:
            lines.append(f"stateHash: {self.found.state_hash}")
        if self.found.pictures:
            frames = (f"{it.shot.frame}{' (the failure)' if it.shot.of_failure else ''}" for it in self.found.pictures)
            lines.append(f"The pictures are of frames {', '.join(frames)}.")
        if self.found.logs:
            cut = f" (the last {_MAX_LOGS_SHOWN})" if len(self.found.logs) > _MAX_LOGS_SHOWN else ""
            lines += [f"logs{cut}:", *(f"- {line[:500]}" for line in self.found.logs[-_MAX_LOGS_SHOWN:])]
        if self.found.result is not None:
            lines.append(f"result: {bounded(self.found.result)}")
        return "\n".join(lines)
