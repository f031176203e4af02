"""Reading files of tasks: those that ship, or a user's."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from pie_cli.evaluation.task_format import Part, StartingLevel, TaskEntry, TaskFile
from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import check_version, did_you_mean, explain
from pie_host_storage.user_files import MIB, read_user_text

SHIPPED = Path(__file__).with_name("tasks")
_MAX_BYTES = 4 * MIB
_CUT_SHORT = re.compile(r"[ \t]+#\w")


@dataclass(frozen=True)
class Task:
    """A task, with its starting level and the file that it came from."""

    entry: TaskEntry
    part: Part
    level: StartingLevel
    path: Path

    def broken(self, cause: str) -> PieError:
        return PieError(ErrorCode.INVALID_FILE, f'{self.path}, task "{self.entry.name}": {cause}')


def load_tasks(paths: Sequence[Path] = ()) -> list[Task]:
    """With no paths, those that ship. Any file may use the shipped levels."""
    shared = _read(SHIPPED / "levels.yaml").levels
    tasks: dict[str, Task] = {}
    for path in paths or sorted(SHIPPED.glob("*/*.yaml")):
        file = _read(path)
        if not file.tasks:
            raise PieError(ErrorCode.INVALID_FILE, f"{path} has no `tasks`.")
        levels = shared | file.levels
        for entry in file.tasks:
            task = Task(entry, file.part, levels.get(entry.level, StartingLevel()), path)
            if entry.level not in levels:
                raise task.broken(f'there is no level "{entry.level}".{did_you_mean(entry.level, levels)}')
            if tasks.setdefault(entry.name, task) is not task:
                raise task.broken("an earlier task has that name. Give it another.")
    return list(tasks.values())


class _Loader(yaml.SafeLoader):
    """A YAML loader that refuses what PyYAML would misread: a key given twice, and a colour taken for a comment."""

    def construct_scalar(self, node: yaml.ScalarNode | yaml.MappingNode) -> str:
        end = node.end_mark
        if isinstance(node, yaml.ScalarNode) and not node.style and _CUT_SHORT.match(end.buffer or "", end.pointer):
            raise yaml.MarkedYAMLError(problem="the rest of this line, from #, would be a comment", problem_mark=end)
        return super().construct_scalar(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f'"{key.value}" is given twice', problem_mark=key.start_mark)
                seen.add(key.value)
                if key.tag == "tag:yaml.org,2002:bool":  # An edit's `on` would be read as true.
                    key.tag = self.DEFAULT_SCALAR_TAG
        return super().construct_mapping(node, deep)


def _read(path: Path) -> TaskFile:
    if (text := read_user_text(path, _MAX_BYTES)) is None:
        raise PieError(ErrorCode.NOT_FOUND, f"There is no file {path}.")
    try:
        data = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        advice = "Indent with spaces, and put quotes around text that has a colon or a #."
        raise PieError(ErrorCode.INVALID_FILE, f"{path}, line {line}: {error.problem}. {advice}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise PieError(ErrorCode.INVALID_FILE, f"{path} is not valid YAML: {error}") from None
    if not isinstance(data, dict):
        raise PieError(ErrorCode.INVALID_FILE, f"{path} must have the key `tasks`, with a list of tasks under it.")
    check_version(path, data.get("version", 1), 1)
    try:
        return TaskFile.model_validate(data)
    except ValidationError as error:
        line = _line_of(error.errors()[0]["loc"], text)
        raise PieError(ErrorCode.INVALID_FILE, f"{path}, line {line}: {explain(error)}") from None


def _line_of(location: Sequence[int | str], text: str) -> int:
    node: Any = yaml.compose(text, _Loader)
    for step in location:
        if isinstance(node, yaml.MappingNode):
            node = next((value for key, value in node.value if key.value == step), node)
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
    return int(node.start_mark.line) + 1
