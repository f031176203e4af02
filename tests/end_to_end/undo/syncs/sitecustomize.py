"""Notes how much of each file, and which names of each folder, a process has synced."""

import json
import os
import stat

_fsync = os.fsync


def fsync(descriptor):
    found = os.fstat(descriptor)
    synced = os.listdir(descriptor) if stat.S_ISDIR(found.st_mode) else found.st_size  # noqa: PTH208
    _fsync(descriptor)
    with open(os.environ["SYNC_LOG"], "a") as log:  # noqa: PTH123
        log.write(json.dumps([found.st_ino, synced]) + "\n")


os.fsync = fsync
