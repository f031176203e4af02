"""The games that run in processes of their own. Each has the calls about its world until its starter releases it."""

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.copies import ENTER_SUFFIX
from pie_contracts.bus.games import ReleaseGame
from pie_contracts.bus.wire import Header
from pie_contracts.host.status import GameInfo
from pie_contracts.world.frames import WORLD_ENDED
from pie_kernel.core.bus import Bus, Connection
from pie_kernel.core.registry import Provider, Registry
from pie_sdk import tool


class Games:
    """Keeps `Registry.games`. A game that is lost keeps its place, so that its calls wait to be told why."""

    def __init__(self, bus: Bus, registry: Registry) -> None:
        self._registry = registry
        self._starters: dict[Provider, Connection] = {}
        bus.on_lost.append(self._on_lost)

    def on_hello(self, connection: Connection) -> None:
        claim, registry = connection.hello.game, self._registry
        assert claim
        if not connection.hello.serving:
            return
        if not (starter := registry.built_in and registry.built_in.connection):
            raise PieError(ErrorCode.WORKER_UNAVAILABLE, "A game needs the worker that has its level.")
        if old := registry.games.get(claim.world):
            self._release(old, _ended(claim.world, "it was started afresh"))
        game = registry.games[claim.world] = Provider(connection.hello.name, connection=connection, game=claim)
        self._starters[game] = starter

    def listed(self) -> list[GameInfo]:
        games = self._registry.games.items()
        return [GameInfo(world=world, pid=game.connection.hello.pid) for world, game in games if game.connection]

    def _on_lost(self, connection: Connection) -> None:
        for game in [game for game, starter in self._starters.items() if starter is connection]:
            assert game.game
            self._release(game, _ended(game.game.world, f"the {connection.hello.name} worker stopped"))

    def _release(self, game: Provider, error: PieError) -> None:
        assert game.game and game.connection
        del self._registry.games[game.game.world], self._starters[game]
        game.ended = error
        unanswered, game.connection.pending = game.connection.pending, {}
        for call_id, pending in unanswered.items():
            game.connection.send(Header(kind="cancel", id=call_id))
            pending.ended.set()
        self._registry.changes.announce()

    @tool(kind="rpc", ns="host", read_only=True, summed=True)
    async def pie_game_entries(self) -> list[str]:
        """For the worker that starts a game: the capabilities to call in it before its first frame, in order."""
        await self._registry.changes.until(self._registry.complete)
        entries = self._registry.entries
        return sorted(name for name in entries if name.endswith(ENTER_SUFFIX) and entries[name].capability.enabled)

    @tool(kind="rpc", ns="host", read_only=True, summed=True)
    async def pie_game_release(self, args: ReleaseGame) -> None:
        """For the worker that started a game's process: send it no more calls, and fail those that it has."""
        game = self._registry.games.get(args.name)
        if game and game.connection and game.connection.hello.pid == args.pid:
            self._release(game, PieError.from_failure(args.failure))


def _ended(world: str, cause: str) -> PieError:
    return PieError(WORLD_ENDED, f'The world "{world}" has ended: {cause}.')
