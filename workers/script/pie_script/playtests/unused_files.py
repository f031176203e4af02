"""Files that look like parts of the game, and that nothing runs."""

from collections.abc import Collection, Iterator
from pathlib import Path

from pie_contracts.workers.mods import MODS_FOLDER
from pie_contracts.workers.trees import TREES_FOLDER
from pie_host_project.files.game_files import game_scripts, level_folder, level_names, mod_paths
from pie_host_project.files.imports import imported_by

_CODE = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".py", ".cs", ".gd", ".lua")
_DATA = (".json", ".jsonc", ".json5", ".yaml", ".yml")
_MAX_NAMED = 5


def unused_file_warnings(project: Path, loaded: Collection[str | None]) -> Iterator[str]:
    """A warning for each folder that has some. `loaded` has the paths of the mods that ran."""
    for folder, suffixes, rule, used_in in (
        (MODS_FOLDER, _CODE, "A mod is a .js, .mjs or .ts file with a hook such as game_update,", _mod_files),
        (TREES_FOLDER, _CODE + _DATA, "A tree is a .json file", _tree_files),
    ):
        alike = (path for path in (project / folder).rglob("*") if path.suffix.lower() in suffixes)
        shown = sorted(path.relative_to(project).as_posix() for path in alike if not path.name.endswith(".d.ts"))
        unused = [path for path in shown if path not in loaded and "/." not in path]
        used = used_in(project) if unused else set()
        if unused := [path for path in unused if (project / path).resolve() not in used]:
            where = f"directly in {folder}, or in a folder there that has a level's name"
            yield f"Nothing ran {', '.join(unused[:_MAX_NAMED])}. {rule} {where}."


def _mod_files(project: Path) -> set[Path]:
    mods = {(project / path).resolve() for level in level_names(project) for path in mod_paths(project, level)}
    return mods | imported_by(project, game_scripts(project))


def _tree_files(project: Path) -> set[Path]:
    folders = [top := project / TREES_FOLDER, *(level_folder(top, level) for level in level_names(project))]
    return {path.resolve() for folder in folders if folder for path in folder.glob("*.json")}
