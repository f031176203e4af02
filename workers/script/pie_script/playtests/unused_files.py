"""Files that look like parts of the game, and that nothing runs."""

from collections.abc import Collection, Iterator
from pathlib import Path

from pie_contracts.workers.mods import MODS_FOLDER
from pie_contracts.workers.trees import TREES_FOLDER
from pie_host_project.files.scripts import scripts_in

_CODE = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".py", ".cs", ".gd", ".lua")
_DATA = (".json", ".jsonc", ".json5", ".yaml", ".yml")
_MAX_NAMED = 5


def unused_file_warnings(project: Path, loaded: Collection[str | None]) -> Iterator[str]:
    """A warning for each folder that has some. `loaded` has the paths of the mods that ran."""
    mods, trees = project / MODS_FOLDER, project / TREES_FOLDER
    for folder, used, suffixes, rule in (
        (mods, scripts_in(mods), _CODE, "A mod is a .js, .mjs or .ts file"),
        (trees, list(trees.glob("*.json")), _CODE + _DATA, "A tree is a .json file"),
    ):
        alike = (path for path in folder.rglob("*") if path.suffix.lower() in suffixes and path not in used)
        shown = sorted(path.relative_to(project).as_posix() for path in alike if not path.name.endswith(".d.ts"))
        if unused := [path for path in shown if path not in loaded and "/." not in path]:
            where = folder.relative_to(project).as_posix()
            yield f"Nothing ran {', '.join(unused[:_MAX_NAMED])}. {rule} directly in {where}."
