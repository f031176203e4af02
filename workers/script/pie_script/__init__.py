"""JavaScript and TypeScript: scripts, mods and playtests."""


def __getattr__(name: str) -> object:
    """On first use, since a sandbox's process is part of this package and must start quickly."""
    if name != "worker":
        raise AttributeError(f"module 'pie_script' has no attribute {name!r}")
    from pie_script.service import worker

    return worker
