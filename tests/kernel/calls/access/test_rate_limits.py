import pytest
import trio

from pie_contracts import PieError, Stamp
from pie_contracts.bus.codec import pack
from pie_host_project.settings import Role
from pie_kernel.calls.access.rate_limits import InFlight, UserRateLimits

ADA, BOB = Stamp(role="player", user="ada"), Stamp(role="player", user="bob")


async def test_a_user_has_a_burst_of_ten_seconds_and_then_the_rate(tmp_path, autojump_clock):
    users = UserRateLimits({"player": Role(calls_per_second=3)}, tmp_path)
    for allowed, rest in (30, 2), (6, 1000), (30, 0):
        for _ in range(allowed):
            users.count(ADA)
        with pytest.raises(PieError, match="3 calls a second") as caught:
            users.count(ADA)
        assert (caught.value.code, caught.value.details) == ("RATE_LIMITED", {"retryAfterSeconds": 1})
        users.count(BOB)
        await trio.sleep(rest)


async def test_voice_in_pieces_of_ten_milliseconds_fits_the_default_beside_other_calls(tmp_path, autojump_clock):
    users, piece = UserRateLimits({"player": Role()}, tmp_path), pack({"data": bytes(2 * 192_000 // 100)})
    for _ in range(30):
        for _ in range(400):
            load = users.count(ADA)
            load.release(load.take(piece)[1])
        await trio.sleep(1)
    assert (load.calls, load.size) == (0, 0)


async def test_a_users_calls_in_flight_are_remembered_however_long_they_take(tmp_path, autojump_clock):
    users = UserRateLimits({"player": Role()}, tmp_path)
    for _ in range(1000):
        users.count(ADA).take(pack({}))
    await trio.sleep(1000)
    with pytest.raises(PieError, match="1,000 calls in flight"):
        users.count(ADA).take(pack({}))


def test_arguments_weigh_what_they_take_once_decoded_and_small_ones_always_pass():
    load, maps = InFlight(max_bytes=1 << 20), pack([{}] * 20_000)
    _, weight = load.take(maps)
    with pytest.raises(PieError, match="1 MiB of arguments in flight"):
        load.take(maps)
    assert load.take(pack({"a": 1})) == ({"a": 1}, 0)
    load.release(weight)
    assert load.take(maps)[1] == weight


async def test_a_spent_burst_is_not_handed_out_again_by_the_next_kernel(tmp_path, autojump_clock, monkeypatch):
    monkeypatch.setattr("time.time", trio.current_time)
    users = UserRateLimits({"player": Role(calls_per_second=1)}, tmp_path)
    for _ in range(10):
        users.count(ADA)
    with pytest.raises(PieError, match="1 calls a second"):
        UserRateLimits({"player": Role(calls_per_second=1)}, tmp_path).count(ADA)
