"""`piehost` alone opens the workbench."""

import os
import re
import stat
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from playwright.sync_api import expect

from pie_host_project.discovery import choose_host
from rig import environment, piehost_command

pytestmark = pytest.mark.heavy


def test_piehost_opens_the_workbench_signed_in_and_shows_the_token_to_no_one_else(browser, tmp_path):
    home, project, fake_browser = tmp_path / "home", tmp_path / "game", tmp_path / "browser"
    project.mkdir()
    (project / "pie.toml").write_text("workers = []\n")
    fake_browser.write_text(f"#!{sys.executable}\nimport sys\nprint('opened', *sys.argv[1:])\n")
    fake_browser.chmod(0o700)
    options = {"cwd": project, "env": environment(home) | {"BROWSER": os.fspath(fake_browser)}, "text": True}
    with subprocess.Popen(piehost_command(), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, **options) as up:
        try:
            output = "".join(up.stdout.readline() for _ in range(3))
            [address] = re.findall(r"opened (\S+)\n", output)
            assert choose_host(project, home=home).token not in output
            assert stat.S_IMODE(Path(unquote(urlparse(address).path)).stat().st_mode) == 0o600
            with browser.new_context() as context:
                page = context.new_page()
                page.goto(address, wait_until="commit")
                expect(page.get_by_label("Connection")).to_have_text("Connected")
                expect(page).to_have_url(re.compile(r":\d+/$"))

            again = subprocess.run(piehost_command(), capture_output=True, check=True, **options)
            assert "already serving" in again.stdout
            assert f"opened {address}" in again.stdout
        finally:
            up.terminate()
