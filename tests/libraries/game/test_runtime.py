import pytest

from libraries.game.game_driver import Driver, floor, thing
from pie_contracts import PieError


@pytest.fixture
def driver():
    driver = Driver(floor(), thing("Crate", (0, 0.5, 0), rigidBody={"mass": 2}).but(name="Crate.001"))
    driver.run(2)
    return driver


@pytest.mark.parametrize(
    ("op", "path", "value"),
    [
        ("members", "", ["time", "scene", "input", "physics"]),
        ("get", "scene", ["Floor", "Crate.001"]),
        ("get", "scene.Crate.001.components.rigidBody.mass", 2),
        ("get", "physics.touching.0.b.name", "Crate.001"),
        ("has", "physics.setGravity.function", False),
    ],
)
def test_a_path_is_read(driver, op, path, value):
    assert driver.runtime(op, path) == value


def test_a_ray_passes_through_what_it_ignores(driver):
    assert driver.runtime("call", "physics.ray", [0, 5, 0], [0, -5, 0], "Crate.001")["name"] == "Floor"


def test_a_key_that_was_not_pressed_is_not_down(driver):
    assert driver.runtime("call", "input.isDown", "KeyW") is False


def test_an_impulse_carries_a_body_when_gravity_is_off(driver):
    driver.runtime("call", "physics.setGravity", [0, 0, 0])
    driver.runtime("call", "physics.applyImpulse", "Crate.001", [0, 6, 0])
    driver.run(60)
    assert driver["Crate"].position[1] == pytest.approx(3.5, abs=0.05)


@pytest.mark.parametrize(
    ("code", "asked"),
    [
        ("RUNTIME_PATH_NOT_FOUND", ["get", "time.__class__"]),
        ("RUNTIME_MEMBER_NOT_CALLABLE", ["call", "time.frame"]),
        ("RUNTIME_CALL_FAILED", ["call", "physics.setGravity", [0, "nan", 0]]),
        ("RUNTIME_CALL_FAILED", ["call", "physics.setGravity"]),
        ("RUNTIME_CALL_FAILED", ["call", "physics.applyImpulse", "Floor", [0, 1, 0]]),
    ],
)
def test_a_wrong_request_fails_with_its_code(driver, code, asked):
    with pytest.raises(PieError) as caught:
        driver.runtime(*asked)
    assert caught.value.code == code
