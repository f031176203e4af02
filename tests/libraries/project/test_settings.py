import pytest

from pie_contracts import PieError
from pie_host_project.settings import host_settings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_pie_toml_loads_as_windows_saves_it_and_the_command_line_wins(tmp_path, encoding):
    (tmp_path / "pie.toml").write_bytes('# café\r\nworkers = ["scene"]\r\n'.encode(encoding))
    assert host_settings(tmp_path).workers == ["scene", "host_chat", "gateway"]
    assert host_settings(tmp_path, ["llm", "gateway", "llm"]).workers == ["llm", "host_chat", "gateway"]


@pytest.mark.parametrize("workers", [["llm"], ["llm", "host_chat"]])
def test_an_ephemeral_host_has_only_the_workers_that_it_lists(tmp_path, workers):
    assert host_settings(tmp_path, workers, private_state=tmp_path / "state").workers == workers


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\nworkers = [scene]", "line 2"),
        ('wokers = ["scene"]', "wokers"),
        ("[mpc]", 'no setting "mpc"'),
        ("[web]\nsearch_uri = 'x'", 'no setting "search_uri"'),
        ("[pie_unity]\ndiscover = true", 'no setting "discover"'),
        ('[supervisor]\nhang_seconds = "soon"', "supervisor.hang_seconds"),
        ('[files]\ndefault_root = "nope"', '"nope" is not one of'),
        ("version = 2\nfuture = true", "version 2"),
    ],
)
def test_a_broken_pie_toml_is_named_with_the_cause(tmp_path, text, cause):
    (tmp_path / "pie.toml").write_text(text)
    with pytest.raises(PieError, match=rf"pie\.toml.*{cause}"):
        host_settings(tmp_path)
