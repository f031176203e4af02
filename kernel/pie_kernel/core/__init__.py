"""The kernel's lowest layer: the bus, the registry of capabilities, the event log, and the workers' supervisor."""
