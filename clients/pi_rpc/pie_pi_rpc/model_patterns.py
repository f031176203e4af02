"""Pi's ways of naming models on its command line."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import get_args

from pie_contracts.workers.llm import ModelInfo, ThinkingLevel


def split_level(name: str) -> tuple[str, str | None]:
    """`beta:high` is a model and a thinking level, but `qwen3:4b` is a model."""
    model, _, level = name.rpartition(":")
    return (model, level) if model and level in get_args(ThinkingLevel) else (name, None)


def in_scope(known: Sequence[ModelInfo], patterns: Sequence[str]) -> dict[str, str | None]:
    """The references of the models that `--models` names, in its order, each with its level if it has one."""
    return {
        model.reference: level
        for pattern, level in map(split_level, patterns)
        for model in known
        if fnmatchcase(model.id, pattern) or fnmatchcase(model.reference, pattern)
    }
