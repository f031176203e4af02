"""The trees that belong to some levels. Those in a level's folder run only in games, so no state is kept for them."""

from collections.abc import Mapping
from pathlib import Path

from pie_contracts import PieError
from pie_contracts.bus.codec import parse_json
from pie_contracts.workers.trees import TREES_FOLDER, SavedTree, SavedTrees
from pie_host_game.trees.definition import MAX_FILE_BYTES, Definition
from pie_host_game.trees.world import FROM_A_FILE
from pie_host_project.files.game_files import level_folder, level_names
from pie_host_project.files.path_guard import resolve_inside
from pie_host_project.secrets.files import refuse_secret
from pie_host_storage.user_files import read_user_text


def trees_of_level(project: Path, level: str, shared: SavedTrees) -> SavedTrees:
    """Those of `shared` that are for it, and those in its folder, which start with it unless they say otherwise."""
    trees, problems = [tree for tree in shared.trees if _is_for(tree, level)], [*shared.problems]
    if not (folder := level_folder(project / TREES_FOLDER, level)):
        return SavedTrees(trees=trees, problems=problems)
    taken = {tree.id for tree in trees}
    for path in sorted(folder.glob("[!.]*.json")):
        try:
            refuse_secret(file := resolve_inside(project, path), shown := path.relative_to(project))
            definition = Definition.from_text(text := read_user_text(file, MAX_FILE_BYTES) or "", shown)
        except PieError as error:
            problems.append(error.message)
            continue
        document = definition.document() | {"startWithGame": parse_json(text).get("startWithGame") is not False}
        tree_id = f"{folder.name}/{path.stem}" if path.stem in taken else path.stem
        trees.append(SavedTree(id=tree_id, document=document, values=definition.values, stamp=FROM_A_FILE))
    return SavedTrees(trees=trees, problems=problems)


def _is_for(tree: SavedTree, level: str) -> bool:
    return level.casefold() in map(str.casefold, tree.document.get("levels") or [level])


def level_problems(project: Path, levels_of: Mapping[str, list[str] | None]) -> list[str]:
    """The files in levels' folders that do not load, and the trees whose `levels` name one that is not there."""
    names, nothing = level_names(project), SavedTrees(trees=[], problems=[])
    problems = [problem for name in names for problem in trees_of_level(project, name, nothing).problems]
    return problems + [
        problem for tree_id, levels in levels_of.items() for problem in unknown_levels(names, tree_id, levels)
    ]


def unknown_levels(names: list[str], tree_id: str, levels: list[str] | None) -> list[str]:
    unknown = (level for level in levels or () if level.casefold() not in map(str.casefold, names))
    there = f"There are: {', '.join(names)}."
    return [f'The tree "{tree_id}" is for the level "{level}", which is not there. {there}' for level in unknown]
