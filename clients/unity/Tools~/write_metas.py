"""Writes the .meta files that Unity needs in a package from git. Run it after adding, moving or removing a file."""

import uuid
from collections.abc import Iterator
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def assets(folder: Path = PACKAGE) -> Iterator[Path]:
    """What Unity imports. It passes over names that start with a dot or end with a tilde."""
    for path in sorted(folder.iterdir()):
        if not (path.name.startswith(".") or path.name.endswith(("~", ".meta"))):
            yield path
            if path.is_dir():
                yield from assets(path)


def meta_of(asset: Path) -> Path:
    return asset.with_name(f"{asset.name}.meta")


def main() -> None:
    """A .meta file that exists is left alone, since scenes refer to a script by its GUID. Move it with its file."""
    wanted = {meta_of(asset): asset for asset in assets()}
    for orphan in set(PACKAGE.rglob("*.meta")) - wanted.keys():
        orphan.unlink()
    for meta, asset in wanted.items():
        if not meta.exists():
            guid = uuid.uuid5(uuid.NAMESPACE_URL, f"com.piehost.unity/{asset.relative_to(PACKAGE).as_posix()}").hex
            folder = "folderAsset: yes\n" if asset.is_dir() else ""
            meta.write_text(f"fileFormatVersion: 2\nguid: {guid}\n{folder}", newline="\n")


if __name__ == "__main__":
    main()
