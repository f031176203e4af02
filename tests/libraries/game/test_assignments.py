"""A mod's assignments to a component are judged by where they end."""

import contextlib

import pytest

from libraries.game.game_driver import Driver, thing
from libraries.game.plain_host import PlainGame, PlainHost
from pie_contracts import PieError


@pytest.fixture
def after(tmp_path, monkeypatch):
    """`after(code)` runs it in the first frame, from line 3. It gives the mod, and the components of `it`."""

    async def as_it_is(_host, source, _name):
        return source

    def run(code):
        monkeypatch.setattr(PlainHost, "compile_mod", as_it_is)
        parts = {"bar": {}, "light": {"type": "spot"}, "camera": {"fov": 60, "near": 1, "far": 10}}
        with contextlib.closing(PlainGame(tmp_path, Driver(thing("It", **parts)).level)) as game:
            source = f"""let it; async function game_init(api) {{ it = await api.find("It"); }}
                function game_update(api) {{ if (api.frame > 1) return; const {{ bar, light, camera }} = it.components;
                {code} }}"""
            game.call("mod_load", name="rules", source=source)
            with contextlib.suppress(PieError):
                game.call("play_step", frames=3, world="copy-1")
            return game.call("mod_list").mods[0], game.call("scene_object_inspect", target="It").components

    return run


def test_they_may_come_in_any_order_and_with_other_calls_between(after):
    mod, has = after(
        """it.max = it.value = 3;
        light.innerAngle = 70; camera.near = 20; api.spawn({}); light.outerAngle = 80;
        it.edit({ components: { camera: { far: 30 } } });"""
    )
    assert (mod.failure, mod.logs) == (None, [])
    assert (has.bar.value, has.bar.max, has.camera.near, has.camera.far) == (3, 3, 20, 30)
    assert (has.light.inner_angle, has.light.outer_angle) == (70, 80)


def test_a_later_edit_is_not_undone_by_them(after):
    mod, has = after("bar.value = 0.1; it.edit({ components: { bar: { value: -5 } } }); bar.width = 50;")
    assert (mod.failure, has.bar.value, has.bar.width) == (None, -5, 50)


def test_a_wrong_end_fails_the_mod_with_the_line_at_fault_before_the_fields(after):
    mod, _ = after("bar.value = 3;\nbar.width = 50;")
    first, second, *_ = mod.failure.sentence.splitlines()
    assert first.startswith('The mod "rules" failed in the level "main": components.bar: `value` is from 0 to 1')
    assert (first.endswith("(rules, line 3)"), second[:17], mod.failure.phase) == (True, "The fields of bar", "call")
