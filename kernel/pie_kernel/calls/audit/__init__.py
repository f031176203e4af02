"""The audit log: every call, with what was decided about it and what came of it."""
