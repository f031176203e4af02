"""Keeping out of the way of the engines that have taken this worker's place."""

from pie_contracts.bus.engines import EngineInfo, EngineList
from pie_sdk import Client


async def engine_in(client: Client, *worlds: str) -> EngineInfo | None:
    """The one that has any of these worlds."""
    engines = EngineList.model_validate(await client.call("engine_list", frame=True)).engines
    return next((engine for engine in engines if engine.world in worlds), None)
