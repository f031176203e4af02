"""How a server is reached, once the environment's variables are filled in, and which parts of that are secret."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from pie_host_project.secrets import keys
from pie_host_project.sections.mcp import McpServer

_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)\}")
_MIN_SECRET_LENGTH = 4
_MIN_KEY_LENGTH = 8


@dataclass
class Secrets:
    """Values that are not to be shown, each with the name that is shown in its place."""

    _names: dict[str, str] = field(default_factory=dict, repr=False)
    _keys: dict[str, str] = field(default_factory=dict, repr=False)

    def add(self, name: str, value: str) -> None:
        # Word by word, because a server quotes the token and not the "Bearer" before it.
        for word in value.split():
            if len(word) >= _MIN_SECRET_LENGTH and word not in ("Bearer", "Basic"):
                self._names.setdefault(word, name)
                if len(word) >= _MIN_KEY_LENGTH and keys.NAME_OF_A_KEY.search(name):
                    self._keys.setdefault(word, name)

    def hide(self, text: str) -> str:
        return _replace(text, self._names)

    def hide_keys(self, data: Any) -> Any:
        """For results. Only what is named like a key is hidden there: a folder's name may be the very answer."""
        if isinstance(data, dict):
            return {key: self.hide_keys(value) for key, value in data.items()}
        if isinstance(data, list):
            return [self.hide_keys(item) for item in data]
        return _replace(data, self._keys) if isinstance(data, str) else data


def _replace(text: str, names: dict[str, str]) -> str:
    if not names:
        return text
    longest_first = sorted(names, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, longest_first)), lambda found: f"[{names[found[0]]}]", text)


@dataclass(repr=False)
class StdioLaunch:
    """The program to run, for a server on stdio."""

    command: str
    args: list[str]
    cwd: Path
    env: dict[str, str]
    secrets: Secrets


@dataclass(repr=False)
class HttpLaunch:
    """The address and headers of a server on HTTP."""

    url: str
    headers: dict[str, str]
    secrets: Secrets


Launch = StdioLaunch | HttpLaunch


def launch_of(settings: McpServer, project: Path) -> Launch:
    """Raises a `ValueError` that says what to fix."""
    secrets = Secrets()

    def variable(found: re.Match[str]) -> str:
        escaped, name = found.groups()
        if escaped:
            return found[0][1:]
        if (value := keys.variable(name)) is None:
            raise ValueError(f"it needs the environment variable {name}. Set it, and start the host again.")
        secrets.add(name, value)
        return value

    def fill(text: str) -> str:
        return _VARIABLE.sub(variable, text)

    def path(text: str) -> str:
        return os.path.expanduser(fill(text))  # noqa: PTH111 - a Path would make "server" of "./server"

    given = {name: fill(value) for name, value in (settings.env | settings.headers).items()}
    for name, value in given.items():
        secrets.add(name, value)
    if settings.command:
        args = [fill(each) for each in settings.args]
        return StdioLaunch(path(settings.command), args, project / path(settings.cwd), given, secrets)
    headers = {name: value.strip() for name, value in given.items()}
    for name, value in headers.items():
        if not (re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) and value.isascii() and value.isprintable()):
            raise ValueError(f'its header "{name}" must be one line of ASCII, under a name with no space or colon.')
    url = fill(settings.url or "")
    if not _is_http(url):
        raise ValueError('its `url` must be a whole address, such as "http://127.0.0.1:8080/mcp".')
    for name, value in parse_qsl(urlsplit(url).query):
        secrets.add(name, value)
    return HttpLaunch(url, headers, secrets)


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
