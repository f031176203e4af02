"""The behavior trees of one world: their definitions, their turn in a frame, their actions and their tools."""
