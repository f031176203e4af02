"""The gateway's section."""

from pydantic import Field

from pie_host_project.sections.table import Table


class PieUnity(Table):
    """`[pie_unity]`: serving programs that were written for Pie's Unity package."""

    discovery: bool = Field(default=False, description="Also write the entry by which Pie's own scripts find a host.")
