"""The whole public surface, as the code has it now."""

from surface import doors, sources
from surface.capabilities import capabilities
from surface.python import python_api

_PARTS = (
    python_api,
    doors.command_line,
    doors.routes,
    doors.bus,
    doors.pi_commands,
    doors.settings,
    sources.error_codes,
    sources.event_types,
    sources.javascript_api,
    sources.csharp_api,
)


async def present_surface():
    surface = await capabilities()
    for part in _PARTS:
        surface |= part()
    return surface
