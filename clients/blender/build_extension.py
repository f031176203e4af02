"""Build the Blender extension's zip. It needs pie-host and pip, and no Blender."""

import argparse
import json
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from pie_contracts.world.components import CAMERA_DEFAULTS, MAX_DATA_BYTES, SETTABLE

SOURCE = Path(__file__).resolve().parent / "pie_blender"
ROOT = SOURCE.parents[2]
WHEELS = ROOT / "dist/wheels"
CONTRACT = {
    "defaults": {name: kind.model_construct().wire() for name, kind in SETTABLE.items()},
    "cameraDefaults": CAMERA_DEFAULTS,
    "dataBytes": MAX_DATA_BYTES,
}
"""What the extension needs of the contract's models, which it cannot import: Blender has no pydantic."""


def build(folder: Path) -> Path:
    manifest = SOURCE / "blender_manifest.toml"
    about = tomllib.loads(manifest.read_text(encoding="utf-8"))
    wheels = [_fetched(Path(wheel).name) for wheel in about["wheels"]]
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{about['id']}-{about['version']}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in (manifest, *sorted(SOURCE.rglob("*.py"))):
            archive.write(file, file.relative_to(SOURCE))
        for wheel in wheels:
            archive.write(wheel, f"wheels/{wheel.name}")
        archive.write(ROOT / "LICENSE", "LICENSE")
        archive.writestr("scene/components/contract.json", json.dumps(CONTRACT, indent=1))
    return path


def _fetched(file_name: str) -> Path:
    if not (WHEELS / file_name).exists():
        name, version, *_ = file_name.split("-")
        download = ["download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", str(WHEELS)]
        if subprocess.run([sys.executable, "-m", "pip", *download, f"{name}=={version}"], check=False).returncode:
            sys.exit(f"pip could not fetch {file_name}. Try again, or put that file in {WHEELS}.")
    return WHEELS / file_name


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="the folder for the zip")
    print(build(parser.parse_args().output))
