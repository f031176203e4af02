"""One thing that a check has found."""

import re
from typing import NamedTuple

from pie_contracts import Vector3
from pie_contracts.world.checks import FindingKind, Severity
from pie_host_world.scene import SceneObject


class Fault(NamedTuple):
    """Those of one kind, severity and `likeness` are told as one finding."""

    kind: FindingKind
    severity: Severity
    items: tuple[SceneObject, ...]
    """The one to change comes first."""
    message: str
    fix: str
    likeness: object
    position: Vector3 | None = None
    weight: float = 0.0
    """The heavier is told first."""


def stem(item: SceneObject) -> str:
    """What "Crate", "Crate 2" and "crate_03" share."""
    return re.sub(r"[\W\d_]+$", "", item.name).casefold()
