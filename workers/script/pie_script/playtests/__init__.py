"""Playtests. The script runner plays a copy of the level, while a referee moves its clock and watches."""
