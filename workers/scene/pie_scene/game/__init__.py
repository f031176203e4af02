"""The process of one running game. The scene worker starts it, and the kernel sends it the calls about its world.

`process` is its life, `host` gives the game library its files and its way to the bus, and `protocol` is what it and the
scene worker say to each other.
"""
