"""What the installed package depends on, and how to get what is absent."""

import sys
from collections.abc import Iterable
from importlib import metadata
from importlib.util import find_spec

from packaging.requirements import Requirement


def requirements_of(extra: str | None) -> list[Requirement]:
    """What one extra adds on this system. With none, the base."""

    def applies(requirement: Requirement, chosen: str) -> bool:
        return not requirement.marker or requirement.marker.evaluate({"extra": chosen})

    declared = map(Requirement, metadata.requires("pie-host") or [])
    return [each for each in declared if applies(each, extra or "") and not (extra and applies(each, ""))]


def absent(requirements: Iterable[Requirement]) -> list[Requirement]:
    return [each for each in requirements if not any(metadata.distributions(name=each.name))]


def install_advice(requirements: Iterable[Requirement]) -> str:
    """It names the libraries and this Python, so it is right whether we came from a clone, a git URL or a wheel."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    installer = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    wanted = " ".join(f'"{each.name}{each.specifier}"' for each in requirements)
    return f"Run `{installer} {wanted}`."
