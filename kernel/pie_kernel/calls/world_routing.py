"""Which world and level a call is about, and so whether an engine, a game or the built-in provider serves it."""

from pie_contracts import Capability, ErrorCode, JsonObject, PieError, Risk
from pie_contracts.bus.engines import BUILT_IN, for_engine
from pie_contracts.bus.wire import AUTHORED
from pie_kernel.calls.call import RoutedCall
from pie_kernel.calls.level_binding import LevelBinding
from pie_kernel.core.registry import LevelRef, Registry, RegistryEntry


def route(
    call: RoutedCall, entry: RegistryEntry, arguments: JsonObject, registry: Registry
) -> tuple[RegistryEntry, JsonObject]:
    """Stamp the call with its world and level. Returns the entry that serves it there, and the arguments for that."""
    capability = entry.capability
    if capability.takes_world and (world := arguments.get("world")):
        # What runs in a copy is thrown away with it, so it may look at other worlds but not change them.
        if call.stamp.world not in (AUTHORED, world) and not capability.read_only:
            raise call.forbid(
                f'Not run: code in "{call.stamp.world}" can change only its own world. Leave `world` out.'
            )
        call.stamp = call.stamp.model_copy(update={"world": world})
    elif capability.prefers_play and call.stamp.world == AUTHORED:
        call.stamp = call.stamp.model_copy(update={"world": registry.preferred_world()})
    if capability.takes_world and isinstance(level := arguments.get("level"), str) and level:
        call.binding = LevelBinding(LevelRef(level), named=True)
        call.stamp = call.binding.stamped(call.stamp, registry)
    call.in_level = call.stamp.world == AUTHORED and capability.claimable and not capability.summed
    if call.stamp.world == BUILT_IN:
        if AUTHORED in registry.claims and entry.owner is not registry.built_in:  # Its nested calls would miss it.
            message = f'Only the scene\'s own tools reach "{BUILT_IN}" while an engine has the level.'
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{call.name} was not run. {message}")
        call.stamp = call.stamp.model_copy(update={"world": AUTHORED})
    elif registry.claims:
        routed = registry.in_world(entry, call.stamp.world)
        if (claim := routed.owner.claim) and (normalized := for_engine(capability, arguments, claim)) is not None:
            call.capability, call.risk = routed.capability, routed.capability.risk
            return routed, normalized
    return registry.in_game(entry, call.stamp.world) if registry.games else entry, arguments


def check_level(call: RoutedCall, capability: Capability, registry: Registry) -> None:
    """Raise `LEVEL_CHANGED` if the call would land in another level than its caller means."""
    binding = call.binding
    assert binding
    call.stamp = binding.stamped(call.stamp, registry)
    if call.in_level and not capability.opens_level and call.replay != "recall":
        binding.check_engine(call.name, registry)
        if binding.last_seen and any(binding.place):
            writes = not capability.read_only and capability.risk != Risk.LOW
            binding.last_seen.check(call.name, binding.place, writes=writes, looks=not call.parent)


def follow_opening(
    call: RoutedCall, entry: RegistryEntry, before: LevelRef, result: object, registry: Registry
) -> None:
    """If the call opened a level, move its work there. An engine may do so in any call but a journaled edit."""
    assert call.binding
    capability, now = entry.capability, registry.open_place
    if capability.opens_level and isinstance(result, dict) and isinstance(level := result.get("level"), str):
        call.binding.move_to(now if entry.owner.claim else LevelRef(level, now.engine))
    elif entry.owner.claim and not capability.repeatable and call.binding.place.engine == before.engine != now.engine:
        call.binding.move_to(now)
