import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[3] / "docs"


def test_the_tools_page_is_up_to_date(tmp_path):
    subprocess.run([sys.executable, DOCS / "generate_tools.py", tmp_path / "tools.md"], check=True)
    fresh, committed = ((folder / "tools.md").read_text(encoding="utf-8") for folder in (tmp_path, DOCS))
    assert committed == fresh, "docs/tools.md is stale. Run: python docs/generate_tools.py"
