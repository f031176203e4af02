"""No arguments, and a dict as the result."""

from datetime import datetime

from pie_sdk import tool


@tool(display_name="Get Current Time", read_only=True)
def get_time() -> dict[str, str]:
    """Tell the local time in hours and minutes, on a 24-hour clock."""
    return {"time": f"{datetime.now():%H:%M}"}
