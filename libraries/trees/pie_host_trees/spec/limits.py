"""How large a tree and its data may be. The engine recurses, so the depths are what keep it within Python's stack."""

MAX_NODES = 500
MAX_DEPTH = 32
MAX_SPEC_SIZE = 256 * 1024
MAX_KEYS = 1000
MAX_NAME_LENGTH = 128
MAX_VALUE_DEPTH = 16
MAX_VALUE_SIZE = 64 * 1024
MAX_SECONDS = 1e9
