"""Letting the next round of a tool loop send only its new messages."""

from pie_contracts import ErrorCode, PieError
from pie_contracts.workers.llm import Complete

_MAX_SESSIONS = 256


class RecentRequests:
    """Each session's latest request, for as long as its tool loop lasts."""

    def __init__(self) -> None:
        self._latest: dict[str | None, tuple[str, Complete]] = {}

    def whole(self, call_id: str, request: Complete) -> Complete:
        """The request with what it continues filled in."""
        earlier_id, earlier = self._latest.pop(request.session_id, (None, request))
        if request.continues:
            if request.continues != earlier_id:
                raise PieError(ErrorCode.NOT_FOUND, "That request is no longer kept. Send the whole conversation.")
            shared = {"system": earlier.system, "tools": earlier.tools}
            request = request.model_copy(update={"messages": earlier.messages + request.messages, **shared})
        if request.session_id:
            self._latest[request.session_id] = (call_id, request)
            if len(self._latest) > _MAX_SESSIONS:
                del self._latest[next(iter(self._latest))]
        return request

    def forget(self, session_id: str | None) -> None:
        """Its tool loop is over."""
        self._latest.pop(session_id, None)
