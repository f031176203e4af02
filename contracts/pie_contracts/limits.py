"""Sizes and times that both ends of a connection must agree on."""

PROTOCOL_VERSION = 1

MAX_HEADER_BYTES = 16 * 1024
MAX_BODY_BYTES = 64 * 1024 * 1024

DEFAULT_TIMEOUT_SECONDS = 30.0
CANCEL_GRACE_SECONDS = 2.0
PING_SECONDS = 1.0

DIFF_CUT = "\n[The rest of the change is not shown.]"
"""What a diff ends with if it was too long."""
