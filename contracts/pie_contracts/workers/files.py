"""Files, the shell, the web and the project: the arguments and results of the files worker."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from pie_contracts.agent.context import Skill
from pie_contracts.agent.messages import ToolOutput
from pie_contracts.model import HIDE_DOCSTRING, Arguments, Model

MAX_LINES = 2000
MAX_BYTES = 50 * 1024
"""How much of a file, a page or a command's output one result holds."""

FilePath = Annotated[str, Field(min_length=1)]


class InRoot(Arguments):
    """The base of arguments with a path."""

    root: str | None = Field(
        default=None, description="The named root that a relative path starts from. project_inspect lists them."
    )


class OfFile(InRoot):
    """The base of arguments that name one file."""

    path: FilePath
    encoding: str | None = Field(
        default=None, description="Such as `cp1250`, if it was guessed wrong. write_file converts the file to it."
    )


class ReadFile(OfFile):
    """The arguments of `read_file`."""

    offset: int = Field(default=1, ge=1, description="The first line, from 1.")
    limit: int = Field(default=MAX_LINES, ge=1)


class Excerpt(ToolOutput):
    """Text or an image. If there is more, the text ends with a note on how to get it."""

    summary: str
    truncated: bool = False


class FileContent(Excerpt):
    """The result of `read_file`."""

    path: str
    total_lines: int | None = None
    next_offset: int | None = None
    encoding: str | None = Field(default=None, description="Of a text file that is not in UTF-8.")


class WriteFile(OfFile):
    """The arguments of `write_file`."""

    content: str


class Replacement(Arguments):
    """One of an `edit_file`'s `edits`."""

    model_config = HIDE_DOCSTRING
    old_text: str = Field(min_length=1, description="Exact text that occurs once in the file.")
    new_text: str


class EditFile(OfFile):
    """The arguments of `edit_file`: one replacement, or a list of them."""

    empty_values: ClassVar = {"newText": "meant"}

    old_text: str | None = Field(default=None, min_length=1)
    new_text: str | None = None
    edits: list[Replacement] | None = Field(
        default=None, description="Several replacements, each matched against the file as it is now. All or nothing."
    )

    @model_validator(mode="after")
    def _has_whole_replacements(self) -> Self:
        half = bool(self.new_text) if self.old_text is None else self.new_text is None
        if half or not self.replacements():
            raise ValueError("Give both `oldText` and `newText`, or a list of `edits`")
        return self

    def replacements(self) -> list[Replacement]:
        if self.old_text is None or self.new_text is None:
            return self.edits or []
        return [*(self.edits or []), Replacement(old_text=self.old_text, new_text=self.new_text)]


class FileWritten(ToolOutput):
    """The result of `write_file` and `edit_file`."""

    summary: str
    path: str
    bytes: int
    created: bool
    diff: str = Field(description="For people. A long one is cut.")


class ListDir(InRoot):
    """The arguments of `list_dir`."""

    path: str = "."
    limit: int = Field(default=500, ge=1)


class FindFiles(InRoot):
    """The arguments of `find_files`."""

    pattern: str = Field(min_length=1, description="A glob, such as `*.cs` or `Assets/**/*.png`.")
    path: str = "."
    limit: int = Field(default=1000, ge=1)


class GrepText(InRoot):
    """The arguments of `grep_text`."""

    pattern: str = Field(min_length=1, description="A regular expression.")
    path: str = "."
    glob: str | None = Field(default=None, description="Only such files as `*.cs`.")
    ignore_case: bool = False
    literal: bool = Field(default=False, description="The pattern is plain text.")
    context: int = Field(default=0, ge=0, le=100, description="Lines to show before and after each match.")
    limit: int = Field(default=100, ge=1)


class Listing(Excerpt):
    """One entry, file or match to a line."""

    count: int


class Bash(Arguments):
    """The arguments of `bash`."""

    command: str = Field(min_length=1, pattern=r"^[^\x00]*$")
    timeout: float | None = Field(default=None, gt=0, description="Seconds. By default, none.")


class BashResult(Excerpt):
    """While the command runs, progress carries `{"text": NEW_OUTPUT}` as its data."""

    output: str = Field(description="The end of stdout and stderr, merged.")
    exit_code: int | None = Field(default=None, description="Absent if the command ran out of time.")
    full_output_path: str | None = None


class WebFetch(Arguments):
    """The arguments of `web_fetch`."""

    url: str = Field(description="An http or https address.")
    offset: int = Field(default=1, ge=1, description="The first line, from 1.")


class WebPage(Excerpt):
    """The result of `web_fetch`."""

    url: str = Field(description="After redirects.")
    next_offset: int | None = None


class WebSearch(Arguments):
    """The arguments of `web_search`."""

    query: str = Field(min_length=1)
    limit: int = Field(default=8, ge=1, le=30)


class SearchHit(Model):
    """One page that a web search found."""

    title: str
    url: str
    snippet: str


class SearchResults(Model):
    """The result of `web_search`."""

    summary: str
    results: list[SearchHit]


class EngineSide(Model):
    """The part of a result that an attached engine gives, or why it gave none."""

    engine: Any = Field(default=None, description="What an attached engine answered for its side.")
    engine_error: str | None = None


class RootInfo(Model):
    """A named folder that the file tools' paths may start from."""

    name: str
    path: str | None = Field(default=None, description="Only for authors.")
    description: str
    default_prefixes: list[str]
    default: bool


class ProjectInfo(EngineSide):
    """The result of `project_inspect`."""

    summary: str
    name: str
    path: str | None = Field(default=None, description="Only for authors. Others get just their own roots.")
    kind: str | None = Field(default=None, description="`unity`, `godot` or `unreal`, if its files show that.")
    entries: list[str] = Field(description="The top of the project's folder.")
    roots: list[RootInfo]
    workers: list[str]
    skills: list[Skill] | None = Field(default=None, description="Those of the prompt's index. Only for authors.")
    worlds: dict[str, str] | None = Field(default=None, description="For each that an engine has, its title.")
    problem: str | None = Field(default=None, description="What is wrong with pie.toml.")


class LogRead(Arguments):
    """The arguments of `log_read`."""

    source: str = Field(
        default="active",
        description="`host`, `kernel`, a worker's name, or an engine's log such as `editor` or `player`. "
        "`active` is the engine's if one is attached, and otherwise the host's.",
    )
    contains: str | None = Field(default=None, description="Keep only lines with this text, in any case.")
    tail_lines: int = Field(default=200, ge=1, le=MAX_LINES)
    max_bytes: int = Field(default=64 * 1024, ge=1, description="No more than 50 KiB is returned.")


class LogText(Excerpt):
    """The result of `log_read`."""

    source: str
    resolved_source: str
    found: bool
    path: str | None = None
    bytes: int


class EngineLog(Model):
    """What `engine_log_read` answers. It is given `LogRead`."""

    content: str = ""
    resolved_source: str | None = None
    found: bool = True
    path: str | None = None
    truncated: bool = False


class Refreshed(EngineSide):
    """The result of `refresh`."""

    summary: str
