"""Why an action is not carried out."""


class UnclearError(Exception):
    """An action cannot be carried out. The message goes to the user, as a question or a reason."""

    def __init__(self, message: str, phrase: str | None = None, candidates: list[str] | None = None) -> None:
        """For a doubt about objects: the model's phrase, and the ids of those that it might mean."""
        super().__init__(message)
        self.phrase = phrase
        self.candidates = candidates or []
