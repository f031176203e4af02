"""Sizes and times that both ends of a connection must agree on."""

PROTOCOL_VERSION = 1

MAX_HEADER_BYTES = 16 * 1024
MAX_ID_CHARACTERS = 128
MAX_BODY_BYTES = 64 * 1024 * 1024
MAX_VALUES = 2_000_000
MAX_DEPTH = 128
"""Above the deepest behavior tree, and far enough below the JSON parser's 200 for a stored line to wrap it."""
WRAPPING_DEPTH = 32
"""What an answer or an event may add, since it may quote arguments that are as deep as they can be."""
MAX_CALLS_IN_FLIGHT = 10_000
MAX_BYTES_IN_FLIGHT = 256 * 1024 * 1024
SMALL_BODY_BYTES = 4096
"""A call of this size is let in however many bytes are in flight, so that a full host can still be asked why."""

MAX_PARALLEL_CALLS = 16
MAX_ROLE_BODY_BYTES = 8 * 1024 * 1024
MAX_ROLE_VALUES = 10_000
MAX_ROLE_CALLS_IN_FLIGHT = 1000
MAX_ROLE_BYTES_IN_FLIGHT = 32 * 1024 * 1024

DEFAULT_TIMEOUT_SECONDS = 30.0
CANCEL_GRACE_SECONDS = 2.0
PING_SECONDS = 1.0

DIFF_CUT = "\n[The rest of the change is not shown.]"
"""What a diff ends with if it was too long."""
