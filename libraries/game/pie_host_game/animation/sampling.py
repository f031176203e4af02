"""The value of a channel at a time, as glTF defines it, and blends of two."""

import math
from bisect import bisect_right
from collections.abc import Callable

from pie_host_world.gltf.clips import Track, Values, unit_quaternion

Mix = Callable[[Values, Values, float], Values]

_NEARLY_PARALLEL = 0.9999


def lerp(start: Values, end: Values, share: float) -> Values:
    return tuple([a + (b - a) * share for a, b in zip(start, end, strict=True)])


def slerp(start: Values, end: Values, share: float) -> Values:
    """The short way round."""
    (a, b, c, d), (x, y, z, w) = start, end
    cosine = a * x + b * y + c * z + d * w
    if -_NEARLY_PARALLEL < cosine < _NEARLY_PARALLEL:
        sine = math.sin(angle := math.acos(abs(cosine)))
        old, new = math.sin((1 - share) * angle) / sine, math.sin(share * angle) / sine
    else:
        old, new = 1 - share, share
    if cosine < 0:
        new = -new
    return a * old + x * new, b * old + y * new, c * old + z * new, d * old + w * new


def value_at(track: Track, time: float, mix: Mix) -> Values:
    """Before its first key and after its last, it has that key's value."""
    times, values, interpolation, _ = track
    after, is_cubic = bisect_right(times, time), interpolation == "CUBICSPLINE"
    if not 0 < after < len(times) or interpolation == "STEP":
        key = after and after - 1
        if not is_cubic:
            return values[key]
        value = values[3 * key + 1]
    else:
        span = times[after] - times[after - 1]
        share = (time - times[after - 1]) / span
        if not is_cubic:
            return mix(values[after - 1], values[after], share)
        value = _hermite(values[3 * after - 2 : 3 * after + 2], share, span)
    return unit_quaternion(value) if mix is slerp else value


def _hermite(points: list[Values], share: float, span: float) -> Values:
    """`points` are a value, its slope on the way out, the next one's slope on the way in, and that value."""
    rise, bulge = share * share * (3 - 2 * share), span * share * (1 - share)
    leaving, arriving = bulge * (1 - share), -bulge * share
    return tuple(
        [a + (b - a) * rise + out * leaving + into * arriving for a, out, into, b in zip(*points, strict=True)]
    )
