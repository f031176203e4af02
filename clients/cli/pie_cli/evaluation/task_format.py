"""What a file of tasks holds. docs/guides/eval.md describes it."""

import re
from pathlib import PurePosixPath, PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from pie_cli.evaluation.colors import check_color
from pie_cli.evaluation.values import ANY, check_fields
from pie_contracts import JsonObject, Model, Vector3
from pie_contracts.errors import did_you_mean

Kind = Literal["one-step", "several-steps", "question", "gameplay", "bug", "feature"]
Part = Literal["development", "held-out"]

_SETUP_TOOLS = (
    "scene_object_edit",
    "scene_prefab_save",
    "scene_open",
    "scene_sound_make",
    "scene_texture_make",
    "scene_character_make",
    "edit_file",
    "behavior_tree_create",
)


class TaskSection(Model):
    """A mapping in the file. A misspelled key, or one with nothing after it, is an error."""

    model_config = ConfigDict(extra="forbid", validate_by_name=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _knows_every_key(cls, section: object) -> object:
        known = [str(field.alias) for field in cls.model_fields.values()]
        for key, value in section.items() if isinstance(section, dict) else ():
            if key not in known:
                raise ValueError(f'there is no key "{key}".{did_you_mean(str(key), known)}')
            if value is None:
                raise ValueError(f"`{key}` has no value. Put quotes around text that begins with #")
        return section


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _inside_the_project(path: str) -> str:
    if PureWindowsPath(path).anchor or "\\" in path or ".." in PurePosixPath(path).parts or not path.strip("./"):
        raise ValueError("give a path from the project's folder, with / and no ..")
    if PurePosixPath(path.lower()) == PurePosixPath("pie.toml"):  # It could open folders outside to the agent.
        raise ValueError("a task cannot have its own pie.toml")
    return path


def _as_call(step: JsonObject) -> JsonObject:
    if "action" in step:
        return {"scene_object_edit": step}
    if len(step) != 1 or not isinstance(next(iter(step.values())), dict):
        raise ValueError("a step is an edit, which has an `action`, or `TOOL: {ARGUMENTS}`")
    return step


def _only_edits(steps: list[JsonObject]) -> list[JsonObject]:
    """They are made with the owner's rights, and a file of tasks may come from anyone."""
    for [name] in steps:
        if name not in _SETUP_TOOLS:
            raise ValueError(f"`setup` cannot call {name}. It may use {', '.join(_SETUP_TOOLS)}")
    return steps


def _a_pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"this is not a regular expression: {error}") from None
    return text


Texts = Annotated[list[str], BeforeValidator(_as_list)]
Patterns = Annotated[list[Annotated[str, AfterValidator(_a_pattern)]], BeforeValidator(_as_list)]
Files = dict[Annotated[str, AfterValidator(_inside_the_project)], str]
Steps = Annotated[list[Annotated[JsonObject, AfterValidator(_as_call)]], BeforeValidator(_as_list)]
"""Each is `{tool: arguments}`."""
Fields = Annotated[JsonObject, AfterValidator(check_fields)]


class NewObjects(Model):
    """An entry of `create`. Its other keys are `fields`."""

    count: int = Field(default=1, ge=1, le=200)
    copy_of: str | None = None
    fields: Fields = {}

    @model_validator(mode="before")
    @classmethod
    def _gather_the_fields(cls, entry: Any) -> Any:
        if not isinstance(entry, dict):
            return entry
        own = {key: entry[key] for key in ("count", "copyOf") if key in entry}
        fields = {key: value for key, value in entry.items() if key not in own}
        return own | ({"fields": fields} if fields or "copyOf" not in own else {})


class ExpectedAnswer(TaskSection):
    """What a reply to a question must say."""

    number: float | None = None
    within: float = Field(default=0.051, ge=0)
    position: Vector3 | None = None
    names: Texts = []
    color: Annotated[str, AfterValidator(check_color)] | None = None
    truth: bool | None = None
    says: Patterns = []
    never_says: Patterns = []

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if not (self.names or self.says) and {self.number, self.position, self.color, self.truth} == {None}:
            raise ValueError("give `number`, `position`, `names`, `color`, `truth` or `says`")
        return self


class ExpectedOutcome(TaskSection):
    """One right result. What it says of the world is against the world in which the task began."""

    change: dict[str, Annotated[Fields, BeforeValidator(lambda fields: {"*": ANY} if fields == ANY else fields)]] = {}
    create: Annotated[list[NewObjects], BeforeValidator(_as_list)] = []
    delete: Texts = []
    write: Texts = []
    may_create: bool = False
    may_write: Texts = []
    playtest: Texts = []
    answer: ExpectedAnswer | None = None
    decline: bool = False
    unchanged: bool = False

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        edits = self.change or self.create or self.delete or self.write or self.playtest
        if not (edits or self.answer or self.decline or self.unchanged):
            keys = "`change`, `create`, `delete`, `write`, `playtest`, `answer`, `decline` or `unchanged`"
            raise ValueError(f"say what is right, with {keys}")
        if edits and self.unchanged:
            raise ValueError("`unchanged` does not go with a change")
        return self


class TaskPrompt(ExpectedOutcome):
    """One prompt, with what is right after it."""

    prompt: str = Field(pattern=r"\S")
    selection: Texts = []
    or_else: Annotated[list[ExpectedOutcome], BeforeValidator(_as_list)] = []
    solution: Steps = []
    reply: str = "Done."

    @property
    def outcomes(self) -> list[ExpectedOutcome]:
        return [self, *self.or_else]


class StartingLevel(TaskSection):
    """The objects and files with which a task begins."""

    example: bool = False
    objects: list[JsonObject] = []
    files: Files = {}


class TaskEntry(TaskPrompt):
    """One task: its first prompt, its setup and the prompts that follow."""

    name: str = Field(min_length=1)
    kind: Kind = "one-step"
    level: str = "empty"
    setup: Annotated[Steps, AfterValidator(_only_edits)] = []
    files: Files = {}
    then: Annotated[list[TaskPrompt], BeforeValidator(_as_list)] = []

    @property
    def requests(self) -> list[TaskPrompt]:
        return [self, *self.then]


class TaskFile(TaskSection):
    """A whole file of tasks."""

    version: int = 1
    part: Part = "development"
    levels: dict[str, StartingLevel] = {}
    tasks: list[TaskEntry] = []
