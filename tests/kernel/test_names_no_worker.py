"""The kernel knows the built-in workers only by what their capabilities declare."""

import ast
import importlib
import re
from pathlib import Path

import pytest

import pie_kernel
from pie_contracts.bus.implied import with_implied
from pie_host_project.settings import DEFAULT_WORKERS, worker_module

KERNEL = Path(pie_kernel.__file__).parent


@pytest.fixture(scope="module")
def capabilities():
    """Those that the built-in workers declare in their source, as the registry fills them in."""
    workers = [importlib.import_module(worker_module(name)).worker for name in DEFAULT_WORKERS]
    return [
        each.capability.model_copy(update={"owner": worker.name, "ns": each.capability.ns or worker.name})
        for worker in workers
        for each in worker._tools.values()
    ]


def named_in(source, capabilities):
    """The workers, namespaces and capabilities that the strings of this code name. Docstrings may name any."""
    tools, workers = {each.name for each in capabilities}, {*DEFAULT_WORKERS, *(each.ns for each in capabilities)}
    found = set()
    for parent in ast.walk(ast.parse(source)):
        for node in () if isinstance(parent, ast.Expr) else ast.iter_child_nodes(parent):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                found |= tools & set(re.findall(r"\w+", node.value))
                # "tools" is also a field's name, and "script" a value of `WrittenBy`.
                is_data = node in getattr(parent, "keys", ()) or (node.value, type(parent)) == ("script", ast.IfExp)
                found |= set() if is_data else workers & {node.value}
    return found


def test_the_kernels_source_names_no_worker_namespace_or_tool_of_a_worker(capabilities):
    found = {
        str(path.relative_to(KERNEL)): named_in(path.read_text("utf-8"), capabilities) for path in KERNEL.rglob("*.py")
    }
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ('bound = capability.ns == "script"', "script"),
        ('owner = owners.get("scene")', "scene"),
        ('READERS = ("log_read",)', "log_read"),
        ('advice = f"{problem} Use scene_query first."', "scene_query"),
    ],
)
def test_the_search_finds_such_a_name(capabilities, source, name):
    assert named_in(source, capabilities) == {name}


def test_no_built_in_worker_relies_on_what_its_names_imply(capabilities):
    def effective(capability):
        has_world = "world" in capability.input_schema.get("properties", ())
        return capability.model_copy(update={"takes_world": capability.takes_world and has_world})

    assert [each.name for each in capabilities if effective(with_implied(each)) != effective(each)] == []
