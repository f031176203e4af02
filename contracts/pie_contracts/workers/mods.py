"""Mods: a game's own scripts, which run frame by frame in a copy of the level."""

from typing import Annotated, Literal

from pydantic import Field

from pie_contracts.errors import Failure
from pie_contracts.model import Arguments, Model, either

MOD_FAILED = "MOD_FAILED"
MODS_FOLDER = "pie/mods"

Phase = Literal["load", "init", "update", "key", "button", "contact", "timer", "action", "call", "dispose"]
ModName = Annotated[str, Field(min_length=1, max_length=200)]
Milliseconds = Annotated[float, Field(ge=10, le=600_000)]


class InGame(Arguments):
    """The base of arguments that name a running world."""

    world: str | None = Field(default=None, description='A running copy of the level. By default, "play".')


class LoadMod(InGame):
    """A mod to load, from a file or from its source."""

    path: str | None = Field(default=None, min_length=1, description="A .js or .ts file in the project.")
    source: str | None = Field(default=None, description="Or the code itself.")
    name: ModName | None = Field(default=None, description='By default, the file\'s without its suffix, or "inline".')

    _has_one_origin = either("path", "source")


class UnloadMod(InGame):
    """A mod to unload."""

    name: ModName


class Budgets(Model):
    """How long a mod's code may run, in milliseconds. Waiting for a call does not count."""

    init_ms: float = 30_000
    update_ms: float = 2000
    key_ms: float = 2000
    dispose_ms: float = 2000


class CompileMod(Arguments):
    """The arguments of `script_compile_mod`."""

    source: str
    name: str = Field(description="What errors call it. Its suffix gives the language.")


class ChangeBudgets(Arguments):
    """The arguments of `script_mod_budgets`."""

    changes: dict[str, Milliseconds]


class MeasureMods(InGame):
    """A request for the mods' timings, which may also change their budgets."""

    name: ModName | None = Field(default=None, description="Only this mod's figures.")
    reset: bool = Field(default=False, description="Start afresh. The result has the figures from before.")
    init_ms: Milliseconds | None = Field(default=None, description="A new budget for top-level code and game_init.")
    update_ms: Milliseconds | None = Field(default=None, description="For game_update and timers.")
    key_ms: Milliseconds | None = Field(default=None, description="For game_onKey, and collisions and triggers.")
    dispose_ms: Milliseconds | None = Field(default=None, description="For game_dispose.")


class ModFailed(Model):
    """The data of a `mod_failed` event, which comes once the mod has been unloaded."""

    world: str
    level: str
    name: str
    phase: Phase
    frame: int
    error: Failure

    @property
    def sentence(self) -> str:
        when = "" if self.phase == "call" else f" in its {self.phase} phase,"  # A call may come from any hook.
        return f'The mod "{self.name}" failed{when} in the level "{self.level}": {self.error.message}'


class ModInfo(Model):
    """One mod of a world, and its state."""

    name: str
    path: str | None = None
    state: Literal["loading", "running", "failed", "unloaded"]
    hooks: list[str]
    failure: ModFailed | None = None
    logs: list[str] = Field(description="Its latest.")


class ModList(Model):
    """The mods of one world."""

    world: str
    summary: str
    mods: list[ModInfo]


class Percentiles(Model):
    """The spread of a time over recent frames, in milliseconds."""

    p50: float
    p95: float
    p99: float
    max: float


class ModFigures(Model):
    """One mod's timings."""

    name: str
    warming_up: bool
    frames: int = Field(description="Since the last reset, like `jankFrames` and `budgetAborts`.")
    jank_frames: int = Field(description="Those whose `frameMs` was more than a sixtieth of a second.")
    budget_aborts: int
    samples: int = Field(description="How many of the latest frames the percentiles are of.")
    script_ms: Percentiles | None = Field(default=None, description="Time in the JavaScript engine.")
    frame_ms: Percentiles | None = Field(default=None, description="Its whole turn, with any calls that it waited for.")


class ModReport(Model):
    """The timings and budgets of a world's mods."""

    world: str
    budgets: Budgets
    mods: list[ModFigures]
