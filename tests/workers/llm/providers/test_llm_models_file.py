"""models.json, and choosing a model from it."""

import json
import os

import pytest
import trio

from pie_contracts import PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.workers.llm import AddModel, ModelConfig
from pie_llm.catalog import Catalog
from pie_llm.local.hardware import best_for


def profile(*ids, **settings):
    return {"baseUrl": "http://model.invalid/v1", "models": [{"id": each} for each in ids], **settings}


@pytest.fixture
def catalog(tmp_path):
    return Catalog(tmp_path, tmp_path)


def write(catalog, defaults=None, **profiles):
    catalog.file.path.write_text(json.dumps({"profiles": profiles, "defaults": defaults}))


def refusal(catalog, reference, code):
    with pytest.raises(PieError) as caught:
        catalog.choose(reference)
    assert caught.value.code == code
    return caught.value.message


def test_a_model_needs_only_an_id_and_no_key_is_guessed(catalog, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    write(catalog, openai=profile("m"))
    chosen = catalog.choose(None)
    assert (chosen.info.context_window, chosen.info.max_tokens, chosen.server.key) == (128_000, 16_384, None)


def test_a_models_headers_merge_and_its_other_settings_replace(catalog, monkeypatch):
    monkeypatch.setenv("PIE_TEST_KEY", "own\n")
    model = {"id": "m", "headers": {"x-b": "model"}, "apiKeyEnv": "PIE_TEST_KEY", "compat": {}}
    shared = {"headers": {"X-A": "a", "X-B": "b"}, "apiKey": "shared", "compat": {"maxTokensField": "max_tokens"}}
    write(catalog, p=profile(models=[model], **shared))
    chosen = catalog.choose("p/m")
    assert (chosen.server.headers, chosen.server.key) == ({"x-a": "a", "x-b": "model"}, "own")
    assert chosen.compat.max_tokens_field == "max_completion_tokens"


def test_every_form_of_reference_resolves_and_its_own_reference_leads_back(catalog, tmp_path):
    write(catalog, router=profile("acme/big", "twin"), acme=profile("big", "twin"), local=profile("vendor/x"))
    (tmp_path / "my.gguf").touch()
    gguf = f"local/{tmp_path / 'my.gguf'}"
    expected = {"acme/big": "acme/big", "router/acme/big": "router/acme/big", "vendor/x": "local/vendor/x"}
    for given, reference in (expected | {"tiny": "local/tiny", "my.gguf": gguf, "local/my.gguf": gguf}).items():
        assert catalog.choose(given).info.reference == catalog.choose(reference).info.reference == reference
    assert "router/twin or acme/twin" in refusal(catalog, "twin", "AMBIGUOUS")
    assert 'Did you mean "acme/big"' in refusal(catalog, "acme/bog", "MODEL_NOT_FOUND")
    assert "gone.gguf" in refusal(catalog, "gone.gguf", "MODEL_NOT_FOUND")


def test_the_default_is_the_named_one_then_the_first_usable_then_a_downloaded_one(catalog, tmp_path):
    assert "piehost model add" in refusal(catalog, None, "MODEL_NOT_CONFIGURED")
    assert catalog.choose("local/default").info.download.fallback == "local/small"
    (tmp_path / "models").mkdir()
    for reference in "local/tiny", "local/default":
        catalog.choose(reference).path.touch()
        assert catalog.choose(None).info.reference == reference
    write(catalog, keyless=profile("m", apiKeyEnv="PIE_TEST_UNSET"), p=profile("a", "b"))
    assert catalog.choose(None).info.reference == "p/a"
    write(catalog, {"provider": "p", "modelId": "b"}, p=profile("a", "b"))
    assert catalog.choose(None).info.reference == "p/b"
    write(catalog, {"provider": "p", "modelId": "gone"}, p=profile("a"))
    assert "The default in" in refusal(catalog, None, "MODEL_NOT_FOUND")


def test_the_problem_of_the_default_is_told_once(catalog):
    write(catalog, {"provider": "p", "modelId": "m"}, p=profile("m", apiKeyEnv="PIE_TEST_UNSET"))
    (problem,) = catalog.listing().problems
    assert ("The default in" in problem, "PIE_TEST_UNSET" in problem) == (True, True)


def test_spaces_around_an_id_are_not_sent(catalog):
    write(catalog, p=profile(" big "))
    assert catalog.choose("p/big").info.id == "big"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"profiles": {},\n}', "line 3"),
        ("[]", "must hold an object"),
        ('{"profiles": []}', "profiles: "),
        ('{"Profiles": {}}', 'Did you mean "profiles"'),
        ('{"providers": {}}', 'Rename it to "profiles"'),
        ('{"version": 2}', "Upgrade"),
    ],
)
async def test_a_broken_file_is_explained_and_never_overwritten(catalog, text, cause):
    catalog.file.path.write_text(text)
    with pytest.raises(PieError, match=cause) as caught:
        catalog.choose(None)
    assert str(catalog.file.path) in caught.value.message
    with pytest.raises(PieError, match=cause):
        await catalog.file.add(AddModel(preset="ollama", id="m"))
    assert catalog.file.path.read_text() == text
    assert catalog.choose("local/tiny").info.id == "tiny"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_loads(catalog, encoding):
    catalog.file.path.write_text(json.dumps({"profiles": {"p": profile("m")}}, indent=1), encoding, newline="\r\n")
    assert catalog.choose(None).info.reference == "p/m"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (profile("m", baseUrl="localhost:1/SECRET"), "baseUrl"),
        (profile("m", apikey="SECRET"), 'Did you mean "apiKey"'),
        (profile(models=[{"id": "m", "contextwindow": 8192}]), 'Did you mean "contextWindow"'),
        (profile("m", api="carrier-pigeon"), "not supported"),
        (profile("m", apiKey="sk-SECRET\nmore"), "apiKey"),
        (profile("m", apiKeyEnv="sk-SECRET"), "is not set"),
        (profile("m", apiKey="${WORK_KEY}"), "apiKeyEnv"),
        (profile("m", apiKey="!pass show SECRET"), "apiKeyEnv"),
        (profile(models=[{"id": "m", "contextWindow": "big"}]), "models[0]: contextWindow"),
        (profile(), "is empty"),
        ("SECRET", "must be an object"),
    ],
)
def test_a_bad_profile_is_named_without_its_key_and_the_others_work(catalog, bad, cause):
    write(catalog, bad=bad, good=profile("m", baseUrl="http://me:SECRET@model.invalid/?k=SECRET", apiKey="SECRET"))
    listed = catalog.listing()
    [problem] = listed.problems
    assert listed.default == "good/m"
    assert "profiles.bad" in problem and cause in problem
    assert "SECRET" not in to_json(listed)
    with pytest.raises(PieError) as caught:
        catalog.choose("bad/m")
    assert caught.value.message == problem


