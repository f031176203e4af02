"""The agent: `turn` runs turns in `sessions`, with a `prompt`, on `models`. A player follows them in a `timeline`."""
