"""Child processes, locks, the event loop, and what differs between operating systems."""
