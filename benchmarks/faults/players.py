"""Two clients that play for as long as the faults last: one runs playtests, and one keeps a live game going."""

import shutil
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import trio

from faults.history import HUNG, PATIENCE_SECONDS, CampaignHistory, GameKind, PlayedGame
from faults.host import Host
from pie_contracts import PieError

TREE = "patrol"
_LEVEL = "arena"
_GAME = Path(__file__).with_name("game")
_PAUSE_SECONDS = 0.3


class Players:
    """Notes how each game ended, and which faults were at work during it."""

    def __init__(self, host: Host, history: CampaignHistory) -> None:
        self.stopping = False
        self._host = host
        self._history = history
        shutil.copytree(_GAME, host.project / "pie", dirs_exist_ok=True)

    async def set_up(self) -> None:
        await self._host.client.call("scene_open", {"name": _LEVEL, "create": True})
        await self._host.client.call("scene_object_edit", {"action": "create", "name": "Centre"})

    async def prove_alive(self) -> None:
        """With no fault at work, a playtest must soon pass."""
        deadline = trio.current_time() + PATIENCE_SECONDS
        while (game := await self._note("playtest", self._playtest)).code:
            if trio.current_time() > deadline:
                raise PieError(HUNG, f"Playtests still fail with no fault at work: {game.message}")
            await trio.sleep(_PAUSE_SECONDS)

    async def run(self) -> None:
        """Until `stopping`."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._repeat, "playtest", self._playtest)
            nursery.start_soon(self._repeat, "play", self._play)

    async def _repeat(self, kind: GameKind, play: Callable[[PlayedGame], Awaitable[None]]) -> None:
        while not self.stopping:
            await self._note(kind, play)
            await trio.sleep(_PAUSE_SECONDS)

    async def _note(self, kind: GameKind, play: Callable[[PlayedGame], Awaitable[None]]) -> PlayedGame:
        game = PlayedGame(kind=kind)
        with self._history.playing(game):
            try:
                await play(game)
            except PieError as error:
                game.code, game.message = error.code, error.message
            except trio.TooSlowError:
                game.code = HUNG
        return game

    async def _call(self, name: str, **arguments: object) -> Any:
        with trio.fail_after(PATIENCE_SECONDS):
            return await self._host.client.call(name, arguments)

    async def _playtest(self, game: PlayedGame) -> None:
        result = await self._call("playtest_run", path="pie/playtests/laps.js", level=_LEVEL)
        if failure := result.get("failure"):
            raise PieError(failure["code"], failure["message"])
        game.started, game.state_hash = True, result["stateHash"]

    async def _play(self, game: PlayedGame) -> None:
        """A lap takes physics, the mod and the tree. So while the count rises, all three are at work."""
        await self._call("play_start", seed=1)
        game.started, laps = True, 0
        while not self.stopping:
            with trio.fail_after(PATIENCE_SECONDS):
                while (now := await self._laps()) <= laps:  # noqa: ASYNC110
                    await trio.sleep(_PAUSE_SECONDS)
            laps = now
        await self._call("play_stop")

    async def _laps(self) -> int:
        walker = await self._call("scene_object_inspect", target="Walker of a copy", world="play")
        return int(walker["components"].get("data", {}).get("laps", 0))
