"""The capability that saves a person's play as a playtest."""

import contextlib
import itertools
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING, cast

from pie_contracts import Category, ErrorCode, PieError, Risk
from pie_contracts.bus.wire import AUTHORED, PLAY
from pie_contracts.wording import counted
from pie_contracts.workers.playtest import PLAYTESTS_FOLDER, PlaytestResult, RecordedPlaytest, RecordPlaytest
from pie_host_project.files.path_guard import confirm_write, resolve_inside
from pie_host_project.files.scripts import scripts_in
from pie_scene.state import WorkerState
from pie_sdk import Call, tool
from pie_sdk.bus.delegation import Delegate

if TYPE_CHECKING:
    from pie_host_game.playtests.recording import RecordedPlay

_WHY_IT_DIFFERS = (
    "The level or its files may have changed since the game began, the game may have been edited from outside or have "
    "waited on a slow call, or a busy machine may have made a mod late."
)


class RecordingTools:
    """Writes what a game has been sent as a playtest, and checks that by running it."""

    _state: WorkerState

    @contextlib.asynccontextmanager
    async def lifespan(self, state: WorkerState) -> AsyncIterator[None]:
        self._state = state
        yield

    @tool(
        category=Category.DEBUGGING,
        risk=Risk.MEDIUM,
        journaled=True,
        undoable=True,
        primary=False,
        timeout=0,
        needs=["playtest_run"],
    )
    async def scene_playtest_record(self, args: RecordPlaytest, call: Call) -> RecordedPlaytest:
        """Record what has been played in the running game so far as a playtest that replays the input, frame for frame.

        The file has the game's seed, and asserts how the game now stands. It is run at once, to check that it does.
        """
        if call.stamp.world not in (AUTHORED, PLAY):
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f'Only the world "{PLAY}" can be recorded.')
        shown = f"{PLAYTESTS_FOLDER}/{self._free_name(args.name)}.js"
        play = cast("RecordedPlay", await self._state.copy(PLAY).ask("recording"))
        source, replay = await self._best_replay(play, call)
        exact = replay.state_hash == play.state_hash
        if replay.failure:
            outcome = f"But it fails when it is run: {replay.failure.message} {_WHY_IT_DIFFERS}"
        elif exact:
            outcome = "It passes, and ends with every object as it was in the game."
        else:
            outcome = f"It passes, but some objects end otherwise than in the game. {_WHY_IT_DIFFERS}"
        contents = f"{counted(len(play.inputs), 'input')} and {counted(len(play.assertions), 'assertion')}"
        result = RecordedPlaytest(
            summary=f"Recorded {counted(play.frames, 'frame')} as {shown}, with {contents}. {outcome}",
            path=shown,
            seed=replay.seed,
            frames=play.frames,
            verdict="failed" if replay.failure else "passed",
            exact=exact,
        )
        await confirm_write(self._state.project, shown, call)
        await self._state.write_file(call, self._unused(shown), shown, source.encode(), result)
        return result

    async def _best_replay(self, play: "RecordedPlay", call: Call) -> tuple[str, PlaytestResult]:
        """Plain stepping is quickest and surest, but a mod that awaits its calls runs differently in a live game."""
        author, tried = Delegate.within(call, self._state.context).in_world(AUTHORED), []
        for timed in (False, True) if play.timings else (False,):
            source = play.script(timed=timed)
            replay = PlaytestResult.model_validate(await author.call("playtest_run", {"script": source}))
            if replay.state_hash == play.state_hash and not replay.failure:
                return source, replay
            tried.append((source, replay))
        return min(tried, key=lambda each: bool(each[1].failure))

    def _free_name(self, wanted: str | None) -> str:
        taken = {path.stem.casefold() for path in scripts_in(self._state.project / PLAYTESTS_FOLDER)}
        if not wanted:
            names = itertools.chain(["recorded"], (f"recorded-{number}" for number in itertools.count(2)))
            return next(name for name in names if name not in taken)
        if wanted.casefold() in taken:
            raise _taken(f'a playtest "{wanted}"')
        return wanted

    def _unused(self, shown: str) -> Path:
        """Another call may have taken the name while this one ran the playtest."""
        if (path := resolve_inside(self._state.project, shown)).exists():
            raise _taken(shown)
        return path


def _taken(what: str) -> PieError:
    return PieError(ErrorCode.NAME_TAKEN, f"There is already {what}. Give another `name`, or none.")
