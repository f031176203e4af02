"""One running game, with no I/O, threads or event loop. Start reading at `running`.

`game` is its state and what a frame does to it, `game_frames` moves its clock, and `frames` gives mods, trees and
scripts their turns. They wait in `tasks`, and all that they need from outside is in `host`.
"""
