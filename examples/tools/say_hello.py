"""Typed parameters. `player_name` is `playerName` to the model."""

from typing import Annotated

from pydantic import Field

from pie_sdk import tool


@tool(read_only=True)
def say_hello(player_name: Annotated[str, Field(min_length=1, description="Who to greet.")]) -> str:
    """Greet a player by name. Use it when someone arrives or asks to be greeted."""
    return f"Hello, {player_name}! Good to have you here."
