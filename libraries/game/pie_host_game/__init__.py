"""One running game: a copy of a level, with its input, physics and navigation. No I/O, threads or event loop."""
