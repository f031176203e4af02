"""Finding what is wrong with a level, with no physics."""
