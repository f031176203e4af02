import pytest

from pie_contracts import PieError
from pie_host_project.files.path_guard import resolve_inside


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    (tmp_path / "root/out").symlink_to(tmp_path)
    return tmp_path / "root"


def test_a_path_inside_is_resolved(root):
    assert resolve_inside(root, "a/../b.glb") == resolve_inside(root, root / "b.glb") == root.resolve() / "b.glb"


@pytest.mark.parametrize("path", ["../b.glb", "out/b.glb", "{root}-2/b.glb", "~/b.glb"])
def test_no_path_or_link_leaves_its_root(root, path):
    with pytest.raises(PieError, match="leads outside"):
        resolve_inside(root, path.format(root=root))
