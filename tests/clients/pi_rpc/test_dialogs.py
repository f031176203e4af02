from types import SimpleNamespace

import pytest

from pie_contracts import Event
from pie_pi_rpc.dialogs import Dialogs

ASKED = {"confirmationId": "1", "name": "bash", "displayName": "Bash", "risk": "high", "arguments": {}}


@pytest.mark.parametrize(("session", "shown"), [("ours", ["confirm"]), (None, [])])
def test_a_confirmation_from_outside_the_session_is_not_put_to_its_client(session, shown):
    written = []
    dialogs = Dialogs(None, SimpleNamespace(write=written.append))
    dialogs.feed(Event(type="confirmation_requested", data=ASKED, session_id=session))
    assert [each["method"] for each in written] == shown
