"""Which state a folder gets after each thing that a user may do to it."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from pie_contracts import PieError
from pie_host_project import trust
from pie_host_project.home import instance_id, state_folder
from pie_host_project.identity import folders, record, states
from pie_host_project.identity.states import claim_state

pytestmark = pytest.mark.skipif(os.name == "nt", reason="They use a POSIX shell.")

COMMIT = "git init -q . && git add . && git commit -qm A"
OTHER = f"mkdir -p other/pie/tools && touch other/pie/tools/a.py && (cd other && {COMMIT})"
ALLOWED = {"bash": {"requiresConfirmation": False}, "web_fetch": {"enabled": False}}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    (tmp_path / "work/game/pie/scenes").mkdir(parents=True)
    (tmp_path / "work/game/pie/scenes/main.json").write_text("{}")
    (tmp_path / "work/game/pie.toml").write_text("")
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("PIE_HOME", str(tmp_path / "home"))


def shell(command):
    wait_for_a_later_time()
    who = {f"GIT_{role}_{part}": "a@example.com" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    return subprocess.run(["sh", "-ec", command], env=os.environ | who, check=True, capture_output=True).stdout


def wait_for_a_later_time():
    """A file system's clock moves in ticks."""

    def now():
        with tempfile.TemporaryFile(dir=".") as file:
            return os.fstat(file.fileno()).st_ctime_ns

    first = now()
    while now() == first:
        time.sleep(0.001)


def used(folder="game", *, recorded=True):
    """A state that is trusted, with a tool always allowed. Without a record, it is as release 0.1 left it."""
    state = (
        claim_state(Path(folder)).state
        if recorded
        else Path(os.environ["PIE_HOME"], "projects", instance_id(Path(folder)))
    )
    trust.set_trusted(state, True)
    (state / "tools.json").write_text(json.dumps({"version": 1, "tools": ALLOWED}))
    for name in "host.json", "host.lock":
        (state / name).write_text("{}")
    return state


def outcome(folder, state, **options):
    looked_up, claimed = state_folder(Path(folder)), claim_state(Path(folder), **options).state
    assert claimed == claim_state(Path(folder)).state
    assert options or looked_up == claimed
    if claimed != state:
        assert not trust.is_trusted(claimed)
        return "fresh"
    tools = json.loads((state / "tools.json").read_text())["tools"]
    if trust.is_trusted(state):
        assert tools == ALLOWED
        return "whole"
    assert tools == ALLOWED | {"bash": {}}
    return "untrusted"


@pytest.mark.parametrize(
    ("before", "habit", "opened", "expected"),
    [
        ("", "mv game island", "island", "whole"),
        ("", "mkdir deep && mv game deep/er", "deep/er", "whole"),
        ("", "mv game island && ln -s island game", "game", "whole"),
        ("", "mv game island && mkdir game", "game", "fresh"),
        ("", "rm game/pie.toml && touch game/pie.toml", "game", "whole"),
        ("", "mv game/pie game/cake && rm game/pie.toml", "game", "whole"),
        ("", f"cd game && {COMMIT} && git remote add origin /nowhere", "game", "whole"),
        ("git init -q game", "git -C game clean -xfdq && touch game/new", "game", "whole"),
        ("", "cp -r game copy", "copy", "fresh"),
        ("", "cp -a game copy", "copy", "fresh"),
        ("", "cp -a game copy && mv game island", "copy", "fresh"),
        ("", "mv game island && cp -a island game", "game", "fresh"),
        ("", "cp -a game moved && rm -r game", "moved", "untrusted"),
        ("", "cp -a game backup && rm -r game && cp -a backup game", "game", "untrusted"),
        (f"cd game && {COMMIT}", "git -C game worktree add -q ../tree", "tree", "fresh"),
        (f"cd game && {COMMIT}", "git clone -q game copy && rm -rf game && mv copy game", "game", "fresh"),
        ("", "tar cf all.tar game && rm -r game && tar xf all.tar", "game", "fresh"),
        (OTHER, "rm -r game && git clone -q other game", "game", "fresh"),
        (OTHER, "rm -r game && mv other game", "game", "fresh"),
        (OTHER, "rm -r game/* && git clone -q other game", "game", "fresh"),
        (OTHER, "rm -r game/* && cp -r other/* game", "game", "fresh"),
        (f"{OTHER} && rm -r game/*", "git clone -q other game", "game", "fresh"),
        (COMMIT, "git rm -qr game && git commit -qm B && git checkout -q HEAD~", "game", "untrusted"),
        (f"{OTHER} && git init -q .", "rm -r game && mkdir game && cp -r other/* game", "game", "fresh"),
    ],
)
def test_a_state_goes_with_its_project_and_to_no_other(before, habit, opened, expected):
    shell(before)
    state = used()
    shell(habit)
    assert outcome(opened, state) == expected


@pytest.mark.parametrize("first", ["copy", "island"])
def test_the_original_keeps_its_state_whichever_is_opened_first(first):
    state = used()
    shell("cp -a game copy && mv game island")
    claim_state(Path(first))
    assert (outcome("island", state), outcome("copy", state)) == ("whole", "fresh")


