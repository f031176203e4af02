"""The keys that the host holds, and keeping them out of the environment of its children."""

import contextlib
import os
import re
from pathlib import Path

from pie_contracts import PieError
from pie_host_project.home import pie_home
from pie_host_storage.user_files import MIB, read_user_text
from pie_host_storage.watching import Version, version_of

SHARED = "PIE_SHARE_KEYS"
"""The variable that names, between commas, those that children get all the same."""
NAME_OF_A_KEY = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|AUTHORIZATION|CREDENTIAL", re.IGNORECASE)

_MIN_KEY_CHARACTERS = 12
"""A shorter one is a dummy for a local server, such as `ollama`."""

# The files are searched and not parsed, so that a syntax error in one does not let its keys out.
_KEY_VARIABLE = re.compile(r'(?i)"api_?key_?env"\s*:\s*"([^"]+)"')
_KEY = re.compile(r'(?i)"[\w-]*(?:key|token|secret|authorization)"\s*:\s*"(?:Bearer |Basic )?([^"]+)"')
_MCP_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")

_withheld: dict[str, str] = {}
_withheld_for: list[Version] = []


def variable(name: str) -> str | None:
    """Its value in the host's environment, even if `withhold_keys` has taken it out of this process's."""
    return os.environ.get(name, _withheld.get(_as_stored(name)))


def host_keys(project: Path | None = None) -> set[str]:
    """The keys in models.json, and in the variables that it and the project's MCP servers name."""
    return _look_up(project)[1]


def without_keys(project: Path | None = None) -> dict[str, str]:
    """An environment for a child. A key is left out under any name."""
    names, keys = _look_up(project)
    shared = {_as_stored(name.strip()) for name in os.environ.get(SHARED, "").split(",")}
    return {
        name: value
        for name, value in os.environ.items()
        if name in shared or not (name in names or any(_holds(value, key) for key in keys))
    }


def withhold_keys(project: Path | None = None) -> None:
    """Take the keys out of this process's environment, so that nothing it starts inherits them."""
    files = pie_home() / "models.json", *([project / "pie.toml"] if project else [])
    if (versions := list(map(version_of, files))) != _withheld_for:
        _withheld_for[:] = versions
        for name in os.environ.keys() - without_keys(project).keys():
            _withheld[name] = os.environ.pop(name)


def _holds(value: str, key: str) -> bool:
    """One with no digit may be a dummy's words, which could also be part of a path."""
    return key in value if any(map(str.isdigit, key)) else key == value


def _look_up(project: Path | None) -> tuple[set[str], set[str]]:
    models, settings = _text(pie_home() / "models.json"), _text(project / "pie.toml") if project else ""
    of_servers = filter(NAME_OF_A_KEY.search, _MCP_VARIABLE.findall(settings))
    names = {*_KEY_VARIABLE.findall(models), *(name for name in of_servers if not Path(variable(name) or "").anchor)}
    values = [*_KEY.findall(models), *((variable(name) or "").strip() for name in names)]
    return set(map(_as_stored, names)), {value for value in values if len(value) >= _MIN_KEY_CHARACTERS}


def _text(path: Path) -> str:
    with contextlib.suppress(PieError):  # Its own reader reports that.
        return read_user_text(path, 4 * MIB) or ""
    return ""


def _as_stored(name: str) -> str:
    return name.upper() if os.name == "nt" else name
