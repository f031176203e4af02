"""Every run tries the same examples. With `PIE_EXAMPLES=5000` and `-m ''`, this folder tries that many new ones."""

import os

from hypothesis import HealthCheck, settings

_LONG_RUN = int(os.environ.get("PIE_EXAMPLES", 0))

settings.register_profile(
    "pie",
    max_examples=_LONG_RUN or 50,
    derandomize=not _LONG_RUN,
    database=None,
    deadline=None,
    print_blob=True,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("pie")
