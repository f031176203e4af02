"""The half of the Runner that talks to the host, on a thread of its own."""
