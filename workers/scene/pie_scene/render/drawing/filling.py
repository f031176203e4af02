"""Colouring a picture while shading only some of its pixels.

Every fourth pixel each way is shaded. A pixel halfway between two that are known takes their mean, if all three show
one surface and the two are much the same. Otherwise it is shaded too.
"""

from collections.abc import Callable

import numpy as np

from pie_scene.render.drawing.arrays import Array, to_srgb, where

_SRGB = (to_srgb(np.linspace(0, 1, 8192) ** 2) * 255 + 0.5).astype("<u4")
"""By the square root of the light, which spreads the levels about evenly."""
_UNKNOWN = 0x80_000000
_MAY_SPAN = {2: 0x01_000000, 4: 0x02_000000}
"""A pixel is red, green, blue and a byte of these flags. Each says that no detail near it is narrower than so many."""
_UNLIKE = 0x00_FCFCFC
"""The bits of a difference that make it too large to take a mean across."""

_Grid = tuple[slice, slice]


def packed(light: Array, detail: Array | None = None) -> Array:
    """Pixels, from (3, n) linear light, and the width in pixels of the finest detail that may be near each."""
    red, green, blue = _SRGB.take((np.sqrt(np.fmin(np.fmax(light, 0), 1)) * (len(_SRGB) - 1) + 0.5).astype(np.intp))
    pixels: Array = red | green << 8 | blue << 16
    if detail is not None:
        for span, flag in _MAY_SPAN.items():
            pixels |= (detail >= span) * np.uint32(flag)
    return pixels


def filled(surfaces: Array, known: Array, values: Array, shade: Callable[[Array], Array]) -> Array:
    """The picture's pixels. `surfaces` says which one each pixel shows, and `shade` gives `packed` ones.

    Pixels are numbered along the rows. Those that are `known` have their `values` already.
    """
    pixels = np.full(surfaces.shape, _UNKNOWN, "<u4")
    flat, width = pixels.reshape(-1), surfaces.shape[1]
    flat[known] = values

    def shade_the_rest(top: int, left: int, down: int, across: int) -> None:
        rows, columns = where(pixels[top::down, left::across] == _UNKNOWN)
        at = (top + rows * down) * width + left + columns * across
        flat[at] = shade(at)

    shade_the_rest(0, 0, 4, 4)
    ends: tuple[_Grid, _Grid]
    for half in (2, 1):
        span = 2 * half
        ends = np.s_[::span, :-span:span], np.s_[::span, span::span]
        _take_means(pixels, surfaces, np.s_[::span, half:-half:span], ends, span)
        shade_the_rest(0, half, span, span)
        ends = np.s_[:-span:span, ::half], np.s_[span::span, ::half]
        _take_means(pixels, surfaces, np.s_[half:-half:span, ::half], ends, span)
        shade_the_rest(half, 0, span, half)
    return pixels


def _take_means(pixels: Array, surfaces: Array, middle: _Grid, ends: tuple[_Grid, _Grid], span: int) -> None:
    one, other = (np.ascontiguousarray(pixels[end]) for end in ends)
    channels = one.view(np.uint8), other.view(np.uint8)
    difference, both = (np.maximum(*channels) - np.minimum(*channels)).view("<u4"), one & other
    alike = (difference & _UNLIKE) | (both & _MAY_SPAN[span]) == _MAY_SPAN[span]
    alike &= pixels[middle] == _UNKNOWN
    for end in ends:
        alike &= surfaces[end] == surfaces[middle]
    np.copyto(pixels[middle], both + ((one ^ other) >> 1 & 0x7F7F7F), where=alike)