def test_an_original_that_was_out_of_sight_gets_its_state_back_from_a_copy():
    state = used()
    shell("cp -a game copy && mv game ../far")
    assert outcome("copy", state) == "untrusted"
    assert (outcome("../far", state), outcome("copy", state)) == ("untrusted", "fresh")


def test_two_projects_that_swap_their_names_keep_their_states():
    shell("cp -r game other")
    ours, theirs = used(), used("other")
    shell("mv game x && mv other game && mv x other")
    assert (outcome("other", ours), outcome("game", theirs)) == ("whole", "whole")


def test_a_backup_of_the_project_and_the_home_is_restored_whole():
    state = used()
    shell("cd .. && tar cf all.tar home work/game && rm -r home work/game && tar xf all.tar")
    assert outcome("game", state) == "whole"


@pytest.mark.parametrize("habit", ["mv game island", "cp -a game island && rm -r game"])
def test_a_project_is_followed_on_a_disk_with_no_times_of_birth(monkeypatch, habit):
    for module in folders, record, states:
        monkeypatch.setattr(module, "birth_time", lambda path: None)
    state = used()
    shell(f"{habit} && mkdir game")
    assert (outcome("game", state), outcome("island", state) != "fresh") == ("fresh", True)


def test_a_folder_that_takes_no_tag_is_followed_through_a_rename(monkeypatch):
    monkeypatch.setattr(states, "write_tag", lambda folder, tag: None)
    state = used()
    shell("mv game island")
    assert outcome("island", state) == "whole"


def test_an_agent_that_clones_into_its_empty_folder_keeps_its_sessions():
    shell(f"{OTHER} && rm -r game/*")
    state = used()
    shell("git clone -q other game")
    states.keep_through_refill(state, Path("game").resolve())
    assert outcome("game", state) == "untrusted"


def test_opening_a_project_adds_no_file_to_it():
    shell(f"cd game && {COMMIT}")
    used()
    assert shell("git -C game status --porcelain --ignored") == b""


@pytest.mark.parametrize("by", ["id", "path"])
def test_the_user_can_give_a_fresh_clone_the_state_of_a_project_that_is_gone(by):
    state = used()
    shell("cp -r game clone && rm -r game")
    assert outcome("clone", state) == "fresh"
    assert outcome("clone", state, wanted=state.name if by == "id" else "game") == "whole"


def test_a_service_keeps_its_state_each_time_its_folder_is_replaced():
    state = used()
    for _ in range(2):
        shell("cp -r game next && rm -r game && mv next game")
        assert outcome("game", state, wanted="game") == "whole"


def test_a_misspelled_state_is_refused():
    used()
    with pytest.raises(PieError, match='no state "gmae"'):
        claim_state(Path("game"), wanted="gmae")


def test_the_state_of_a_project_that_is_still_there_is_not_given_away():
    state = used()
    shell("cp -r game copy")
    with pytest.raises(PieError, match=r"belongs to .*game"):
        claim_state(Path("copy"), wanted=state.name)


@pytest.mark.parametrize(
    ("habit", "expected"),
    [
        ("touch game/new", "whole"),
        (
            "cd .. && tar cf all.tar --exclude '*.lock' home work/game && rm -r home work/game && tar xf all.tar",
            "whole",
        ),
        ("rm -r game && git clone -q other game", "fresh"),
        ("rm -r game/* && git clone -q other game", "fresh"),
        ("rm -r game && cp -a other game", "fresh"),
        ("rm -r game && mv other game", "fresh"),
    ],
)
def test_state_from_the_first_release_goes_only_to_the_folder_that_it_was_used_with(habit, expected):
    shell(OTHER)
    state = used(recorded=False)
    (state / "journals").mkdir()
    digest = shell("sha256sum game/pie/scenes/main.json")[:64].decode()
    (state / "journals/scene.jsonl").write_text(f'{{"mark":"saving main","value":{{"digest":"{digest}"}}}}\n')
    shell(habit)
    assert outcome("game", state) == expected


@pytest.mark.parametrize(
    ("contents", "trusted"),
    [("", True), ("touch README", False), ("echo '[broken' > pie.toml", False), ("git init -q .", False)],
)
def test_only_a_project_that_begins_in_an_empty_folder_is_trusted_unasked(contents, trusted):
    shutil.rmtree("game")
    shell(f"mkdir game && cd game\n{contents}")
    trust.trust_if_own(Path("game"), state := claim_state(Path("game")).state)
    assert trust.is_trusted(state) == trusted


def test_an_empty_folder_that_is_filled_while_no_host_runs_is_no_longer_trusted():
    shell(f"{OTHER} && rm -r game/*")
    trust.trust_if_own(Path("game"), state := claim_state(Path("game")).state)
    shell("cp -r other/* game")
    assert (claim_state(Path("game")).state, trust.is_trusted(state)) == (state, False)
