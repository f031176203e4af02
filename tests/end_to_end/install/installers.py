"""What the packaging tests share: the project's own metadata, and uv with this machine's pip settings."""

import ast
import functools
import os
import subprocess
import sys
import tomllib
from pathlib import Path

from uv import find_uv_bin

CLONE = Path(__file__).parents[3]
PYPROJECT = tomllib.loads((CLONE / "pyproject.toml").read_text("utf-8"))
PYTHONS = [each.split()[-1] for each in PYPROJECT["project"]["classifiers"] if ":: Python :: 3." in each]


def run(*command, **options):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def uv(*arguments):
    return run(find_uv_bin(), *arguments, env=_uv_settings() | os.environ)


@functools.cache
def _uv_settings():
    """uv reads none of pip's."""
    pips = dict(line.split("=", 1) for line in run(sys.executable, "-m", "pip", "config", "list").splitlines())
    settings = {"UV_SYSTEM_CERTS": "1", "UV_PYTHON_DOWNLOADS": "never", "UV_HTTP_TIMEOUT": "180"}
    for section in "global", "install", ":env:":
        for option, variable in ("index-url", "UV_DEFAULT_INDEX"), ("cert", "SSL_CERT_FILE"):
            if value := pips.get(f"{section}.{option}"):
                settings[variable] = ast.literal_eval(value)
    return settings
