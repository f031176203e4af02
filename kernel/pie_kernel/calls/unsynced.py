"""What the kernel has acknowledged, or is about to, and is not yet on the disk."""

from pie_host_storage.group_sync import GroupSync

UNSYNCED = GroupSync()
"""Sessions, the logs of changes, undos and keys, and workers' journals. A process has one kernel, so they share one."""
