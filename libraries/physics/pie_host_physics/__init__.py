"""The physics that a game is handed on this machine: Rapier's native build, which is loaded when first needed."""

from importlib.util import find_spec

from pie_contracts import ErrorCode, PieError
from pie_host_game.physics.interface import PhysicsWorld


def new_physics_world() -> PhysicsWorld:
    if not find_spec("rapier3d"):
        advice = "It has no build for a Mac with an Intel processor. Elsewhere, run `piehost doctor`."
        raise PieError(ErrorCode.NOT_RUN, f"Physics needs rapier3d, which is not installed. {advice}")
    from pie_host_physics.world import RapierWorld

    return RapierWorld()
