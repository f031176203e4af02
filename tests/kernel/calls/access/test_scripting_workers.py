"""`runs_scripts` binds a third party's nested calls exactly as it binds the built-in script worker's."""

import pytest

from module_host import connected, in_thread
from pie_contracts import Stamp
from pie_sdk.bus.delegation import Delegate
from pie_sdk.client import peer_of
from rig import tidy_host

ROLES = '[roles.builder]\ntools = ["script_run", "macro_*", "author", "crash"]\n'
BUILDERS_MODEL = Stamp(role="builder", user="ada", origin="model")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    (project / "pie.toml").write_text(ROLES)
    with in_thread(tidy_host(project, workers=["script", "macro"])) as host:
        yield host


@pytest.fixture
async def nest(running):
    """Gives what a tool's call comes to when it is nested in a scripting tool's."""
    async with connected(running) as host:

        async def nest(scripting_tool, name, stamp=BUILDERS_MODEL):
            script = f'export const run = (ctx) => ctx.call("{name}", {{}}).catch((e) => [e.code, e.message]);'
            arguments = {"script": script} if scripting_tool == "script_run" else {"source": name}
            return (await Delegate(peer_of(host.client), stamp).call(scripting_tool, arguments)).get("result")

        yield nest


both = pytest.mark.parametrize("scripting_tool", ["script_run", "macro_run"])


@both
@pytest.mark.parametrize("name", ["vault", "no_such_tool"])
async def test_a_script_may_call_only_the_tools_of_its_model(nest, scripting_tool, name):
    refusal = ["FORBIDDEN", f"Not run: {name} is not among the tools that you were given."]
    assert await nest(scripting_tool, name) == refusal


@both
async def test_a_nested_tool_is_told_that_a_script_chose_its_arguments(nest, scripting_tool):
    assert await nest(scripting_tool, "author") == "script"


@both
async def test_a_roles_script_learns_only_the_kind_of_a_failure_in_the_host(nest, scripting_tool):
    code, message = await nest(scripting_tool, "crash")
    assert (code, "private" in message) == ("INTERNAL", False)


@both
async def test_the_owners_own_script_is_not_bound(nest, scripting_tool):
    assert await nest(scripting_tool, "vault", Stamp()) == "gold"


@pytest.mark.parametrize(("name", "result"), [("vault", "gold"), ("author", None)])
async def test_without_the_declaration_a_nested_call_is_part_of_its_tool(nest, name, result):
    assert await nest("macro_run_undeclared", name) == result
