"""The audit log: every call, with what was decided about it and what came of it."""

from pie_kernel.calls.audit.recorder import Audit

__all__ = ["Audit"]