async def test_adding_keeps_the_rest_of_the_file_and_makes_it_private(catalog):
    before = {"mine": 1, "defaults": {"toolModels": {"a": "b"}}, "profiles": {"odd": {"webSearch": True}}}
    catalog.file.path.write_text(json.dumps(before))
    await catalog.file.add(AddModel(preset="mistral", id="one", api_key="made-up"))
    async with trio.open_nursery() as nursery:
        nursery.start_soon(catalog.file.add, AddModel(preset="mistral", id="one"))
        nursery.start_soon(catalog.file.add, AddModel(preset="mistral", id="two", make_default=True))
    after = json.loads(catalog.file.path.read_text())
    assert after["profiles"].pop("mistral")["models"] == [{"id": "one"}, {"id": "two"}]
    assert after == before | {"defaults": {"toolModels": {"a": "b"}, "provider": "mistral", "modelId": "two"}}
    assert catalog.choose(None).server.key == "made-up"
    assert os.name == "nt" or catalog.file.path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"preset": "olama"}, 'Did you mean "ollama"'),
        ({"preset": "openai"}, "needs a key"),
        ({"preset": "custom"}, "needs a base URL"),
        ({"preset": "ollama", "profile": "a/b"}, "no slash"),
        ({"preset": "custom", "profile": "p", "base_url": "http://other.invalid"}, "another address"),
    ],
)
async def test_an_addition_that_could_not_work_changes_nothing(catalog, arguments, cause):
    write(catalog, p=profile("m", apiKey="made-up"))
    before = catalog.file.path.read_text()
    with pytest.raises(PieError, match=cause):
        await catalog.file.add(AddModel(id="x", **arguments))
    assert catalog.file.path.read_text() == before


@pytest.mark.parametrize(
    ("entry", "levels"),
    [
        ({"thinkingLevelMap": {"max": "max"}}, "off"),
        ({"reasoning": True}, "off minimal low medium high"),
        ({"reasoning": True, "thinkingLevelMap": {"off": None, "minimal": None, "max": "x"}}, "low medium high max"),
    ],
)
def test_thinking_levels_follow_reasoning_and_the_map(catalog, entry, levels):
    write(catalog, p=profile(models=[{"id": "m", **entry}]))
    assert catalog.choose(None).info.thinking_levels == levels.split()


