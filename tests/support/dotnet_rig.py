"""Compiling the Unity package's C# with the .NET SDK's own compiler, and running programs that use it."""

import functools
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "clients" / "unity"
_INSTALL = "micromamba create -y -p DIR -c conda-forge dotnet-sdk, then set DOTNET_ROOT=DIR/lib/dotnet"


@functools.cache
def _root():
    on_path = shutil.which("dotnet")
    root = Path(os.environ.get("DOTNET_ROOT") or (Path(on_path).resolve().parent if on_path else "dotnet"))
    if not any(root.glob("sdk/*/Roslyn")):
        pytest.fail(f"These tests need the .NET SDK, on PATH or in DOTNET_ROOT: {_INSTALL}.", pytrace=False)
    return root


@functools.cache
def _scratch():
    return tempfile.TemporaryDirectory(prefix="pie-csharp-")


def _newest(pattern):
    return max(_root().glob(pattern))


def csc(output, sources, *options):
    """C# 9, which is Unity's, with warnings as errors. Returns what the compiler complains of."""
    compiler = [_root() / "dotnet", _newest("sdk/*/Roslyn/bincore/csc.dll")]
    strict = ["-nologo", "-langversion:9", "-nostdlib", "-warnaserror", "-warn:9999", "-debug:embedded"]
    done = subprocess.run(
        [*compiler, *strict, f"-out:{output}", *options, *sources], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0 or done.stdout, done.stderr
    return done.stdout


def netstandard():
    return _newest("sdk/*/ref/netstandard.dll")


@functools.cache
def core():
    """The core, compiled against .NET Standard 2.0 and nothing else."""
    library = Path(_scratch().name, "PieHost.Core.dll")
    complaints = csc(library, sorted((PACKAGE / "Core").rglob("*.cs")), "-t:library", f"-r:{netstandard()}")
    assert not complaints, complaints
    return library


@functools.cache
def program(folder):
    """The command that runs the `.cs` files in this folder. They can use the core's internals."""
    built = Path(tempfile.mkdtemp(dir=_scratch().name), "PieHost.Tests.dll")
    references = [core(), *_newest("packs/Microsoft.NETCore.App.Ref/*/ref/net*").glob("*.dll")]
    complaints = csc(built, sorted(folder.glob("*.cs")), *(f"-r:{each}" for each in references))
    assert not complaints, complaints
    shutil.copy(core(), built.parent)
    framework = {"name": "Microsoft.NETCore.App", "version": _newest("shared/Microsoft.NETCore.App/*").name}
    settings = {"System.Globalization.Invariant": True, "System.Globalization.PredefinedCulturesOnly": False}
    options = {"runtimeOptions": {"framework": framework, "configProperties": settings}}
    built.with_suffix(".runtimeconfig.json").write_text(json.dumps(options))
    return [str(_root() / "dotnet"), str(built)]
