import random

from pie_sdk import tool


@tool
def roll_die(sides: int = 6) -> int:
    """Roll one die. Use it when the outcome should be left to chance."""
    return random.randint(1, sides)
