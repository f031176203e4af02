"""The base of every section."""

from pydantic import ConfigDict, model_validator

from pie_contracts import Model
from pie_contracts.errors import did_you_mean


class Table(Model):
    """A table of `pie.toml`. A misspelled key is an error."""

    model_config = ConfigDict(extra="forbid", alias_generator=None)

    @model_validator(mode="before")
    @classmethod
    def _knows_every_key(cls, table: object) -> object:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f'there is no setting "{key}".{did_you_mean(key, cls.model_fields)}')
        return table
