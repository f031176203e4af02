"""The files worker's sections."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from pie_host_project.sections.table import Table
from pie_host_storage.paths import configured_folders, real


class FileRoot(Table):
    """`[files.roots.NAME]`: a folder that the file tools may use."""

    path: str = Field(pattern=r"^[^\x00]+$", description="Absolute, or relative to the project.")
    description: str = ""
    default_prefixes: list[str] = Field(
        default_factory=list, description="A path that starts with one is in this root."
    )
    authors: bool = Field(default=True, description="It is available to the project's authors.")

    def folder(self, project: Path) -> Path:
        return real(configured_folders(project, [self.path])[0])


class Files(Table):
    """`[files]`: the roots besides the two that are built in."""

    default_root: str = "project"
    roots: dict[str, FileRoot] = Field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return ["project", "persistent", *self.roots]

    @model_validator(mode="after")
    def _default_exists(self) -> Self:
        if self.default_root not in self.names:
            raise ValueError(f'the default root "{self.default_root}" is not one of {", ".join(self.names)}')
        return self


class Web(Table):
    """`[web]`: where `web_search` searches."""

    search_url: str | None = Field(default=None, description="A SearXNG server's /search, with JSON allowed.")


class Skills(Table):
    """`[skills]`: where skills are found."""

    paths: list[str] | None = Field(default=None, description="Searched in order. A later skill overrides an earlier.")
