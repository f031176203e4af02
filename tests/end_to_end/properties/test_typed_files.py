"""The files that people type: tree specs, skills, pie.toml and models.json."""

import json
from pathlib import Path
from urllib.parse import unquote

import pytest
import tomlkit
import yaml
from hypothesis import given
from hypothesis import strategies as st

from end_to_end.properties.parser_strategies import JSON, TEXT, damaged, garbled, spliced
from libraries.trees.engine.test_tree_properties import random_node
from pie_behavior_tree.authored.folder import definition_in, file_name
from pie_contracts import PieError
from pie_contracts.bus.codec import pack
from pie_files.context import front_matter
from pie_files.context.skill import parse_skill
from pie_host_project.settings import read_project_file
from pie_host_trees.spec.entries import read_entries, typed_entries
from pie_host_trees.spec.values import same
from pie_llm.catalog import Catalog

TREE, SKILL = Path("guard.json"), Path("doors/SKILL.md")
ROOTS = st.randoms(use_true_random=True).map(lambda chance: random_node(chance, 3))
BOARDS = st.dictionaries(TEXT.filter(bool), JSON, max_size=3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("typed")


@given(ROOTS, BOARDS)
def test_a_tree_is_read_back_from_its_file(root, board):
    first = definition_in(json.dumps({"root": root, "blackboard": board}).encode(), TREE)
    again = definition_in(first.to_file(), TREE)
    assert again.root == root
    assert same(again.values, {key: value for key, value in board.items() if value is not None})
    assert len(list(again.spec.root.walk())) == json.dumps(root).count('"type"')


@given(ROOTS.flatmap(lambda root: damaged({"version": 1, "root": root, "blackboard": [{"key": "a", "intValue": 1}]})))
def test_a_damaged_tree_is_refused_by_name_or_can_be_saved(document):
    try:
        tree = definition_in(json.dumps(document, indent=1).encode(), TREE)
    except PieError as error:
        assert error.message.startswith("guard.json")
    else:
        assert definition_in(tree.to_file(), TREE).root == tree.root


@given(BOARDS)
def test_a_blackboard_outlasts_typed_entries(board):
    assert same(read_entries(typed_entries(board)), board)


@given(spliced(*"a.%2F/:é\n ", "con", "nul", most=6).filter(bool))
def test_a_trees_file_name_gives_its_id_back_and_suits_every_system(tree_id):
    name = file_name(tree_id)
    assert unquote(name.removesuffix(".json")) == tree_id
    assert not (set(name) & set("/:\n") or name.split(".")[0] in ("", "con", "nul"))


@given(
    TEXT | spliced("a", " ", "\n", "#", ": ", "- ", "---", "'", '"', "&x ", "*x"),
    st.sampled_from("\"'|>"),
    st.booleans(),
)
def test_a_quoted_or_block_value_is_what_yaml_takes_it_for(value, style, unicode):
    written = yaml.dump(
        {"description": f"a{value}z", "name": "doors"}, default_style=style, allow_unicode=unicode, width=20
    )
    document = front_matter.split(f"---\n{written}---\nBody", SKILL)
    assert (document.get("description").value, document.body) == (yaml.safe_load(written)["description"], "\nBody")


@given(
    spliced("---", "\n", "\n", "\r", " ", "name:", "description: ", *"\"'|>[{&*?#\\a\0\ufeff", "\\U", "99999999", "!!")
)
def test_any_skill_is_refused_by_name_or_has_a_one_line_description(text):
    try:
        skill = parse_skill(f"---\ndescription: {text}\n---\nBody".encode(), SKILL).skill
    except PieError as error:
        assert error.message.startswith(str(SKILL))
    else:
        assert len(skill.description.splitlines()) == 1
        assert pack(skill)


SETTINGS = {
    "version": 1,
    "workers": ["scene"],
    "supervisor": {"hang_seconds": 4},
    "files": {"default_root": "art", "roots": {"art": {"path": "art", "default_prefixes": ["a"]}}},
    "mcp": {"servers": {"a": {"command": "x", "env": {"A": "b"}, "tools": {"t": {"risk": "low"}}}}},
    "roles": {"guide": {"tools": ["read_*"], "roots": ["art"], "turns_per_minute": 3}},
}


def _as_toml(table):
    return tomlkit.dumps(json.loads(json.dumps(table).replace("null", "false"))).encode()


@given(damaged(SETTINGS).map(_as_toml) | garbled(_as_toml(SETTINGS)))
def test_damaged_settings_are_refused_by_name_or_can_be_handed_on(folder, data):
    (folder / "pie.toml").write_bytes(data)
    try:
        settings = read_project_file(folder)
    except PieError as error:
        assert error.message.startswith(str(folder / "pie.toml"))
    else:
        assert settings.model_validate_json(settings.model_dump_json(exclude_unset=True)) == settings


_MODEL = {"id": "m", "contextWindow": 9000, "maxTokens": 100, "cost": {"input": 1}, "compat": {}, "input": ["text"]}
_PROFILE = {"api": "openai-completions", "baseUrl": "http://127.0.0.1:1/v1", "headers": {"a": "b"}, "apiKey": "k"}
MODELS = {
    "version": 1,
    "profiles": {"p": _PROFILE | {"models": [_MODEL]}},
    "defaults": {"provider": "p", "modelId": "m"},
}


@given(damaged(MODELS))
def test_a_damaged_models_file_is_refused_by_name_or_can_be_listed(folder, document):
    (folder / "models.json").write_text(json.dumps(document))
    try:
        listing = Catalog(folder, folder).listing()
    except PieError as error:
        assert "models.json" in error.message
    else:
        assert pack(listing)
