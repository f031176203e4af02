"""Textures that tile. All that they are made of repeats with the image, so none has a seam."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pie_contracts.world.makers import Pattern

Field = NDArray[np.float64]
"""A number for each pixel."""
Layers = tuple[Field, Field]
"""How much of the second colour each pixel has, and how much lighter it is: 0 leaves it, and -1 is black."""


class Canvas:
    """A square in which x and y run from 0 to `count`, so that one brick or tile is 1 across."""

    def __init__(self, size: int, count: int, seed: int) -> None:
        self.size, self.count, self.random = size, count, np.random.RandomState(seed)
        self.y, self.x = (np.mgrid[:size, :size] + 0.5) * (count / size)

    def noise(self, across: float, down: float | None = None, roughness: float = 1.0) -> Field:
        """Mostly from -1 to 1, with about so many blobs in the image, and finer detail by its `roughness`."""
        waves = np.fft.fftfreq(self.size, 1 / self.size)
        scale = np.hypot(waves[None, : self.size // 2 + 1] / across, waves[:, None] / (down or across))
        gain = scale**2 / (1 + scale**2) ** (1.25 + 0.5 / roughness)  # Larger blobs would show the repeats.
        field = np.fft.irfft2(np.fft.rfft2(self.random.standard_normal(self.x.shape)) * gain, self.x.shape)
        return field / (2 * float(field.std()) + 1e-12)

    def each(self, column: Field, row: Field, rows: int | None = None) -> Field:
        """A number from -1 to 1 for each cell of a grid."""
        table = self.random.uniform(-1, 1, (rows or self.count, self.count))
        numbers: Field = table[np.floor(row).astype(int) % len(table), np.floor(column).astype(int) % self.count]
        return numbers

    def below(self, distance: Field, limit: float) -> Field:
        """1 where it is under the limit, and 0 where over, with an edge one pixel soft."""
        return np.clip((limit - distance) * self.size / self.count + 0.5, 0, 1)

    def relief(self, height: Field) -> Field:
        """How a surface of this height is lit from the top left. Height is in the units of x and y."""
        across, down = (np.roll(height, -1, axis) - np.roll(height, 1, axis) for axis in (1, 0))
        return np.tanh((0.6 * across + down) * self.size / self.count / 2)

    def cells(self, x: Field, y: Field, count: int) -> tuple[Field, Field, Field]:
        """Around scattered points: the distance to the nearest, to its cell's edge, and a number for the cell."""
        x, y = x * count / self.count, y * count / self.count
        points = self.random.uniform(0.12, 0.88, (2, count, count))
        numbers = self.random.uniform(-1, 1, (count, count))
        first, second, number = 0 * x + 9, 0 * x + 9, 0 * x
        for right, down in np.ndindex(3, 3):
            column, row = np.floor(x).astype(int) + right - 1, np.floor(y).astype(int) + down - 1
            cell = row % count, column % count
            distance = np.hypot(column + points[0][cell] - x, row + points[1][cell] - y)
            number = np.where(distance < first, numbers[cell], number)
            first, second = np.minimum(first, distance), np.minimum(second, np.maximum(first, distance))
        return first, (second - first) / 2, number


def _to_line(place: Field) -> Field:
    """The distance to the nearest whole number."""
    return abs(place - np.round(place))


def _rounded(edge: Field, width: float) -> Field:
    """A height that rises from an edge, and is level from `width` on."""
    return width * np.sin(np.clip(edge / width, 0, 1) * np.pi / 2)


def _checker(c: Canvas) -> Layers:
    pair = 2 * c.count / (c.count + c.count % 2)  # An odd number of squares would not tile.
    x, y = (2 * c.below(_to_line(axis / pair - 0.25) * pair, pair / 4) - 1 for axis in (c.x, c.y))
    return (1 - x * y) / 2, 0 * x


