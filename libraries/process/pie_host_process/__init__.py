"""Child processes, the event loop, and what differs between operating systems.

To run work in a helper process, use `jobs`, or `child` for messages of your own.
"""
