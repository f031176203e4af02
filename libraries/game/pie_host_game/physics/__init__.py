"""The physics of a game: its bodies, characters and contacts, on the `PhysicsWorld` that it is handed."""
