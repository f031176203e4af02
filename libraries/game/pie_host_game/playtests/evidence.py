"""What was going on in a game when its playtest failed or paused, in lines for whoever must find out why."""

from collections.abc import Sequence
from itertools import filterfalse, groupby, islice
from typing import TYPE_CHECKING

from pie_contracts.world.frames import Touched, WorldEvent
from pie_host_world.names import path_of
from pie_host_world.scene import Scene, SceneObject
from pie_host_world.transforms import WorldSpace

if TYPE_CHECKING:
    from pie_host_game.game import Game

_MAX_EVENTS = 15
_MAX_OTHERS_EVENTS = 4
_MAX_CONTACTS = 10
_MAX_CHARACTERS = 3
_TOLD_OTHERWISE = {"type", "frame", "started", "key", "a", "b"}


def last_events(game: "Game", events: Sequence[WorldEvent]) -> list[str]:
    """Oldest first. Contacts that the protagonists have no part in get only some of the room that is left."""
    players = {item.id for item in protagonists(game.poses.scene)}
    recent = list(islice(reversed(events), 40 * _MAX_EVENTS))
    runs = [(words, list(run)) for words, run in groupby(recent, _in_words)]

    def is_noise(at: int) -> bool:
        event = runs[at][1][0]
        return bool(players and event.a and event.b and players.isdisjoint((event.a.id, event.b.id)))

    ours, others = filterfalse(is_noise, range(len(runs))), filter(is_noise, range(len(runs)))
    lines = []
    for at in sorted([*ours, *islice(others, _MAX_OTHERS_EVENTS)][:_MAX_EVENTS], reverse=True):
        words, run = runs[at]
        repeats = f" ({len(run)} times since frame {run[-1].frame})" if len(run) > 1 else ""
        lines.append(f"frame {run[0].frame}: {words}{repeats}")
    return lines


def contacts(game: "Game") -> list[str]:
    """Where the characters are and what they touch, and then what else touches, the newest first."""
    scene = game.poses.flush()
    touches = [event for event in game.physics.contacts.current() if event.a and event.b][::-1] if game.physics else []
    lines, space = [], WorldSpace(scene)
    for item in protagonists(scene):
        own = [event for event in touches if any(each and each.id == item.id for each in (event.a, event.b))]
        touches = [event for event in touches if event not in own]
        others = [_met(scene, event, event.b if event.a and event.a.id == item.id else event.a) for event in own]
        place = f"is at {_vector(space.position(item))}"
        if character := item.components.character_controller:
            place += ", on the ground" if character.grounded else ", in the air"
        lines.append(f'"{path_of(scene, item)}" {place}, and touches {", ".join(others[:_MAX_CONTACTS]) or "nothing"}')
    lines += [f"{_named(event.b)} touches {_met(scene, event, event.a)}" for event in touches[:_MAX_CONTACTS]]
    return lines + [f"and {len(touches) - _MAX_CONTACTS:,} more"] * (len(touches) > _MAX_CONTACTS)


def protagonists(scene: Scene) -> list[SceneObject]:
    """The active objects that are called or tagged "player", and the characters. The likeliest player is first."""

    def is_player(item: SceneObject) -> bool:
        character = item.components.character_controller
        return bool(character and character.keys) or "player" in map(str.casefold, (item.name, *item.tags))

    found = (item for item in scene.objects.values() if item.components.character_controller or is_player(item))
    return sorted(filter(scene.is_active, found), key=lambda item: (not is_player(item), item.rank))[:_MAX_CHARACTERS]


def _met(scene: Scene, event: WorldEvent, other: Touched | None) -> str:
    notes = [f"since frame {event.frame}"]
    if event.type == "trigger":
        notes.insert(0, "a trigger")
    elif other and (item := scene.objects.get(other.id)) and not any(map(_is_drawn, scene.subtree(item))):
        notes.insert(0, "solid but not drawn")
    return f"{_named(other)} ({', '.join(notes)})"


def _is_drawn(item: SceneObject) -> bool:
    mesh, material = item.components.mesh, item.components.material
    return bool(mesh and mesh.enabled and not (material and material.enabled and (material.color or "")[7:] == "00"))


def _in_words(event: WorldEvent) -> str:
    a, b = _named(event.a), _named(event.b)
    match event.type:
        case "key":
            return f'key "{event.key}" {"down" if event.started else "up"}'
        case "collision":
            return f"{a} and {b} {'collide' if event.started else 'part'}"
        case "trigger":
            return f"{b} {'enters' if event.started else 'leaves'} the trigger {a}"
        case "sound":
            return f"sound {event.path}{f' from {a}' if event.a else ''}"
        case "level":
            return f'the level "{event.level}" begins'
        case "click":
            return f"click on {a}"
    details = [f"{field} {value}" for field, value in event.wire().items() if field not in _TOLD_OTHERWISE]
    return " ".join([event.type, *([a] if event.a else []), *([] if event.started else ["ends"])]) + (
        f" ({', '.join(details)})" if details else ""
    )


def _named(item: Touched | None) -> str:
    return f'"{item.path}"' if item else "nothing"


def _vector(vector: Sequence[float]) -> str:
    return f"[{', '.join(f'{round(part, 2) + 0:g}' for part in vector)}]"
