"""The installed version of Pie Host."""

import importlib.metadata
from functools import cache


@cache
def version() -> str:
    return importlib.metadata.version("pie-host")
