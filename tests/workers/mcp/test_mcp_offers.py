"""Settings, names, risks and results, with no process."""

import re

import pytest
from mcp import types

from pie_contracts import PieError
from pie_host_project.sections.mcp import McpServer
from pie_host_project.settings import read_project_file
from pie_host_project.trust import what_needs_trust
from pie_mcp.declarations import declare_tools, names_of
from pie_mcp.launch import Secrets, launch_of
from pie_mcp.listing import ToolListing
from pie_mcp.results import result_of


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("[mcp.servers.a]", "either a `command` or a `url`"),
        ("[mcp.servers.a]\ncommand = 'x'\nurl = 'http://localhost'", "either a `command` or a `url`"),
        ("[mcp.servers.a]\nurl = 'http://localhost'\nenv = {A = 'b'}", "`env` does not go with a `url`"),
        ("[mcp.servers.My-Editor]\ncommand = 'x'", 'name the server "My-Editor" with'),
        ("[mcp.servers.a]\ncomand = 'x'", 'Did you mean "command"?'),
        ("[mcp.servers.a]\ncommand = 'x'\ntools.b.risk = 'none'", "mcp.servers.a.tools.b.risk"),
    ],
)
def test_a_wrong_table_is_refused_with_its_cause(tmp_path, table, cause):
    (tmp_path / "pie.toml").write_text(table)
    with pytest.raises(PieError, match=re.escape(cause)):
        read_project_file(tmp_path)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"command": "${PIE_UNSET}"}, "environment variable PIE_UNSET"),
        ({"url": "localhost:8080"}, "a whole address"),
        ({"url": "http://localhost:port"}, "a whole address"),
        ({"url": "http://localhost", "headers": {"X-Key": "a\r\nHost: b"}}, 'header "X-Key" must be one line'),
    ],
)
def test_what_cannot_be_launched_says_what_to_mend(tmp_path, settings, cause):
    with pytest.raises(ValueError, match=cause):
        launch_of(McpServer(**settings), tmp_path)


def test_variables_are_filled_once_and_hidden_and_results_lose_only_keys(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "s3cret-${HOME}")
    settings = McpServer(command="x", args=["$${KEPT}", "$1"], env={"A": "Bearer ${MY_TOKEN}", "ROOT": "/levels/one"})
    launch = launch_of(settings, tmp_path)
    assert (launch.args, launch.env["A"]) == (["${KEPT}", "$1"], "Bearer s3cret-${HOME}")
    assert launch.secrets.hide("s3cret-${HOME} in /levels/one") == "[MY_TOKEN] in [ROOT]"
    assert launch.secrets.hide_keys({"a": ["s3cret-${HOME} in /levels/one"]}) == {"a": ["[MY_TOKEN] in /levels/one"]}


def test_the_user_is_shown_what_a_server_is_handed_before_trusting_it(tmp_path):
    table = "[mcp.servers.a]\ncommand = 'run'\nargs = ['a b']\nenv = {KEY = '${CLOUD_KEY}', OTHER = 'written-out'}"
    (tmp_path / "pie.toml").write_text(table)
    assert what_needs_trust(tmp_path) == ["the MCP server a: run 'a b' (with KEY=${CLOUD_KEY}, OTHER=...)"]


def test_names_are_valid_distinct_and_the_same_in_any_order():
    theirs = ["getSum", "read-file", "read_file", "x" * 90, "x" * 91, "读取", "写入", "b.c"]
    names = names_of("a", theirs, ["a", "a_b"])
    assert names == names_of("a", reversed(theirs), ["a_b", "a"])
    assert names["getSum"] == "a_get_sum"
    assert len({*names.values(), *names_of("a_b", ["c"], ["a", "a_b"]).values()}) == len(theirs) + 1
    assert all(re.fullmatch("a_[a-z0-9_]{1,62}", name) for name in names.values())


def offered(count, **settings):
    hints = [types.ToolAnnotations(read_only_hint=True), *[None] * (count - 1)]
    tools = {f"t{n}": types.Tool(name=f"t{n}", input_schema={}, annotations=each) for n, each in enumerate(hints)}
    offer = declare_tools("a", McpServer(command="x", **settings), ToolListing(tools), ["a"], None)
    return [(each.capability.risk, each.capability.primary) for each in offer.tools], offer.problems


