"""The trees that belong to one level. They run only in games, so their worker keeps no state for them."""

from pathlib import Path

from pie_contracts import PieError
from pie_contracts.bus.codec import parse_json
from pie_contracts.workers.trees import TREES_FOLDER, SavedTree, SavedTrees
from pie_host_game.trees.definition import MAX_FILE_BYTES, Definition
from pie_host_game.trees.world import FROM_A_FILE
from pie_host_project.files.game_files import level_folder
from pie_host_project.files.path_guard import resolve_inside
from pie_host_project.secrets.files import refuse_secret
from pie_host_storage.user_files import read_user_text


def trees_of_level(project: Path, level: str, shared: SavedTrees) -> SavedTrees:
    """`shared`, and then those in the level's folder, which start with it unless they say otherwise."""
    if not (folder := level_folder(project / TREES_FOLDER, level)):
        return shared
    trees, problems, taken = [*shared.trees], [*shared.problems], {tree.id for tree in shared.trees}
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
