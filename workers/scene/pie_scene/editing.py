"""Applying a batch of edits in the time that the worker can spare."""

import time

from pie_contracts.world.scene import Edited, EditScene
from pie_host_process.event_loop import AwakeClock
from pie_host_world.edits import LoadPrefab, apply_edits
from pie_host_world.scene import ObjectChanges, Scene

# A batch holds the event loop, and the kernel kills a worker that stops answering pings.
_MAX_BATCH_SECONDS = 5.0


def apply_in_time(args: EditScene, load_prefab: LoadPrefab, scene: Scene, changes: ObjectChanges) -> Edited:
    clock, cpu_deadline = AwakeClock(), time.process_time() + _MAX_BATCH_SECONDS  # One slow edit looks like a pause.
    deadline = clock.current_time() + _MAX_BATCH_SECONDS

    def is_overdue() -> bool:
        return clock.current_time() > deadline or time.process_time() > cpu_deadline

    return apply_edits(scene, args, changes, load_prefab, is_overdue)
