"""Which release this is."""

import importlib.metadata
from functools import cache


@cache
def version() -> str:
    return importlib.metadata.version("pie-host")
