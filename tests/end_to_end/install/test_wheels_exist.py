"""Nobody should need a compiler. uv, unlike pip, reads environment markers as the target would."""

import pytest
from packaging.specifiers import SpecifierSet

from end_to_end.install.installers import CLONE, PYPROJECT, PYTHONS, uv

INTEL_MAC = "x86_64-apple-darwin"
WINDOWS = "x86_64-pc-windows-msvc"
PLATFORMS = [WINDOWS, "aarch64-apple-darwin", INTEL_MAC, "x86_64-manylinux_2_28", "aarch64-manylinux_2_28"]


@pytest.mark.heavy
@pytest.mark.parametrize("python", [PYTHONS[0], PYTHONS[-1]])
@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_base_dependency_has_a_wheel(platform, python):
    target = ["--python-platform", platform, "--python-version", python, "--only-binary", ":all:"]
    pins = uv("pip", "compile", *target, "-c", CLONE / "constraints.txt", CLONE / "pyproject.toml")
    assert ("pywin32==" in pins) == (platform == WINDOWS)
    assert ("rapier3d==" in pins) == (platform != INTEL_MAC)


def test_the_stated_pythons_agree():
    allowed = SpecifierSet(PYPROJECT["project"]["requires-python"])
    assert list(allowed.filter(f"3.{minor}" for minor in range(30))) == PYTHONS
    for name in "run.py", "docs/start/install.md":
        assert f"Python {PYTHONS[0]} to {PYTHONS[-1]}" in (CLONE / name).read_text("utf-8")
