"""What the suite found."""

from collections import Counter
from typing import Literal

from pydantic import Field, JsonValue

from pie_contracts import Model
from pie_contracts.bus.codec import to_json

_MAX_SHOWN_CHARACTERS = 1500


class SentCall(Model):
    """A call that a check made."""

    name: str
    arguments: JsonValue
    replay: str | None = None

    def __str__(self) -> str:
        return f"{self.name} {to_json(self.arguments)}" + (f' with `replay: "{self.replay}"`' if self.replay else "")


class SceneFinding(Model):
    """The outcome of one check."""

    check: str = Field(description='Such as "undo.conflicts".')
    status: Literal["passed", "failed", "lacking", "skipped"]
    detail: str = Field(description="What is checked, or else why it was not.")
    sent: list[SentCall] | None = Field(
        default=None, description="For a failure: the check's last calls, oldest first."
    )
    expected: str | None = None
    got: str | None = None

    def __str__(self) -> str:
        lines = [f"{self.status:<8} {self.check:<32} {self.detail}"]
        if self.status == "failed":
            facts = [("sent", str(call)) for call in self.sent or ()]
            facts += [("expected", self.expected or ""), ("got", self.got or "")]
            lines += [f"{'':<8} {label:>8}: {text[:_MAX_SHOWN_CHARACTERS]}" for label, text in facts]
        return "\n".join(lines)


class SceneReport(Model):
    """Every finding. As text it is the failures and the tally, so `assert report.ok, report` says what is wrong."""

    ok: bool
    provider: str
    world: str
    lacks: list[str] = Field(description="The capabilities and features that the provider says it lacks.")
    findings: list[SceneFinding]

    @property
    def summary(self) -> str:
        tally = ", ".join(f"{n} {status}" for status, n in Counter(each.status for each in self.findings).items())
        return f'{self.provider} {"conforms" if self.ok else "does not conform"} in the world "{self.world}": {tally}.'

    def __str__(self) -> str:
        return "\n".join([*(str(each) for each in self.findings if each.status == "failed"), self.summary])

    __repr__ = __str__
