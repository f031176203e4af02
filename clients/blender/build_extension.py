"""Build the Blender extension's zip. It needs pie-host and pip, and no Blender."""

import argparse
import json
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from pydantic import TypeAdapter

from pie_contracts.model import JsonObject
from pie_contracts.world.components import CAMERA_DEFAULTS, MAX_DATA_BYTES, MAX_DATA_DEPTH, SETTABLE

SOURCE = Path(__file__).resolve().parent / "pie_blender"
ROOT = SOURCE.parents[2]
WHEELS = ROOT / "dist/wheels"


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
        archive.writestr("scene/components/schemas.json", json.dumps(_component_rules(), indent=1))
    return path


def _fetched(file_name: str) -> Path:
    if not (WHEELS / file_name).exists():
        name, version, *_ = file_name.split("-")
        download = ["download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", str(WHEELS)]
        if subprocess.run([sys.executable, "-m", "pip", *download, f"{name}=={version}"], check=False).returncode:
            sys.exit(f"pip could not fetch {file_name}. Try again, or put that file in {WHEELS}.")
    return WHEELS / file_name


def _component_rules() -> JsonObject:
    """Blender has no pydantic, so the contract goes in as JSON Schema, draft 7."""
    schemas = {name: TypeAdapter(kind).json_schema() for name, kind in SETTABLE.items()}
    for schema in schemas.values():
        for field in schema["properties"].values():
            field.update(field.pop("anyOf", [{}])[0])  # The other choice is null, which an edit has taken out by then.
            if "prefixItems" in field:
                field["items"] = field.pop("prefixItems")
            if "default" in field and field["default"] is None:
                del field["default"]
    return {
        "schemas": schemas,
        "cameraDefaults": CAMERA_DEFAULTS,
        "dataBytes": MAX_DATA_BYTES,
        "dataDepth": MAX_DATA_DEPTH,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="the folder for the zip")
    print(build(parser.parse_args().output))