def _grid(c: Canvas) -> Layers:
    return c.below(np.minimum(_to_line(c.x), _to_line(c.y)), 0.025), 0 * c.x


def _stripes(c: Canvas) -> Layers:
    return c.below(_to_line(c.x + c.y), 0.25), 0 * c.x


def _dots(c: Canvas) -> Layers:
    to_dot = np.minimum(*(np.hypot(_to_line(c.x + shift), _to_line(c.y + shift)) for shift in (0.25, 0.75)))
    return c.below(to_dot, 0.17), 0 * c.x


def _bricks(c: Canvas) -> Layers:
    row = 2 * c.y
    column = c.x + np.floor(row) % 2 / 2
    edge = np.minimum(_to_line(column), _to_line(row) / 2) + 0.005 * c.noise(6 * c.count)
    mortar = c.below(edge, 0.028)
    brick = 0.13 * c.each(column, row, 2 * c.count) + 0.06 * c.noise(3 * c.count, roughness=3)
    return mortar, (1 - mortar) * brick + 0.16 * c.relief(_rounded(edge - 0.02, 0.04)) + 0.03 * c.noise(80)


def _tiles(c: Canvas) -> Layers:
    edge = np.minimum(_to_line(c.x), _to_line(c.y))
    grout = c.below(edge, 0.025)
    glaze = 0.05 * c.each(c.x, c.y) + 0.025 * c.noise(2 * c.count)
    return grout, (1 - grout) * glaze + 0.14 * c.relief(_rounded(edge - 0.02, 0.05))


def _planks(c: Canvas) -> Layers:
    board = c.each(0 * c.x, c.y)
    along = c.x / c.count + np.floor(c.y) * 0.382 + 0.08 * board
    to_end = _to_line(along) * c.count
    edge = np.minimum(_to_line(c.y), to_end)
    rings = np.sin(2 * np.pi * (4 * c.y + 3 * board + 0.7 * c.noise(1.5, 1.5 * c.count, 0.25)))
    nails = c.below(np.hypot(to_end - 0.16, abs(c.y % 1 - 0.5) - 0.24), 0.035)
    grain = 0.04 * rings + 0.07 * c.noise(3, 20 * c.count) + 0.1 * board
    return np.maximum(c.below(edge, 0.022), 0.7 * nails), grain + 0.12 * c.relief(_rounded(edge - 0.01, 0.06))


def _stone(c: Canvas) -> Layers:
    x, y = (axis + 0.06 * c.noise(1.5 * c.count, roughness=0.3) for axis in (c.x, c.y))
    _, edge, stone = c.cells(x, y, c.count)
    gap, bumps = c.below(edge, 0.028), c.noise(3 * c.count, roughness=2)
    face = 0.12 * stone + 0.05 * bumps - 0.14 * np.exp(-edge * 14)
    return gap, (1 - gap) * face + 0.2 * c.relief(_rounded(edge - 0.02, 0.13)) + 0.03 * c.noise(70)


def _rock(c: Canvas) -> Layers:
    x, y = (axis + 0.13 * c.noise(c.count, roughness=0.6) for axis in (c.x, c.y))
    middle, edge, slab = c.cells(x, y, c.count)
    height = 0.07 * c.noise(1.5 * c.count, roughness=0.7) - 0.7 * middle
    cracks = np.exp(-edge * 45) * np.clip(0.5 + c.noise(c.count), 0, 1)
    return cracks, 0.2 * c.relief(height) + 0.05 * slab + 0.04 * c.noise(50)


