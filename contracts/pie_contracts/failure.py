"""An error as data."""

from pie_contracts.model import JsonObject, Model


class Failure(Model):
    """The body of an `error` message."""

    code: str
    message: str
    details: JsonObject | None = None
