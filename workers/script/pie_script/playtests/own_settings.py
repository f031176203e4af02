"""The comment in which a playtest says how its game must begin, as a recorded one does."""

import json
import re

from pydantic import ValidationError

from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import explain
from pie_contracts.workers.playtest import SETTINGS_COMMENT, RunPlaytest

_COMMENT = re.compile(rf"(?<![^\r\n])[ \t]*{re.escape(SETTINGS_COMMENT)}[ \t]*(\{{[^\r\n]*)")
_SETTABLE = {"seed": "seed", "level": "level", "storage": "storage", "maxFrames": "max_frames"}


def with_own_settings(args: RunPlaytest, name: str, source: str) -> tuple[RunPlaytest, list[str]]:
    """The playtest's settings overrule the call's, since it would fail with any others. Also gives warnings of that."""
    if not (comment := _COMMENT.search(source)):
        return args, []
    try:
        settings = json.loads(comment[1])
        if unknown := settings.keys() - _SETTABLE:
            raise ValueError(f'"{min(unknown)[:100]}" is none of {", ".join(_SETTABLE)}')
        own, usual = RunPlaytest.model_validate(settings | {"script": source}), RunPlaytest(script=source)
    except ValueError as error:
        problem = explain(error) if isinstance(error, ValidationError) else f"{error}."
        advice = f'Write it as JSON on one line, as in {SETTINGS_COMMENT} {{"seed": 7}}'
        raise PieError(ErrorCode.INVALID_FILE, f"{name} has a wrong settings comment: {problem} {advice}") from None
    fields = {key: _SETTABLE[key] for key in settings}
    overruled = [key for key, at in fields.items() if getattr(args, at) not in (getattr(own, at), getattr(usual, at))]
    warnings = [f"The `{key}` that was given was not used, since the playtest has its own." for key in overruled]
    return args.model_copy(update={field: getattr(own, field) for field in fields.values()}), warnings
