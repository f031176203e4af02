"""A game's input so far, as a playtest that plays it again."""

import json
from typing import TYPE_CHECKING, NamedTuple

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.workers.playtest import MAX_PLAYTEST_FRAMES, SETTINGS_COMMENT, USUAL_MAX_FRAMES
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_game.input.input_log import InputLog
from pie_host_game.playtests import end_state
from pie_host_game.tasks import until
from pie_host_world.hashing import state_hash

if TYPE_CHECKING:
    from pie_host_game.running import RunningGame

_SETTLING_SECONDS = 1
_MAX_STORED_CHECKED = 6


class RecordedPlay(NamedTuple):
    """A game from its start to some frame."""

    settings: JsonObject
    """What `playtest_run` needs to start the same game."""
    inputs: list[tuple[int, JsonObject]]
    timings: list[tuple[int, str]]
    frames: int
    assertions: list[str]
    state_hash: str

    def script(self, *, timed: bool) -> str:
        """One that is `timed` runs each frame as it ran in the game: live, or stepped."""
        rows: list[tuple[int, object]] = [*self.inputs, *(self.timings if timed else ())]
        send = 'typeof input === "string" ? ctx.timing(input) : ctx.input(input)' if timed else "ctx.input(input)"
        lines = [
            f"// Recorded from {self.frames / FRAMES_A_SECOND:.1f} s of play. The next line says how that game began.",
            f"{SETTINGS_COMMENT} {json.dumps(self.settings)}",
            "",
            "export async function run(ctx) {",
            "  for (const [frame, input] of INPUTS) {",
            "    await ctx.waitFrames(frame - 1 - ctx.frame);",
            f"    await {f'({send})' if timed else send};",
            "  }",
            f"  await ctx.waitFrames({self.frames} - ctx.frame);",
            "",
            *(f"  {line}" for line in self.assertions),
            "}",
            "",
            end_state.HELPERS,
            "/** Each with the frame in which it arrived. */",
            "const INPUTS = [",
            *(f"  [{frame}, {end_state.source_of(given)}]," for frame, given in sorted(rows, key=lambda row: row[0])),
            "];",
        ]
        return "\n".join(lines) + "\n"


class Recorder:
    """Follows a game that a person can play, from its start."""

    def __init__(self, running: "RunningGame", settings: JsonObject) -> None:
        self._running, self._settings = running, settings
        self._log = running.game.input.log = InputLog()
        self._timings: dict[int, str] = {}

    def note_timing(self) -> None:
        """Call it when the game is paused or resumed."""
        clock = self._running.frames.clock
        if clock.frame < MAX_PLAYTEST_FRAMES:
            self._timings[clock.frame + 1] = "stepped" if clock.stepped else "live"

    async def so_far(self) -> RecordedPlay:
        running = self._running
        await until(running.is_at_rest, running.tasks.now() + _SETTLING_SECONDS)
        frames, scene = running.frames.clock.frame, running.game.poses.flush()
        if frames > MAX_PLAYTEST_FRAMES or self._log.is_full:
            raise PieError(ErrorCode.TOO_LARGE, "This game has run for too long to be a playtest. Start it afresh.")
        if not self._log.rows:
            advice = "Play it first, in the workbench or with play_input and play_step."
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"No input has reached this game yet. {advice}")
        if not (assertions := [*self._of_the_game(), *end_state.assertions(running.game.level_objects, scene)]):
            problem = "The play has changed nothing that a playtest could assert."
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{problem} Play on until something has moved or scored.")
        timings: list[tuple[int, str]] = []
        for frame, timing in self._timings.items():
            if frame <= frames and timing != (timings[-1][1] if timings else "stepped"):
                timings.append((frame, timing))
        settings = self._settings | ({"maxFrames": frames} if frames > USUAL_MAX_FRAMES else {})
        return RecordedPlay(settings, list(self._log.rows), timings, frames, assertions, state_hash(scene))

    def _of_the_game(self) -> list[str]:
        """Its level and its storage."""
        running, before = self._running, self._settings.get("storage", {})
        level = end_state.same("The level", '(await ctx.call("world_info")).level', running.frames.level)
        stored = [
            end_state.same(f"The stored {key}", f"ctx.storage.get({json.dumps(key)})", value)
            for key, value in running.storage.values().items()
            if value != before.get(key) and end_state.is_plain(value)
        ]
        return [level] * bool(running.loads) + stored[:_MAX_STORED_CHECKED]
