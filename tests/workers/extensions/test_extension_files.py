"""Which files are extensions, and who else must know."""

from pie_host_project.files.executable import why_executable
from pie_host_project.sections.extensions import Extensions, find_extensions, shown
from pie_host_project.settings import read_project_file
from pie_host_project.trust import what_needs_trust


def touch(project, *names):
    for name in names:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).touch()


def test_a_later_path_overrides_an_earlier_and_two_of_a_name_in_one_path_are_a_problem(tmp_path):
    touch(tmp_path, "Assets/Pie/Extensions/Guard.js", "Assets/Pie/Extensions/deep/a.mjs", "pie/extensions/guard.ts")
    touch(tmp_path, "pie/extensions/b.js", "pie/extensions/b.ts")
    found = find_extensions(tmp_path, Extensions())
    assert {name: shown(path, tmp_path) for name, path in found.files.items()} == {
        "a": "Assets/Pie/Extensions/deep/a.mjs",
        "b": "pie/extensions/b.js",
        "guard": "pie/extensions/guard.ts",
    }
    assert [problem.partition(":")[0] for problem in found.problems] == ["pie/extensions/b.ts is not loaded"]

    found = find_extensions(tmp_path, Extensions(paths=["pie\\extensions", "Assets/Pie/Extensions", "gone"]))
    assert found.files["guard"].name == "Guard.js"
    assert "Cannot search gone for extensions" in found.problems[-1]


def test_the_user_is_asked_to_trust_just_the_files_that_would_run(tmp_path):
    (tmp_path / "pie.toml").write_text('[extensions]\npaths = ["addons"]\n')
    touch(tmp_path, "addons/a.js", "addons/api.d.ts", "addons/.a.js", "addons/a.js.meta", "addons/node_modules/m.js")
    touch(tmp_path, "pie/extensions/unused.js", "pie/tools/t.py", "pie/tools/.venv/v.py", "pie/tools/.#t.py")
    assert what_needs_trust(tmp_path) == ["pie/tools/t.py", "addons/a.js"]


def test_a_write_to_a_search_path_or_to_what_it_links_to_is_obeyed(tmp_path):
    (tmp_path / "pie.toml").write_text('[extensions]\npaths = ["addons", "linked"]\n')
    touch(tmp_path, "addons/a.js", "shelf/b.js")
    (tmp_path / "addons/c.js").symlink_to(tmp_path / "notes.txt")
    (tmp_path / "linked").symlink_to(tmp_path / "shelf")
    settings = read_project_file(tmp_path)
    names = ["addons/new.js", "notes.txt", "shelf/new.js", "pie/extensions/d.js", "other.js"]
    assert [name for name in names if not why_executable([tmp_path / name], tmp_path, settings)] == ["other.js"]
