"""What is wrong with a document, each fault with its JSON path."""

from collections.abc import Collection, Mapping
from typing import Any, Self, TypeVar

from pydantic import BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import InitErrorDetails, PydanticCustomError

from pie_contracts import Model
from pie_contracts.errors import ErrorCode, PieError, did_you_mean, field_path

MAX_LISTED = 20


def unknown(kind: str, word: object, known: Collection[str], *, always_list: bool = False) -> str:
    shown = str(word)[:60] if isinstance(word, str | int | float) else type(word).__name__
    nearest = did_you_mean(shown, known)
    listed = f" Use one of: {', '.join(known)}." if always_list or not nearest else ""
    return f'Unknown {kind} "{shown}".{nearest}{listed}'


def one_of(kind: str, words: Collection[str], aliases: Mapping[str, str] | None = None) -> BeforeValidator:
    def read(word: object) -> str:
        if isinstance(word, str):
            folded = word.strip().lower()
            if (meant := (aliases or {}).get(folded, folded)) in words:
                return meant
        raise ValueError(unknown(kind, word, words))

    return BeforeValidator(read)


class SpecModel(Model):
    """An object of a spec. Null and empty text mean "not given", which is how Unity's serializer says it."""

    model_config = ConfigDict(frozen=True, validate_by_name=False)

    @model_validator(mode="wrap")
    @classmethod
    def _read(cls, raw: Any, validate: Any) -> Self:
        if not isinstance(raw, dict):
            raise ValueError("It must be an object.")
        known = [field.alias or name for name, field in cls.model_fields.items()]
        given = {name: item for name, item in raw.items() if item is not None and (item != "" or name == "value")}
        problems = [_problem((name,), unknown("field", name, known)) for name in given if name not in known]
        try:
            fields: Self = validate(given)
        except ValidationError as error:
            problems += [_problem(problem["loc"], problem["msg"]) for problem in error.errors()]
        else:
            # A misspelled field would be reported twice: as unknown, and as missing.
            if not problems and (conflict := fields.conflict()):
                raise ValueError(conflict)
        if problems:
            raise ValidationError.from_exception_data(cls.__name__, problems)
        return fields

    def conflict(self) -> str | None:
        """What is wrong with the fields together, when each is right alone."""
        return None


def _problem(where: tuple[str | int, ...], message: str) -> InitErrorDetails:
    return {"type": PydanticCustomError("spec", "{message}", {"message": message}), "loc": where, "input": None}


F = TypeVar("F", bound=SpecModel)


class Faults:
    """Collects the faults of one document, so that one error lists them all."""

    def __init__(self) -> None:
        self._found: list[tuple[str, str]] = []

    def add(self, path: str, message: str) -> None:
        self._found.append((path, message))

    def read(self, model: type[F], raw: object, path: str) -> F | None:
        try:
            return model.model_validate(raw)
        except ValidationError as error:
            for problem in error.errors():
                message = problem["msg"].removeprefix("Value error, ")
                self.add(field_path([path, *problem["loc"]]), message if message[-1] in ".?" else f"{message}.")
            return None

    def raise_if_any(self, what: str) -> None:
        if not self._found:
            return
        listed, count = self._found[:MAX_LISTED], len(self._found)
        lines = [f"{what} has {count} {'fault' if count == 1 else 'faults'}:"]
        lines += [f"{path}: {message}" for path, message in listed]
        if count > len(listed):
            lines.append(f"And {count - len(listed)} more.")
        details = {"faults": [{"path": path, "message": message} for path, message in listed]}
        raise PieError(ErrorCode.INVALID_ARGUMENTS, "\n".join(lines), details)
