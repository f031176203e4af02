"""Matching paths against a glob. ripgrep's own `--glob` would bring back files that .gitignore leaves out."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from pie_contracts import ErrorCode, PieError

_MAX_CHOICES = 256


class Glob:
    """As in .gitignore, one with no slash matches a name at any depth. `{a,b}` is either, and a leading `!` negates."""

    def __init__(self, pattern: str) -> None:
        self._negated = pattern.startswith("!")
        self._choices = [
            choice.removeprefix("./").removeprefix("/").split("/") if "/" in choice else ["**", choice]
            for choice in _expand(pattern.removeprefix("!"))
        ]

    def matches(self, parts: Sequence[str]) -> bool:
        return any(_matches(choice, parts) for choice in self._choices) != self._negated

    def plain_names(self) -> list[str]:
        """Globs for the file's name alone, one of which every match satisfies. None if that is not simple to say."""
        names = [choice[-1] for choice in self._choices]
        plain = all(re.fullmatch(r"[\w.*-]+", name) and "**" not in name for name in names)
        return names if plain and not self._negated else []


def _expand(pattern: str) -> list[str]:
    done, waiting = [], [pattern]
    while waiting:
        if braces := re.search(r"\{([^{}]*)\}", choice := waiting.pop()):
            waiting += [choice[: braces.start()] + one + choice[braces.end() :] for one in braces[1].split(",")]
        else:
            done.append(choice)
        if len(done) > _MAX_CHOICES:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"The glob has over {_MAX_CHOICES} choices. Use fewer braces.")
    return done


def _matches(steps: Sequence[str], parts: Sequence[str]) -> bool:
    reached = {0}
    for step in steps:
        if step == "**":
            reached = set(range(min(reached), len(parts) + 1))
        elif not (reached := {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], step)}):
            return False
    # As in .gitignore, `a/**` is what is in the folder `a`, and not a file of that name.
    return min(reached) < len(parts) if steps[-1] == "**" else len(parts) in reached
