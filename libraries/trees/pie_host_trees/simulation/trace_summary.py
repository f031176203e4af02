"""A simulation's trace, short enough for a model to read."""

import json

from pie_host_trees.engine import TraceEntry

MAX_CHARACTERS = 12_000
_MAX_PHRASES = 30


def phrase(step: TraceEntry) -> str | None:
    """None for a step that another one already tells: what nodes with children do follows from their leaves."""
    if step.node.children and (step.event in ("started", "stopped") or not step.why):
        return None
    if step.node.type == "condition" and step.event != "error":
        return step.why if step.event == "failed" else None
    return f"{step.node.label.removeprefix('action ')} {step.event}" + (f" ({step.why})" if step.why else "")


def change(key: str, value: object) -> str:
    return f"{key} removed" if value is None else f"{key} = {json.dumps(value, ensure_ascii=False)[:60]}"


class TraceSummary:
    """A line for each frame. Frames in a row that say the same are one line."""

    def __init__(self) -> None:
        self.cut_at: float | None = None
        self._lines: list[tuple[float, float, int, str]] = []
        self._characters = 0

    def add(self, time: float, phrases: list[str]) -> None:
        if not phrases or self.cut_at is not None:
            return
        if len(phrases) > _MAX_PHRASES:
            phrases = [*phrases[:_MAX_PHRASES], f"and {len(phrases) - _MAX_PHRASES} more"]
        text = "; ".join(phrases)
        if self._lines and self._lines[-1][3] == text:
            first, _, count, _ = self._lines[-1]
            self._lines[-1] = first, time, count + 1, text
        elif self._characters + len(text) > MAX_CHARACTERS:
            self.cut_at = time
        else:
            self._characters += len(text) + 10
            self._lines.append((time, time, 1, text))

    def lines(self) -> list[str]:
        return [
            f"{first:.2f}: {text}" if count == 1 else f"{first:.2f} to {last:.2f}, {count} times: {text}"
            for first, last, count, text in self._lines
        ]
