"""What peers say to each other. No I/O."""

from pie_contracts.capability import Capability, Category, Preview, Risk
from pie_contracts.errors import ErrorCode, PieError
from pie_contracts.events import Event
from pie_contracts.model import Arguments, Model, Vector3
from pie_contracts.verbs import Verb
from pie_contracts.wire import Facts, Progress, Stamp

__all__ = [
    "Arguments",
    "Capability",
    "Category",
    "ErrorCode",
    "Event",
    "Facts",
    "Model",
    "PieError",
    "Preview",
    "Progress",
    "Risk",
    "Stamp",
    "Vector3",
    "Verb",
]
