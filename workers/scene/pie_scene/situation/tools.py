"""The `situation` hook, for the built-in scene and for an engine's."""

import contextlib
import heapq
from collections.abc import AsyncIterator, Iterable
from operator import attrgetter

import trio
from pydantic import ValidationError

from pie_contracts import Model, PieError, Stamp
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.engines import EngineInfo
from pie_contracts.bus.hooks import SituationAnswer, SituationRequest
from pie_contracts.bus.wire import AUTHORED, OWNER, PLAY
from pie_contracts.host.undo import InTurn
from pie_contracts.wording import counted
from pie_host_storage.journal import Record
from pie_host_world.scene import Scene
from pie_scene.levels.level import Level
from pie_scene.levels.records import change_of, lines_in
from pie_scene.levels.reloads import Reload
from pie_scene.situation.changes import MAX_FOLLOWED, OthersChanges
from pie_scene.situation.engine_scene import MAX_READ, EngineScene, changed_by_others, measure, read_scene
from pie_scene.situation.outline import brief_list, entries_of, measurable, one_line, outline
from pie_scene.state import WorkerState
from pie_sdk import Call, tool

_KEPT_READINGS = 16
_OTHERS = "Since you last looked, someone else has changed the scene:"
_number = attrgetter("number")


class _Cursor(Model):
    """What the agent has been told. The kernel keeps it in the session."""

    source: str
    """The level, the engine or the running game."""
    record: int = 0
    """For a level: the journal's newest."""
    reloads: int = 0
    digest: str | None = None
    """For an engine: of its scene."""
    turn: str | None = None


class SituationTools:
    """Answers the hook with an outline of the scene, or with what others have changed since the last answer."""

    _state: WorkerState

    @contextlib.asynccontextmanager
    async def lifespan(self, state: WorkerState) -> AsyncIterator[None]:
        self._state = state
        self._readings: dict[str | None, EngineScene] = {}
        yield

    @tool(kind="rpc", hook="situation", depends_on=["scene_query"], read_only=True, summed=True, timeout=15)
    async def scene_situation(self, args: SituationRequest, call: Call) -> SituationAnswer:
        """Outline the scene for the agent, or say what others have changed since the cursor."""
        try:
            told = _Cursor.model_validate_json(args.cursor or "")
        except ValidationError:
            told = _Cursor(source="")
        engine = await self._state.engine_in(call.stamp.world)
        if call.stamp.world != AUTHORED and told.source == call.stamp.world:  # A game changes with every frame.
            lines, cursor = list[str](), told
        elif engine:
            lines, cursor = await self._of_engine(engine, told, call.stamp)
        elif call.stamp.world != AUTHORED:
            scene = (await self._state.world(call).scene()).copy()
            lines = [f"You are in the running game, which has {_size(scene)} now.", *await self._outline(scene)]
            cursor = _Cursor(source=call.stamp.world)
        else:
            lines, cursor = await self._of_level(self._state.level_of(call.stamp), told, call.stamp)
        return SituationAnswer(text="\n".join(["<scene>", *lines, "</scene>"]) if lines else "", cursor=to_json(cursor))

    async def _of_level(self, level: Level, told: _Cursor, stamp: Stamp) -> tuple[list[str], _Cursor]:
        state = self._state
        try:
            scene = await level.scene()
        except PieError as error:
            cursor = _Cursor(source=f"unreadable {level.name}")
            cause = f" {error.message}" if stamp.role == OWNER else ""  # It names files.
            return [] if told == cursor else [f"The level cannot be read.{cause}"], cursor
        cursor = _Cursor(source=f"level {level.name}", record=state.journal.last_number, reloads=level.reloads.count)
        if told.source == cursor.source and (others := self._followed(level, told, stamp)):
            lines = others.lines(scene)
            return [_OTHERS, *lines] if lines else [], cursor
        now, size = "now " * bool(told.source), _size(scene)
        lead = [
            f'The built-in scene {now}has the level "{level.name}" open, with {size}.'
            if level is state.level
            else f'You are working in the level "{level.name}", with {size}. The user has "{state.level.name}" open.'
        ]
        others_names = [name for name in state.levels.names() if name != level.name]
        for title, names in (("Other levels", others_names), ("Prefabs", state.prefabs.names())):
            if names and stamp.role == OWNER:
                lead.append(f"{title}: {brief_list(map(one_line, names), len(names))}.")
        lead += [f'The game is running, as the world "{PLAY}".'] if PLAY in state.copies else []
        return [" ".join(lead), *await self._outline(scene.copy())], cursor

    def _followed(self, level: Level, told: _Cursor, stamp: Stamp) -> OthersChanges | None:
        """None if some of what has happened since is forgotten, or it is too much."""
        journal, reloads = self._state.journal, level.reloads.after(told.reloads)
        oldest = next((record.number for record in journal.records(after=told.record)), journal.last_number + 1)
        if reloads is None or oldest != told.record + 1:
            return None
        others = OthersChanges()
        history: Iterable[Record | Reload] = heapq.merge(journal.records(after=told.record), reloads, key=_number)
        for event in history:
            if isinstance(event, Reload):
                for key, before in event.before.items():
                    others.by_others(key, before)
            elif event.session == stamp.session:
                for key in others.believed.keys() & lines_in(level.key, event.effect).keys():
                    others.by_the_agent(key, change_of(level.key, event, key))
            elif len(keys := lines_in(level.key, event.effect)) + len(others.believed) <= MAX_FOLLOWED:
                for key in keys:
                    others.by_others(key, change_of(level.key, event, key).before)
            else:
                return None
        return others

    async def _outline(self, scene: Scene) -> list[str]:
        """Threads read the scene, so it must be a copy."""
        entries = await trio.to_thread.run_sync(entries_of, scene, abandon_on_cancel=True)
        items = measurable(entries)
        boxes = await self._state.geometry.bounds_of(scene, items)
        bounds = {item.id: box for item, box in zip(items, boxes, strict=True)}
        return await trio.to_thread.run_sync(outline, scene, entries, bounds, abandon_on_cancel=True)

    async def _of_engine(self, engine: EngineInfo, told: _Cursor, stamp: Stamp) -> tuple[list[str], _Cursor]:
        client, title = self._state.context, one_line(engine.title, 200)
        if not engine.attached:
            cursor = _Cursor(source=f"away {title}")
            return [] if told == cursor else [f"{title} has the scene, and is not connected now."], cursor
        new, old = await read_scene(client, engine.world), self._readings.get(told.digest)
        self._readings.pop(new.digest, None)
        self._readings = dict([*self._readings.items(), (new.digest, new)][-_KEPT_READINGS:])
        source = f"engine {title}" if engine.world == AUTHORED else engine.world
        cursor = _Cursor(source=source, digest=new.digest, turn=stamp.turn)
        if told.source == source and old:
            turn = InTurn(session_id=stamp.session, client_turn_id=told.turn)
            if (lines := await changed_by_others(client, old, new, turn)) is not None:
                return [_OTHERS, *lines] if lines else [], cursor
        elif (told.source, told.digest) == (source, new.digest):
            return [], cursor
        entries = entries_of(new.scene)
        bounds = await measure(client, engine.world, measurable(entries))
        part = f" This outlines the oldest {MAX_READ:,}." if new.total > MAX_READ else ""
        lead = f"{title} {'now ' * bool(told.source)}has the scene, with {counted(new.total, 'object')}.{part}"
        return [lead, *outline(new.scene, entries, bounds)], cursor


def _size(scene: Scene) -> str:
    return counted(len(scene.objects), "object") if scene.objects else "no objects"
