"""Matching paths against a glob. ripgrep's own `--glob` would bring back files that .gitignore leaves out."""

import re

from pie_contracts import ErrorCode, PieError

_MAX_CHOICES = 256
_MAX_CHARACTERS = 4096  # Reading a pattern can take quadratic time. Matching one does not backtrack.


class Glob:
    """A pattern for paths. As in .gitignore, one with no slash matches a name at any depth, and `!` negates it."""

    def __init__(self, pattern: str) -> None:
        import bracex  # These two load at the first search, since a worker's restart must be quick.
        from wcmatch import glob

        if len(pattern) > _MAX_CHARACTERS:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"The glob has over {_MAX_CHARACTERS} characters. Shorten it.")
        self._negated = pattern.startswith("!")
        # Unlike in a shell, `{a}` is `a`, and a backslash is only itself.
        pattern = re.sub(r"\{([^{},]*)\}", r"\1", pattern.removeprefix("!")).replace("\\", "\\\\")
        try:
            choices = bracex.expand(pattern, keep_escapes=True, limit=_MAX_CHOICES)
        except (bracex.ExpansionLimitException, RecursionError):
            message = f"The glob has over {_MAX_CHOICES} choices. Use fewer braces."
            raise PieError(ErrorCode.INVALID_ARGUMENTS, message) from None
        self._choices = [each.removeprefix("./").removeprefix("/") if "/" in each else f"**/{each}" for each in choices]
        self._matcher = glob.compile(self._choices, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX)

    def matches(self, posix_path: str) -> bool:
        return self._matcher.match(posix_path) != self._negated

    def plain_names(self) -> list[str]:
        """Globs for the file's name alone, one of which every match satisfies. Empty if that is not simple to say."""
        names = [choice.rpartition("/")[2] for choice in self._choices]
        plain = all(re.fullmatch(r"[\w.*-]+", name) and "**" not in name for name in names)
        return names if plain and not self._negated else []
