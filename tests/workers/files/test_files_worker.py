import contextlib
import subprocess
import sys

import trio

from pie_contracts import PieError
from pie_contracts.workers.files import LogRead
from pie_host_process.tasks import background
from pie_host_project.home import log_file, state_folder
from pie_sdk import Worker, tool
from rig import as_model, is_gone, lines_of, refused, tidy_host, until
from workers.files.files_driver import text


@tool(read_only=True)
async def engine_log_read(args: LogRead):
    """The engine's console."""
    return {"content": f"old\n{args.source}: {args.contains}", "resolvedSource": "editor"}


@tool()
async def engine_refresh():
    """Compile."""
    return {"errors": 0}


@tool(read_only=True)
async def engine_project_inspect():
    """Describe the project."""
    raise PieError("BUSY", "It is compiling.")


def test_starting_loads_nothing_that_only_some_calls_need():
    check = "import sys, pie_files; print(*{'httpx', 'pypdf', 'html.parser', 'wcmatch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == ""


async def test_a_model_writes_a_plain_file_but_needs_a_yes_for_settings_and_commands():
    async with tidy_host(workers=["files"]) as host:
        await as_model(host, "write_file", {"path": "project.godot", "content": ""})
        await refused(as_model(host, "write_file", {"path": "pie.toml", "content": ""}), "NOT_CONFIRMED")
        await refused(as_model(host, "bash", {"command": "touch ran"}), "NOT_CONFIRMED")


async def test_the_project_is_described_by_its_files_and_roots():
    async with tidy_host(workers=["files"]) as host:
        (host.project / "project.godot").touch()
        info = await as_model(host, "project_inspect", {})
        assert (info["kind"], info["entries"]) == ("godot", ["project.godot"])
        assert [(root["name"], root["default"]) for root in info["roots"]] == [("project", True), ("persistent", False)]


async def test_the_hosts_logs_are_filtered_and_merged_by_time():
    async with tidy_host(workers=["files"]) as host:
        state = state_folder(host.project, host.home)
        log_file(state, "a").write_text("2020-01-01 00:00:02,000 Boom two\n  boom trace\nquiet\n")
        log_file(state, "b").write_text("2020-01-01 00:00:01,000 BOOM one\n2020-01-01 00:00:03,000 boom three\n")
        merged = text(await host.call("log_read", {"contains": "boom"})).splitlines()
        assert [line[:3] + line.split()[-1] for line in merged] == ["[b]one", "[a]two", "[a]trace", "[b]three"]
        last = await host.call("log_read", {"source": "a", "tailLines": 1})
        assert (text(last).split()[0], last["truncated"]) == ("quiet", True)
        assert not (await host.call("log_read", {"source": "editor"}))["found"]


async def test_an_attached_engine_answers_for_its_side():
    async with tidy_host(workers=["files"]) as host:
        assert "engine" not in await host.call("refresh")

        attached = trio.Event()

        @contextlib.asynccontextmanager
        async def lifespan(_context):
            attached.set()
            yield

        engine = Worker("engine", [engine_log_read, engine_refresh, engine_project_inspect], lifespan=lifespan)
        async with background() as nursery:
            nursery.start_soon(lambda: engine.serve(host.project, home=host.home))
            await attached.wait()
            log = await as_model(host, "log_read", {"contains": "x", "tailLines": 1})
            assert (text(log).splitlines()[0], log["resolvedSource"]) == ("active: x", "editor")
            assert (await host.call("log_read", {"source": "host"}))["resolvedSource"] == "host"
            assert (await as_model(host, "refresh", {}))["engine"] == {"errors": 0}
            assert (await host.call("project_inspect"))["engineError"] == "It is compiling."


async def test_a_killed_worker_or_kernel_leaves_no_command_running_and_no_edit_is_made_twice():
    async with tidy_host(workers=["files"], confirm="allow") as host:
        await as_model(host, "write_file", {"path": "pie.toml", "content": "# x"})
        edit = {"path": "pie.toml", "oldText": "x", "newText": "xy"}
        first = await host.call("edit_file", edit, key="once")
        for victim in ("files", "kernel"):
            pids = host.project / victim
            command = f"(sleep 600 & echo $! >> {victim}); echo $$ >> {victim}; sleep 600"
            async with trio.open_nursery() as nursery:
                nursery.start_soon(refused, host.call("bash", {"command": command}), "OUTCOME_UNKNOWN")
                await until(lambda pids=pids: len(lines_of(pids)) == 2)
                await host.kill(victim)
            await until(lambda pids=pids: all(is_gone(int(pid)) for pid in lines_of(pids)))
        assert await host.call("edit_file", edit, key="once") == first
        assert (host.project / "pie.toml").read_text() == "# xy"