def test_a_tools_own_setting_wins_over_its_servers_and_that_over_the_default():
    assert offered(8)[0][:2] == [("low", True), ("high", True)]
    assert offered(9)[0][:2] == [("low", False), ("high", False)]
    chosen = {"t1": {"risk": "critical", "primary": False}, "t11": {}}
    tools, [problem] = offered(9, risk="medium", primary=True, tools=chosen)
    assert tools[:2] == [("medium", True), ("critical", False)]
    assert problem.endswith('has no such tool. Did you mean "t1"?')


def mapped(*content, **fields):
    return result_of(types.CallToolResult.model_validate({"content": content, **fields}), Secrets()).wire()


def test_every_kind_of_content_becomes_text_or_a_picture_that_a_model_can_take():
    result = mapped(
        {"type": "resource", "resource": {"uri": "file:///a.txt", "text": "Hello"}},
        {"type": "resource", "resource": {"uri": "file:///a.png", "blob": "cG5n", "mimeType": "image/png"}},
        {"type": "resource_link", "uri": "file:///b", "name": "b"},
        {"type": "audio", "data": "cG5n", "mimeType": "audio/wav"},
        {"type": "image", "data": "cG5n", "mimeType": "image/svg+xml"},
        {"type": "image", "data": "!", "mimeType": "image/png"},
    )
    assert [block.get("text") or block["data"] for block in result["content"]] == [
        "[Resource file:///a.txt]\nHello",
        "cG5n",
        "[Resource b: file:///b]",
        "[Audio: audio/wav, 3 bytes, not shown]",
        "[Image: image/svg+xml, 3 bytes, not shown]",
        "[Image: not valid base64]",
    ]


def said(text):
    return {"type": "text", "text": text}


def test_structured_content_follows_a_text_that_lacks_it():
    assert mapped(said("Found 1."), structuredContent={"ids": [7]})["content"] == [
        said("Found 1."),
        said('{"ids": [7]}'),
    ]


PICTURE = {"type": "image", "data": "cG5n", "mimeType": "image/png"}


@pytest.mark.parametrize(
    ("content", "data"),
    [
        ([said('{\n "b": 2,\n "a": "\\u00e9"}')], {"a": "é", "b": 2}),
        ([said('Found:\n{\n  "a": 1,\n  "b": 2\n}')], {"a": 1, "b": 2}),
        ([said("5")], {"result": "5"}),
        ([said("1"), said("2")], {"result": [1, 2]}),
        ([PICTURE], {"content": [PICTURE]}),
    ],
)
def test_structured_content_is_not_said_twice(content, data):
    assert mapped(*content, structuredContent=data)["content"] == content


@pytest.mark.parametrize(("settings", "parallel"), [({}, [True, False]), ({"risk": "medium"}, [False, False])])
def test_only_tools_whose_read_only_hint_is_trusted_run_together(settings, parallel):
    hints = {"a": types.ToolAnnotations(read_only_hint=True), "b": None}
    tools = {name: types.Tool(name=name, input_schema={}, annotations=each) for name, each in hints.items()}
    offer = declare_tools("a", McpServer(command="x", **settings), ToolListing(tools), ["a"], None)
    assert [each.capability.parallel for each in offer.tools] == parallel


def test_long_instructions_are_cut():
    listing = ToolListing({"t": types.Tool(name="t", input_schema={})}, instructions="é" * 100_000)
    [declared] = declare_tools("a", McpServer(command="x"), listing, ["a"], None).tools
    assert declared.capability.instructions.endswith(f":\n{'é' * 4000}\n[The rest is left out.]")


def test_structured_content_reaches_the_model_even_if_the_bus_cannot_carry_it():
    assert mapped(structuredContent={"n": 1})["structuredContent"] == {"n": 1}
    assert mapped(structuredContent={"n": 10**30}) == {"content": [{"type": "text", "text": f'{{"n": {10**30}}}'}]}
