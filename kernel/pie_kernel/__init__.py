"""The kernel of a project: it routes calls, supervises workers and runs turns."""
