"""The fields by which Pie's client identifies a host."""

import hashlib
import importlib.metadata
import os
import re
import time
from functools import cache
from pathlib import Path

from pie_contracts import JsonObject

SERVICE = "pie-unity"
MODE = "editor"
version = cache(lambda: importlib.metadata.version("pie-host"))


class Identity:
    """A project's name, path and instance id, in Pie's format."""

    def __init__(self, project: Path) -> None:
        self.name = project.name
        self.path = project.as_posix()
        digest = hashlib.sha256(os.fsencode(self.path)).hexdigest()[:8]
        self.id = f"{re.sub('[^A-Za-z0-9]', '', self.name)}_{MODE}_{digest}"
        self._names = {"projectName": self.name, "productName": self.name, "applicationIdentifier": ""}

    def brief(self) -> JsonObject:
        """What the reply to a call starts with."""
        return {"service": SERVICE, "version": version(), "instanceId": self.id, "projectPath": self.path, "mode": MODE}

    def full(self) -> JsonObject:
        """What health and the manifest start with."""
        return self.brief() | self._names | {"manifestSchemaVersion": "2", "skillProtocolVersion": "pie-unity-rpc/2"}

    def entry(self, port: int, pid: int) -> JsonObject:
        """A discovery entry, without the token."""
        entry = self.brief() | self._names
        del entry["service"]
        seen = {"port": port, "pid": pid, "lastSeenUnix": int(time.time())}
        return entry | seen | {"displayName": self.name, "packageVersion": version()}
