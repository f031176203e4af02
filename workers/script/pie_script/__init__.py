"""The script worker: runs scripts, mods and playtests that are written in JavaScript or TypeScript."""

from pie_script.service import worker

__all__ = ["worker"]
