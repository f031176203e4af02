"""Every stored format names its version, and a file in a newer one is refused untouched."""

import base64
import json
import os
import re
import time
from fnmatch import fnmatch
from importlib import import_module

import pytest

from pie_contracts import PieError
from released.saved import FOLDER, TODAY

LATEST = max(FOLDER.glob("[0-9]*"), key=lambda folder: [*map(int, folder.name.split("."))])
SAVED = {
    path.relative_to(top).as_posix(): path
    for top in (LATEST / "project", LATEST / "home/projects/@ID@")
    for path in top.rglob("*")
    if path.suffix in (".json", ".jsonl")
} | {"models.json": LATEST / "home/models.json"}
UNVERSIONED = "running/*"


def of(name):
    """So that collecting the tests imports no worker."""
    module, _, member = name.rpartition(".")
    return getattr(import_module(module), member)


def spend(path):
    of("pie_kernel.agent.models.budget.Budget")(path, None)._today()


def current_session(path):
    folders = of("pie_kernel.agent.sessions.folders.SessionFolders")(path.parents[2], None, None)
    folders.set_current("player:ada", path.with_name("other.jsonl"))


def todo_list(path):
    todos = of("pie_host_chat.todo.Todos")()
    todos._path = lambda _session: path
    todos._load("any")


def level(path):
    of("pie_scene.levels.level_file.decode_level")(path.read_bytes(), path)


# Each pattern is as docs/reference/stored-files.md has it.
READERS = {
    "pie/scenes/*.json": level,
    "pie/prefabs/*.json": lambda path: of("pie_scene.levels.prefabs.Prefabs")(path.parents[2]).load(path.stem),
    "pie/trees/*.json": lambda path: of("pie_behavior_tree.authored.folder.definition_in")(path.read_bytes(), path),
    "pie/bundle.json": lambda path: of("pie_files.context.bundle_file.write_bundle")(path.parents[1], {}),
    "models.json": lambda path: of("pie_host_models.servers.parse_document")(path.read_text(), path),
    "model-abilities.json": lambda path: of("pie_host_storage.state_file.read_replaceable_state")(
        path, of("pie_llm.abilities.known.AbilitiesFile")
    ),
    "project.json": lambda path: of("pie_host_project.identity.record.read_record")(path.parent),
    "host.json": lambda path: of("pie_kernel.core.host_state.HostState")(path.parent, has_successors=True),
    "sessions/principals/*/current.json": current_session,
    "sessions/*.jsonl": lambda path: of("pie_kernel.agent.sessions.file.Session")(path, path.parent),
    "queues/*.json": lambda path: of("pie_kernel.agent.sessions.queues.MessageQueues")(path, None),
    "todos/*.json": todo_list,
    "keys.jsonl": lambda path: of("pie_kernel.calls.idempotency.IdempotencyKeys")(path),
    "role-keys.jsonl": lambda path: of("pie_kernel.calls.idempotency.IdempotencyKeys")(path),
    "spent.jsonl": spend,
    "counts/*.jsonl": lambda path: of("pie_host_project.roles.usage.CountFile")(path.parents[1], path.stem, 60).load(),
    "revoked.json": lambda path: of("pie_host_project.roles.revocations.Revocations")(path.parent).add_user(
        "player:ada"
    ),
    "secret-files.json": lambda path: of("pie_kernel.calls.audit.known_secrets.KnownSecrets")(path.parent, "", None),
    "claims.json": lambda path: of("pie_kernel.core.claims.Claims")(path, None, None, None),
    "tools.json": lambda path: of("pie_kernel.calls.access.policy.Policy")(path, None),
    "trust.json": lambda path: of("pie_host_project.trust.set_trusted")(path.parent, True),
    "changes.jsonl": lambda path: of("pie_kernel.calls.undo.history.History")(path),
    "rewinds.jsonl": lambda path: of("pie_kernel.calls.undo.rewind.Rewinder")(path.parent, *[None] * 5),
    "journals/*.jsonl": lambda path: of("pie_sdk.Journal")(path),
    "trees.jsonl": lambda path: of("pie_behavior_tree.authored.state_log.StateLog")(path),
    "guards.json": lambda path: of("pie_kernel.calls.hooks.RequiredHooks")(path, None),
    "extensions.json": lambda path: of("pie_extensions.versions.LastGood")(path.parent),
    "tools-loading.json": lambda path: of("pie_tools.load_guard.LoadGuard")(path.parent),
    "audit/*.jsonl": lambda path: of("pie_kernel.calls.audit.recorder.Audit")(path.parents[1], "a token"),
}


