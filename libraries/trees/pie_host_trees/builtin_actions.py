"""The action that every tree has without anyone registering it."""

from pie_contracts.workers.trees import ActionInfo

RECORD_ACTION = ActionInfo(
    name="pie.debug.record_action",
    description="For trying a tree out. Its result repeats its arguments, it is logged, and it sets lastDebugAction.",
)