def test_a_models_api_and_transport_replace_the_profiles_and_each_api_may_have_its_own_address(catalog):
    models = [{"id": "a"}, {"id": "b", "api": "anthropic-messages", "transport": "sse"}]
    endpoints = {"anthropic-messages": "http://other.invalid"}
    write(catalog, p=profile(models=models, api="openai-responses", transport="auto", endpoints=endpoints))
    assert [(each.info.api, each.transport, each.info.base_url) for each in map(catalog.choose, "ab")] == [
        ("openai-responses", "auto", "http://model.invalid/v1"),
        ("anthropic-messages", "sse", "http://other.invalid"),
    ]


@pytest.mark.parametrize(
    ("config", "reference", "key"),
    [
        ({"apiKey": "new"}, "q/c", "new"),
        ({"model": "a"}, "p/a", "of-p"),
        ({"model": "p/unlisted", "apiKey": "new"}, "p/unlisted", "new"),
        ({"model": "org/unlisted"}, "q/org/unlisted", "of-q"),
        ({"provider": "p"}, "p/a", "of-p"),
        ({"provider": "anthropic", "model": "x", "apiKey": "new"}, "anthropic/x", "new"),
        ({"provider": "mine", "model": "x", "baseUrl": "http://mine.invalid"}, "mine/x", None),
        ({"baseUrl": "http://model.invalid/v1/"}, "q/c", "of-q"),
    ],
)
def test_a_config_sets_the_default_for_its_own_calls_only(catalog, config, reference, key):
    write(catalog, {"provider": "q", "modelId": "c"}, p=profile("a", apiKey="of-p"), q=profile("b", "c", apiKey="of-q"))
    config, before = ModelConfig(**config), catalog.file.path.read_text()
    chosen = catalog.choose(None, config)
    assert (chosen.info.reference, chosen.server.key, catalog.listing(config).default) == (reference, key, reference)
    assert catalog.choose(reference, config) == chosen
    assert (catalog.choose(None).server.key, catalog.file.path.read_text()) == ("of-q", before)


def test_a_configs_key_stays_with_its_profile_and_stored_keys_with_their_address(catalog, monkeypatch):
    monkeypatch.setenv("PIE_TEST_KEY", "stored")
    secrets = {"apiKeyEnv": "PIE_TEST_KEY", "headers": {"X-Token": "stored"}}
    endpoints = {"openai-completions": "http://old.invalid"}
    mine = profile(models=[{"id": "a", **secrets}], apiKey="stored", endpoints=endpoints, **secrets)
    write(catalog, p=mine, q=profile("b"))
    moved = catalog.choose(None, ModelConfig(base_url="http://new.invalid")).server
    assert (moved.base_url, moved.key, moved.headers) == ("http://new.invalid", None, {})
    assert [catalog.choose(name, ModelConfig(api_key="new")).server.key for name in "ab"] == ["new", None]


@pytest.mark.parametrize(
    ("config", "advice"),
    [
        ({"apiKey": "SECRET"}, '"provider"'),
        ({"provider": "opnai", "model": "m", "apiKey": "SECRET"}, 'Did you mean "openai"'),
        ({"provider": "openai", "model": "m"}, '"apiKey"'),
        ({"provider": "openai", "apiKey": "SECRET"}, '"model"'),
        ({"provider": "openai", "model": "m", "apiKey": "SECRET\nx"}, "one line"),
        ({"model": "m", "baseUrl": "SECRET"}, "baseUrl"),
    ],
)
def test_a_config_that_cannot_work_says_what_to_give_and_never_shows_its_key(catalog, config, advice):
    with pytest.raises(PieError) as caught:
        catalog.choose(None, ModelConfig(**config))
    assert advice in caught.value.message and "SECRET" not in caught.value.message


@pytest.mark.parametrize(
    ("gigabytes", "cores", "has_gpu", "offered"),
    [(2, 4, False, "tiny"), (8, 16, True, "small"), (24, 2, False, "small"), (16, 8, True, "default")],
)
def test_the_model_that_is_offered_fits_the_machines_memory_and_speed(gigabytes, cores, has_gpu, offered):
    assert best_for(gigabytes * 2**30, cores, gpu=has_gpu) == f"local/{offered}"
