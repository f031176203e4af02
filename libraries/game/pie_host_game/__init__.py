"""One running game: physics, navigation and input over a copy of a level. No I/O."""
