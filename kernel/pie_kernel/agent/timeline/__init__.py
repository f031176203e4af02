"""A session as a player sees it.

Nothing is kept for it. Each read compares the session with the follower's cursor, so a session that nobody follows
costs nothing, and a cursor means the same to the next kernel.
"""
