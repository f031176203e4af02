"""Playtests. A script plays a copy of the level, while a monitor moves its clock and watches."""
