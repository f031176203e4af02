import pytest

from pie_contracts import ErrorCode, PieError
from pie_contracts.host.redacted_errors import redacted
from pie_contracts.workers.voice import VoiceError


@pytest.mark.parametrize(
    "code", [ErrorCode.INTERNAL, VoiceError.NOT_INSTALLED, VoiceError.UPLOAD_FAILED, VoiceError.INVALID_RESPONSE]
)
def test_a_failure_inside_the_host_keeps_only_its_code(code):
    shown = redacted(PieError(code, "/a/private/path", {"url": "private"}))
    assert (shown.code, "private" in shown.message, shown.details) == (code, False, {})


def test_the_callers_own_mistake_is_told_whole():
    assert redacted(error := PieError(ErrorCode.INVALID_ARGUMENTS, "No `text`.")) is error