def head_of(path):
    text = path.read_text("utf-8").replace(TODAY, "1").lstrip()
    return json.loads(text.partition("\n")[0] if path.suffix == ".jsonl" else text)


def assert_refused_untouched(path, newer, read):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(newer)
    with pytest.raises(PieError, match=r"version 99.*Upgrade") as caught:
        read(path)
    assert (caught.value.code, path.read_text()) == ("UNSUPPORTED_VERSION", newer)


def test_every_file_that_a_release_stores_has_a_reader_here_and_names_the_version_that_the_docs_give():
    page = (FOLDER.parents[1] / "docs/reference/stored-files.md").read_text("utf-8")
    rows = re.findall(r"^\| (`.*?) \| (\d+) \|", page, re.MULTILINE)
    documented = {pattern: int(version) for cell, version in rows for pattern in re.findall(r"`(.*?)`", cell)}
    assert READERS.keys() <= documented.keys()
    for name, path in SAVED.items():
        if not fnmatch(name, UNVERSIONED):
            pattern = next((each for each in READERS if fnmatch(name, each)), None)
            assert head_of(path).get("version") == documented.get(pattern, "a row in the docs and in READERS"), name


@pytest.mark.heavy
@pytest.mark.parametrize("pattern", READERS)
def test_a_newer_file_is_refused_untouched_whatever_its_shape(pattern, tmp_path):
    name = next((name for name in SAVED if fnmatch(name, pattern)), pattern)
    head = head_of(SAVED[name]) if name in SAVED else {"claims": {}}
    newer = {key: value if key == "format" else [[7]] for key, value in head.items()} | {"version": 99}
    assert_refused_untouched(tmp_path / name, f"{json.dumps(newer)}\n", READERS[pattern])


def test_a_newer_project_file_is_refused_untouched(tmp_path):
    read = of("pie_host_project.settings.read_project_file")
    assert_refused_untouched(tmp_path / "pie.toml", "version = 99\nworkers = 7\n", lambda path: read(path.parent))


@pytest.mark.heavy
def test_newer_extras_in_a_model_are_refused(tmp_path):
    node = {"extras": {"pieHost": {"version": 99}}}
    newer = json.dumps({"asset": {"version": "2.0"}, "nodes": [node], "scenes": [{"nodes": [0]}]})
    load = of("pie_scene.assets.import_export.load_model")
    assert_refused_untouched(tmp_path / "a.gltf", newer, lambda path: load(path.parent, path.name))


def test_a_newer_discovery_entry_and_cursor_are_not_misread(tmp_path):
    entry = {"endpoint": "", "token": "", "instanceId": "a", "projectPath": "", "port": 1, "startedAt": time.time()}
    entry |= dict.fromkeys(("pid", "keeperPid"), os.getpid())
    cursor = {"session": "a", "status": {"phase": "idle", "position": "start"}, "attention": [], "events": ""}

    def read(version):
        (path := tmp_path / "a.json").write_text(json.dumps(entry | {"version": version}))
        return of("pie_host_project.discovery.read_entry")(path)

    def decode(version):
        text = base64.urlsafe_b64encode(json.dumps(cursor | {"version": version}).encode()).decode()
        return of("pie_kernel.agent.timeline.cursor.Cursor").decode(text)

    assert (read(1).instance_id, read(99), decode(1).session) == ("a", None, "a")
    with pytest.raises(PieError, match="leave it out"):
        decode(99)
