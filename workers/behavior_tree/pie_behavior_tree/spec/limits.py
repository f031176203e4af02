"""How large a tree and its data may be. The engine recurses, so the depths are what keep it within Python's stack."""

MOST_NODES = 500
MOST_DEPTH = 32
MOST_SPEC_SIZE = 256 * 1024
MOST_KEYS = 1000
MOST_NAME_LENGTH = 128
MOST_VALUE_DEPTH = 16
MOST_VALUE_SIZE = 64 * 1024
MOST_SECONDS = 1e9
