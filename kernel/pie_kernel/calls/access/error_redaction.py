"""Errors for someone who is not the owner. A cause may hold a path or a model's address."""

import logging

from pie_contracts import PieError, Stamp
from pie_contracts.bus.wire import OWNER
from pie_contracts.host.redacted_errors import redacted
from pie_kernel.core.events import EventLog

log = logging.getLogger(__name__)


def redact_for(stamp: Stamp, error: PieError, events: EventLog) -> PieError:
    """What is kept from them goes to the owner, as a notice and in the log."""
    if stamp.role == OWNER or (shown := redacted(error)) is error:
        return error
    log.warning("%s", message := f"In a {'turn' if stamp.turn else 'call'} of {stamp.principal}: {error.message}")
    events.notice(message, stamp)
    return shown
