"""The container's ignore file lets in only what it lists, so it must keep up with the wheel."""

import tomllib
from pathlib import Path

CLONE = Path(__file__).parents[2]


def test_all_that_the_wheel_holds_reaches_the_containers_build():
    lines = (CLONE / "deploy/Containerfile.dockerignore").read_text().splitlines()
    let_in = [line.removeprefix("!") for line in lines if line.startswith("!")]
    wheel = tomllib.loads((CLONE / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = [*wheel["packages"], *wheel.get("force-include", ())]
    assert [path for path in needed if not any(map(Path(path).is_relative_to, let_in))] == []
    assert [path for path in let_in if not (CLONE / path).exists()] == []
