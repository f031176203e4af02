import pytest

from pie_contracts import Arguments, PieError
from pie_host_project.files.path_guard import resolve_inside
from pie_host_project.settings import host_settings
from pie_host_storage.atomic import write_atomically
from pie_sdk import Worker, tool


def test_no_path_or_link_leaves_its_root(tmp_path):
    root = tmp_path / "root"
    root.mkdir()
    (root / "out").symlink_to(tmp_path)
    assert resolve_inside(root, "a/../b.glb") == resolve_inside(root, root / "b.glb") == root.resolve() / "b.glb"
    for path in "../b.glb", "out/b.glb", tmp_path / "root-2" / "b.glb", "~/b.glb":
        with pytest.raises(PieError, match="leads outside"):
            resolve_inside(root, path)


def test_a_failed_atomic_write_names_the_file_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(PieError, match=r"Cannot write .*taken"):
        write_atomically(tmp_path / "taken", b"new")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_pie_toml_loads_as_windows_saves_it_and_the_command_line_wins(tmp_path, encoding):
    (tmp_path / "pie.toml").write_bytes('# café\r\nworkers = ["scene"]\r\n'.encode(encoding))
    assert host_settings(tmp_path).workers == ["scene", "host_chat", "gateway"]
    assert host_settings(tmp_path, ["llm", "gateway", "llm"]).workers == ["llm", "host_chat", "gateway"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\nworkers = [scene]", "line 2"),
        ('wokers = ["scene"]', "wokers"),
        ('[supervisor]\nhang_seconds = "soon"', "supervisor.hang_seconds"),
        ('[files]\ndefault_root = "nope"', '"nope" is not one of'),
        ("version = 2\nfuture = true", "version 2"),
    ],
)
def test_a_broken_pie_toml_is_named_with_the_cause(tmp_path, text, cause):
    (tmp_path / "pie.toml").write_text(text)
    with pytest.raises(PieError, match=rf"pie\.toml.*{cause}"):
        host_settings(tmp_path)


def test_a_tool_is_declared_by_its_function_alone():
    class Spawn(Arguments):
        enemy_kind: str

    @tool(timeout=5)
    async def spawn_enemy(args: Spawn):
        """Spawn one enemy."""

    capability = spawn_enemy.capability
    assert (capability.name, capability.description, capability.timeout_seconds) == (
        "spawn_enemy",
        "Spawn one enemy.",
        5,
    )
    assert capability.input_schema["required"] == ["enemyKind"]


def test_a_tool_that_cannot_work_is_refused_where_it_is_written():
    async def loose(count): ...

    async def fine(): ...

    with pytest.raises(TypeError, match="`count`"):
        tool()(loose)
    with pytest.raises(ValueError, match="Two tools are named fine"):
        Worker("twice", [tool()(fine), tool()(fine)])
