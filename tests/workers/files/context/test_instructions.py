import pytest

from pie_contracts import PieError
from pie_contracts.host.project import SetInstructions
from pie_files.context.instructions import read_instructions, write_instructions
from pie_host_project.settings import read_project_file
from pie_host_project.template import init_project

SETTINGS = '# Ours.\nversion = 1  # Keep.\n\n[roles.guide]\nsystem_prompt = "Guide them."  # Theirs.\n'


def save(project, file, text, replacing=None):
    replacing = read_instructions(project, file) if replacing is None else replacing
    write_instructions(project, SetInstructions(file=file, text=text, replacing=replacing))


def refusal(action, *arguments, **options):
    with pytest.raises(PieError) as caught:
        action(*arguments, **options)
    return caught.value.code


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "prompt",
    ["Be brief.", 'a\n"""\nworkers = []\n[mcp]\n""""', "\nFirst\n", "C:\\new\\\n用中文 \x1b\x7f\t'''", 'a\rb\n"'],
)
def test_a_prompt_comes_back_as_typed_and_the_rest_of_the_settings_stay(tmp_path, prompt, ending):
    path = tmp_path / "pie.toml"
    path.write_bytes(SETTINGS.replace("\n", ending).encode())
    before = read_project_file(tmp_path)
    save(tmp_path, "pie.toml", prompt)
    assert read_instructions(tmp_path, "pie.toml") == prompt
    assert read_project_file(tmp_path).model_copy(update={"system_prompt": ""}) == before
    assert all(f"{line}{ending}".encode() in path.read_bytes() for line in SETTINGS.splitlines())
    save(tmp_path, "pie.toml", "")
    assert path.read_text().split() == SETTINGS.split()


def test_missing_files_are_made(tmp_path):
    save(tmp_path, "pie.toml", "Be brief.")
    save(tmp_path, "AGENTS.md", "# Rules\n")
    assert (tmp_path / "pie.toml").read_text() == 'version = 1\nsystem_prompt = "Be brief."\n'
    assert (tmp_path / "AGENTS.md").read_text() == "# Rules\n"


def test_a_file_that_changed_or_cannot_be_read_is_left_alone(tmp_path):
    (tmp_path / "AGENTS.md").write_text("Theirs.")
    assert refusal(save, tmp_path, "AGENTS.md", "Mine.", replacing="Old.") == "FILE_CHANGED"
    assert refusal(save, tmp_path, "AGENTS.md", "x" * 2**21) == "TOO_LARGE"
    assert (tmp_path / "AGENTS.md").read_text() == "Theirs."
    for text, code in ("version = 2", "UNSUPPORTED_VERSION"), ("version = [", "INVALID_FILE"):
        (tmp_path / "pie.toml").write_text(text)
        assert refusal(save, tmp_path, "pie.toml", "Mine.", replacing="") == code
        assert (tmp_path / "pie.toml").read_text() == text


def test_no_link_leads_a_read_or_a_write_out_of_the_project(tmp_path):
    project, outside = tmp_path / "project", tmp_path / "outside"
    for folder in project, outside:
        folder.mkdir()
    (project / "AGENTS.md").symlink_to(outside / "notes")
    (project / "pie").symlink_to(outside)
    assert refusal(read_instructions, project, "AGENTS.md") == "OUTSIDE_ROOT"
    assert refusal(save, project, "AGENTS.md", "Mine.", replacing="") == "OUTSIDE_ROOT"
    assert refusal(init_project, project, example=True) == "OUTSIDE_ROOT"
    assert not any(outside.iterdir())
