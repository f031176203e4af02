"""Which calls changed something, and taking them back across workers."""
