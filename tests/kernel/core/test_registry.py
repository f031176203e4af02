"""What the registry makes of a capability's declarations."""

import pytest

from pie_contracts import Capability
from pie_kernel.core.events import EventLog
from pie_kernel.core.registry import Provider, Registry

WITH_WORLD = {"type": "object", "properties": {"world": {"type": "string"}}}


@pytest.fixture
def registry():
    return Registry(EventLog(), Capability.model_copy)


def registered(registry, owner="dice", *, guest=False, **fields):
    capability = Capability(**{"name": "roll", "input_schema": WITH_WORLD} | fields)
    registry.declare(Provider(owner), [capability], guest=guest)
    return registry.entries[capability.name].capability


@pytest.mark.parametrize("field", ["for_roles", "claimable", "runs_scripts", "takes_world", "redact_result"])
def test_a_worker_has_what_it_declares_and_no_more(registry, field):
    assert not getattr(registered(registry, name="plain"), field)
    assert getattr(registered(registry, "cards", **{field: True}), field)


@pytest.mark.parametrize("field", ["for_roles", "claimable"])
def test_a_guest_cannot_declare_what_widens_its_rights_and_is_told_so(registry, field):
    assert not getattr(registered(registry, guest=True, kind="rpc", **{field: True}), field)
    assert registry.built_in is None
    (problem,) = registry.owners["dice"].problems
    assert f"roll declares `{field}`" in problem


@pytest.mark.parametrize("field", ["runs_scripts", "takes_world"])
@pytest.mark.parametrize("guest_first", [False, True])
def test_a_tool_in_another_workers_namespace_follows_its_rules(registry, field, guest_first):
    steps = [{"owner": "lua", "name": "lua_run", field: True}, {"ns": "lua", "guest": True}]
    for step in reversed(steps) if guest_first else steps:
        registered(registry, **step)
    assert getattr(registry.entries["roll"].capability, field)


@pytest.mark.parametrize("field", ["for_roles", "claimable"])
def test_a_guest_gains_no_rights_from_another_workers_namespace(registry, field):
    registered(registry, "lua", name="lua_run", **{field: True})
    assert not getattr(registered(registry, ns="lua", guest=True), field)


def test_an_engines_log_is_redacted_without_a_declaration(registry):
    assert registered(registry, name="engine_log_read", guest=True).redact_result


def test_only_a_capability_with_a_world_argument_takes_one(registry):
    assert not registered(registry, takes_world=True, input_schema={}).takes_world


@pytest.mark.parametrize("fields", [{"alias": True}, {"hook": "check"}])
def test_no_engine_serves_an_alias_or_a_hook(registry, fields):
    assert not registered(registry, claimable=True, **fields).claimable
