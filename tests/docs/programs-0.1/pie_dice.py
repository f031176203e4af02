# pie_dice.py
import random

from pydantic import Field

from pie_contracts import Arguments
from pie_sdk import Worker, tool


class Roll(Arguments):
    sides: int = Field(default=6, ge=2, description="How many sides the die has.")


@tool(read_only=True)
async def roll_die(args: Roll):
    """Roll one die. Use it when the outcome should be left to chance."""
    return {"rolled": random.randint(1, args.sides)}


worker = Worker("dice", [roll_die])

if __name__ == "__main__":
    worker.run()
