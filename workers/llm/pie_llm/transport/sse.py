"""Splitting a stream of bytes into its events. No I/O."""

from pie_llm.errors import MAX_EVENT_BYTES, check_stream, limit_error


class EventSplitter:
    """An incremental parser of server-sent events. httpx-sse takes several times as long as decoding the events."""

    def __init__(self, *, bare_lines: bool = False) -> None:
        """With `bare_lines`, each line is an event's data."""
        self._bare_lines = bare_lines
        self._total = self._event_began = 0
        self._unended = bytearray()
        self._after_return = False
        self._name = "message"
        self._data: list[bytes] = []

    def split(self, received: bytes) -> list[tuple[str, str]]:
        """The data and name of each event that these bytes complete. Keep-alives are left out."""
        self._total += len(received)
        check_stream(self._total)
        if self._total - self._event_began > MAX_EVENT_BYTES:
            raise limit_error(f"{MAX_EVENT_BYTES >> 20} MiB in one event")
        lines = (received.removeprefix(b"\n") if self._after_return else received).splitlines(keepends=True)
        self._after_return = received.endswith(b"\r") if received else self._after_return
        events = []
        for piece in lines:
            if not piece.endswith((b"\n", b"\r")):
                self._unended += piece
                break
            if self._unended:
                piece, self._unended = bytes(self._unended) + piece, bytearray()
            line = piece.removeprefix(b"\xef\xbb\xbf").strip()
            if self._bare_lines:
                events += [(line.decode(errors="replace"), "message")] if line else []
                self._event_began = self._total
            elif line.startswith(b"data:"):
                self._data.append(line[5:].lstrip())
            elif line.startswith(b"event:"):
                self._name = line[6:].lstrip().decode(errors="replace")
            elif not line:
                if any(self._data) and self._name != "ping":
                    events.append((b"\n".join(self._data).decode(errors="replace"), self._name))
                self._name, self._data, self._event_began = "message", [], self._total
        return events
