"""One node's use of an action: at most one run of it at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from pie_contracts import JsonObject
from pie_contracts.errors import ErrorCode, PieError, did_you_mean, says_failed
from pie_host_trees.engine.actions import ActionOutcome, ActionRequest
from pie_host_trees.spec import NodeSpec
from pie_host_trees.spec.invocation import ActionInvocation
from pie_host_trees.spec.values import checked_size

if TYPE_CHECKING:
    from pie_host_trees.engine.tree import Tree

_RUNNING = ("running", "RUNNING", {"status": "running"}, {"status": "RUNNING"})


@dataclass(eq=False)
class ActionCall:
    """Starts a node's action, and applies its outcome to the tree."""

    _tree: "Tree"
    _node: NodeSpec
    _use: ActionInvocation
    _on_end: Callable[[bool], None] = lambda success: None
    """Called for an end that comes after `start` has returned."""
    outlives_stop: bool = False
    """It outlives a pause too."""
    run: ActionRequest | None = None

    def start(self) -> bool | None:
        """Its success, or None if the answer will come later."""
        tree, engine, use = self._tree, self._tree.engine, self._use
        try:
            arguments = self._arguments() if (fixed := use.fixed_arguments) is None else fixed
            run = ActionRequest(next(engine.ids), tree.id, use.action, arguments, self._node.path)
            tree.counters.action_count += 1
            outcome = engine.answer(run)
        except PieError as error:
            outcome = ActionOutcome(False, error=error.message, broken=error.code != ErrorCode.NOT_FOUND)
        if outcome is not None:
            return self._apply(outcome)
        self.run = run
        if not self.outlives_stop:
            tree.calls[self] = None
        engine.request(run, self._finish)
        return None

    def cancel(self) -> None:
        if self.run:
            self._tree.engine.cancel(self.run)
            self._forget()

    def suspend(self) -> None:
        """Cancel the action without the node's knowing, and start it again on resuming."""
        if (run := self.run) is None:
            return

        def again() -> None:
            if self.run is run:
                self._forget()
                if (success := self.start()) is not None:
                    self._on_end(success)

        self._tree.engine.cancel(run)
        self._tree.postponed[again] = None

    def _finish(self, outcome: ActionOutcome) -> None:
        if self._tree.paused and not self.outlives_stop:
            self._tree.postponed[partial(self._end, self.run, outcome)] = None
        else:
            self._end(self.run, outcome)

    def _end(self, run: ActionRequest | None, outcome: ActionOutcome) -> None:
        if self.run is run:
            self._forget()
            self._on_end(self._apply(outcome))

    def _forget(self) -> None:
        self.run = None
        self._tree.calls.pop(self, None)

    def _arguments(self) -> JsonObject:
        arguments = self._use.arguments(self._look_up)
        try:
            checked_size(arguments)
        except ValueError as error:
            raise PieError(ErrorCode.TOO_LARGE, f"Its arguments were refused. {error}") from None
        if not isinstance(arguments, dict):
            raise PieError(ErrorCode.INVALID_ARGUMENTS, "Its arguments must be an object.")
        return arguments

    def _look_up(self, key: str) -> Any:
        if (value := self._tree.blackboard.get(key)) is None:
            self._tree.unset_keys.setdefault(key, self._node.path)
            raise PieError(ErrorCode.NOT_FOUND, f'Its arguments refer to the blackboard key "{key}", which is not set.')
        return value

    def _apply(self, outcome: ActionOutcome) -> bool:
        tree, counters, now = self._tree, self._tree.counters, self._tree.engine.clock()
        success, error, broken = outcome.success, outcome.error, outcome.broken
        stores = self._use.result_key or self._use.result_fields
        try:
            if (stores or outcome.updates) and (writes := self._writes(outcome)):
                tree.blackboard.write(writes)
                counters.last_blackboard_write_at = now
        except PieError as refusal:
            success, error, broken = False, refusal.message, True
        if stores:
            error = error or self._misspelled_field(outcome.result)
        elif success and outcome.result is not None and not outcome.result_is_data:
            error = (mistake := _mistaken_status(outcome.result)) or error
            success, broken = not mistake, broken or bool(mistake)
        counters.last_action, counters.last_action_at = self._use.action, now
        counters.last_action_success, counters.last_action_result = success, outcome.result
        if outcome.event_type:
            counters.event_count += 1
            counters.last_event_type, counters.last_event = outcome.event_type, outcome.event
        if error:
            counters.last_error = f"{self._use.action}: {error[:500]}"
            tree.note(self._node, "error", error[:500])
        if broken:
            tree.engine.on_defect(tree.id, self._node.path, f"{self._use.action}: {(error or 'It failed.')[:500]}")
        return success

    def _misspelled_field(self, result: object) -> str | None:
        """A result may leave a field out, so this is no defect."""
        fields = self._use.result_fields
        if not isinstance(result, dict):
            return None
        for field in fields:
            if field not in result and (hint := did_you_mean(field, [name for name in result if name not in fields])):
                return f'Its result has no "{field}".{hint}'
        return None

    def _writes(self, outcome: ActionOutcome) -> JsonObject:
        use, result, writes = self._use, outcome.result, dict(outcome.updates)
        if result is None and not outcome.success:
            return writes
        if use.result_key:
            writes[use.result_key] = result
        if use.result_fields and not isinstance(result, dict | None):
            raise PieError(ErrorCode.INVALID_ARGUMENTS, 'Its result is not an object. Store it with "resultKey".')
        return writes | {key: (result or {}).get(field) for field, key in use.result_fields.items()}


def _mistaken_status(result: object) -> str | None:
    """A result that the node stores is data, whatever it says. Any other can only have been meant as a status."""
    if says_failed(result):
        return 'Its result says that it failed. To fail, return false. If that is data, store it with "resultKey".'
    if result in _RUNNING:
        return 'It returned "running", but is not called again. Make it `long`, and return when it is done.'
    return None