def _grass(c: Canvas) -> Layers:
    blades = np.maximum(c.noise(9 * c.count, 2.2 * c.count, 0.3), c.noise(7 * c.count, 3 * c.count, 0.3))
    tips = np.clip(0.2 + 0.3 * c.noise(c.count) + 0.55 * blades, 0, 1)
    return tips, 0.1 * (blades - 0.3) - 0.14 * np.clip(np.roll(blades, c.size // 85, 0) - blades, 0, 1)


def _dirt(c: Canvas) -> Layers:
    middle, _, pebble = c.cells(c.x, c.y, 3 * c.count)
    lump = np.sqrt(np.clip((0.3 * pebble) ** 2 - middle**2, 0, 1)) * (pebble > 0.35)
    height = lump / 3 + 0.012 * c.noise(5 * c.count, roughness=1.5)
    patches = np.clip(0.35 + 0.4 * c.noise(1.5 * c.count, roughness=1.5), 0, 1)
    return patches * (lump == 0), 0.16 * c.relief(height) + 0.5 * lump


def _sand(c: Canvas) -> Layers:
    ripples = np.sin(2 * np.pi * (c.y + 0.35 * c.noise(c.count / 2.5, roughness=0.15)))
    return np.clip(0.35 + 0.25 * ripples + 0.15 * c.noise(c.count), 0, 1), 0.04 * c.noise(110, roughness=3)


def _water(c: Canvas) -> Layers:
    x, y = (axis + 0.14 * c.noise(c.count, roughness=0.15) for axis in (c.x, c.y))
    middle, edge, _ = c.cells(x, y, c.count)
    return np.clip(0.55 * np.exp(-edge * 22) * (0.4 + middle) + 0.35 * middle**2, 0, 1), 0.05 * c.noise(
        c.count, None, 0.3
    )


def _metal(c: Canvas) -> Layers:
    to_x, to_y = _to_line(c.x), _to_line(c.y)
    edge, rivets = np.minimum(to_x, to_y), np.sqrt(np.clip(0.03**2 - (to_x - 0.09) ** 2 - (to_y - 0.09) ** 2, 0, 1))
    brushed = 0.035 * c.noise(2, 90) + 0.04 * c.each(c.x, c.y) + 0.03 * c.noise(2 * c.count, None, 0.3)
    return c.below(edge, 0.009), brushed + 0.3 * c.relief(_rounded(edge, 0.03) + rivets)


def _noise(c: Canvas) -> Layers:
    return np.clip(0.5 + 0.4 * c.noise(c.count, roughness=0.7), 0, 1), 0 * c.x


class Recipe(NamedTuple):
    """A pattern, with its usual count and colours."""

    draw: Callable[[Canvas], Layers]
    across: int
    main: str
    second: str
    shade: float | None
    """When only the main colour is given, the second is so much lighter than it. None keeps the usual one."""


RECIPES: dict[Pattern, Recipe] = {
    "checker": Recipe(_checker, 2, "#e4e6ea", "#9aa1ad", -0.25),
    "grid": Recipe(_grid, 2, "#59616e", "#c9ced6", 0.5),
    "stripes": Recipe(_stripes, 2, "#f2c230", "#2b2b30", -0.4),
    "dots": Recipe(_dots, 2, "#e2574c", "#fff4e6", 0.7),
    "bricks": Recipe(_bricks, 3, "#b0553c", "#cbbfae", None),
    "tiles": Recipe(_tiles, 3, "#6fb1c4", "#e6e4dc", None),
    "planks": Recipe(_planks, 4, "#b98650", "#4d321b", -0.6),
    "stone": Recipe(_stone, 4, "#9a9a98", "#4f4c48", -0.5),
    "rock": Recipe(_rock, 3, "#8a8279", "#443f3a", -0.5),
    "grass": Recipe(_grass, 5, "#4a9238", "#83c04e", 0.25),
    "dirt": Recipe(_dirt, 4, "#8a6340", "#664529", -0.28),
    "sand": Recipe(_sand, 5, "#e8d29c", "#cfb074", -0.14),
    "water": Recipe(_water, 4, "#2b8ccb", "#c4efff", 0.7),
    "metal": Recipe(_metal, 2, "#9aa3ad", "#3b4148", -0.6),
    "noise": Recipe(_noise, 4, "#b9bcc2", "#7d828c", -0.3),
}
