"""The checks. Each public coroutine of a group is one, and its docstring is what the report says of it."""

from pie_sdk.testing.conformance.checks import (
    batches,
    components,
    edits,
    frames,
    queries,
    reconnect,
    screenshots,
    undo,
    units,
    watch,
)

GROUPS = (queries, edits, batches, units, components, undo, screenshots, watch, frames, reconnect)
