"""What is said about changes and their undoing."""

from collections import Counter
from collections.abc import Iterable, Sequence

from pie_contracts import ErrorCode, PieError
from pie_contracts.host.undo import MAX_LISTED, Changed, Conflict
from pie_kernel.calls.undo.history import Change

MAX_NAMED = 5


def joined(parts: Sequence[Changed]) -> Changed:
    changes = [each for part in parts for each in part.changes]
    changes.sort(key=lambda each: (bool(each.absent), each.kind == "object"))
    return Changed(
        total=sum(part.total for part in parts),
        absent=sum(part.absent for part in parts),
        changes=changes[:MAX_LISTED],
        conflicts=[each for part in parts for each in part.conflicts][:MAX_LISTED],
        not_undoable=[each for part in parts for each in part.not_undoable][:MAX_LISTED],
    )


def without_absent(changed: Changed) -> Changed:
    """What an undo really took back."""
    changes = [each for each in changed.changes if not each.absent]
    return changed.model_copy(update={"total": changed.total - changed.absent, "changes": changes})


def with_culprit(conflict: Conflict, later: Change | None) -> Conflict:
    if not later:
        return conflict
    whose = f"in the turn {later.turn}" if later.turn else f"from {later.by.partition('/')[0]}"
    call_id = later.within[-1] if later.undoes and later.within else later.id
    message = f"{conflict.message}, by {later.name} {whose} (call {call_id})"
    return Conflict(subject=conflict.subject, message=message, call_id=call_id)


def refusal(what: str, conflicts: list[Conflict]) -> PieError:
    named = "; ".join(f'"{each.subject}" {each.message}' for each in conflicts[:MAX_NAMED])
    more = f"; and {len(conflicts) - MAX_NAMED} more" if len(conflicts) > MAX_NAMED else ""
    advice = " Take the later change back first." if any(each.call_id for each in conflicts) else ""
    message = f"Nothing was changed, because there is a conflict with undoing {what}: {named}{more}.{advice}"
    return PieError(ErrorCode.UNDO_CONFLICT, message, {"conflicts": [each.wire() for each in conflicts]})


def nothing_applies(what: str, found: Changed, away: Iterable[str]) -> PieError:
    why = [f"the {name} worker is not running" for name in dict.fromkeys(away)]
    if found.absent:
        things = "thing that it changed is" if found.absent == 1 else f"{found.absent:,} things that it changed are"
        why.insert(0, f"the {things} already as before, as after a checkout of another branch")
    message = f"Nothing was changed, because nothing of {what} applies now: {', and '.join(why)}."
    return PieError(ErrorCode.NOT_UNDOABLE, f"{message} It can still be taken back later.", {"absent": found.absent})


def counted(changed: Changed) -> str:
    """Such as "created 2 objects, changed 1 file"."""
    if changed.total > len(changed.changes):
        return f"changed {changed.total:,} things"
    tally = Counter(
        (each.action, each.kind if each.kind in ("object", "file") else "thing") for each in changed.changes
    )
    return ", ".join(f"{action} {n} {kind}{'s' * (n != 1)}" for (action, kind), n in sorted(tally.items()))


def described(what: str, changed: Changed) -> str:
    did = counted(changed) or f"changed nothing{' that can be undone' if changed.not_undoable else ''}"
    return f"{what[0].upper()}{what[1:]} {did}.{_lasting(changed)}"


def undone(what: str, changed: Changed) -> str:
    if not changed.total:
        return described(what, changed) + absent(changed)
    return f"Took back {what}, which had {counted(changed)}.{absent(changed, 'other ')}{_lasting(changed)}"


def absent(changed: Changed, other: str = "") -> str:
    things = "thing that it changed is" if changed.absent == 1 else "things that it changed are"
    return f" {changed.absent:,} {other}{things} already as before." if changed.absent else ""


def _lasting(changed: Changed) -> str:
    names = ", ".join(
        dict.fromkeys("a tool's undo function" if c.name == "undo" else c.name for c in changed.not_undoable)
    )
    return f" What {names} did cannot be taken back." if names else ""
