"""Drawing the yard and the words over it. Nothing here knows of Pie Host."""

import math
import random
from dataclasses import dataclass

import pygame
from pygame import Color, Rect, Surface, draw
from yard import Item, Moment, Yard

SIZE = WIDTH, HEIGHT = 960, 600
FEET = 462
PLACES = {"traveller": 215, "well": 455, "chest": 585, "gate": 715}
TRAVELLER = 140
PIXELS_A_SECOND = 220
HELP = "Enter: say it      Hold Tab: talk      Down: toss a coin      Up: ring the bell"

INK, PAPER, GOLD, WOOD, STONE, IRON = "#1b1830", "#fbf1dc", "#ffc857", "#7a4a32", "#55506f", "#26223a"


@dataclass
class Words:
    typed: str = ""
    said: str = ""
    reply: str = ""
    deed: str = ""
    error: str = ""
    listening: bool = False
    waiting: bool = False


class Picture:
    def __init__(self, yard: Yard) -> None:
        self.shown = Moment()
        self._unseen = yard.unseen
        self._x = float(PLACES[self.shown.place])
        self._time = self._lift = self._swing = 0.0
        self._backdrop = _backdrop()
        self._large, self._small = pygame.Font(None, 26), pygame.Font(None, 21)

    def ring(self) -> None:
        self._swing = 1

    def draw(self, screen: Surface, words: Words, seconds: float) -> None:
        self._advance(seconds)
        screen.blit(self._backdrop)
        self._props(screen)
        stride = math.sin(self._time * 12) if self._unseen else 0
        facing = 1 if self._x < PLACES[(self._unseen or [self.shown])[0].place] else -1
        _person(screen, TRAVELLER, "#3f8f8b", self.shown.given, facing=1, stride=0)
        _person(screen, self._x, "#c8553d", self.shown.held, facing=facing, stride=stride)
        self._words(screen, words)

    def _advance(self, seconds: float) -> None:
        self._time += seconds
        self._swing = max(0, self._swing - seconds)
        if "gate" in self.shown.opened:
            self._lift = min(1, self._lift + seconds / 1.5)
        if self._unseen:
            goal, step = PLACES[self._unseen[0].place], PIXELS_A_SECOND * seconds
            self._x = pygame.math.clamp(goal, self._x - step, self._x + step)
            if self._x == goal:
                self.shown = self._unseen.popleft()

    def _props(self, screen: Surface) -> None:
        bottom = 430 - 150 * self._lift
        for x in range(772, 880, 20):
            draw.line(screen, IRON, (x, 250), (x, bottom), 5)
        for y in range(int(bottom) - 16, 250, -36):
            draw.line(screen, IRON, (760, y), (884, y), 5)
        is_open = "chest" in self.shown.opened
        draw.rect(screen, "#4a2c20" if is_open else "#935c3d", (610, 392 if is_open else 406, 66, 28), 0, 0, 12, 12)
        draw.rect(screen, WOOD, (610, 422, 66, 30), border_radius=3)
        draw.rect(screen, GOLD, (638, 418, 10, 14), border_radius=2)
        tilt = 12 * self._swing * math.sin(self._time * 22)
        draw.polygon(screen, GOLD, [(78, 322), (90, 322), (98 + tilt, 348), (70 + tilt, 348)])
        draw.aacircle(screen, GOLD, (84, 323), 6)
        for coin in range(min(self.shown.coins, 12)):
            draw.ellipse(screen, GOLD, (272 + coin % 3 * 9, 443 - coin // 3 * 4, 12, 7))
        draw.rect(screen, WOOD, (266, 448, 42, 14), 0, 0, 0, 0, 12, 12)

    def _words(self, screen: Surface, words: Words) -> None:
        dots = "." * (1 + int(self._time * 3) % 3)
        if words.said:
            self._bubble(screen, words.said, TRAVELLER, "#cfe8e4", 200)
        if reply := words.reply.strip() or (dots if words.waiting else ""):
            self._bubble(screen, reply, self._x, PAPER, 340, leftmost=270)
        draw.rect(screen, INK, (0, 505, WIDTH, 95))
        box = draw.rect(screen, "#c8553d" if words.listening else "#2e2a4a", (24, 520, 912, 40), border_radius=10)
        line = f"Listening{dots}" if words.listening else words.typed or "Say something to Mara"
        typed = _text(self._large, line, PAPER if words.typed or words.listening else "#8d87ad")
        screen.blit(typed, (box.x + 14, box.y + 11), (max(0, typed.width - 884), 0, 884, 30))
        screen.blit(_text(self._small, HELP, "#8d87ad"), (26, 572))
        deed = _text(self._small, words.deed[:44], GOLD)
        screen.blit(deed, deed.get_rect(topright=(934, 572)))
        if words.error:
            error = _text(self._small, words.error[:600], PAPER, 880)
            draw.rect(screen, "#8f2d3b", (24, 16, 912, error.height + 24), border_radius=10)
            screen.blit(error, (40, 28))

    def _bubble(self, screen: Surface, text: str, x: float, color: str, width: int, leftmost: int = 16) -> None:
        words = _text(self._large, text if len(text) <= 300 else f"...{text[-300:]}", INK, width)
        box = words.get_rect(midbottom=(x, 290)).inflate(28, 22).clamp(Rect(leftmost, 0, WIDTH - leftmost - 16, 310))
        root = pygame.math.clamp(x, box.left + 20, box.right - 20)
        draw.polygon(screen, color, [(root - 9, box.bottom - 1), (root + 9, box.bottom - 1), (x, box.bottom + 26)])
        draw.rect(screen, color, box, border_radius=14)
        screen.blit(words, words.get_rect(center=box.center))


def _text(font: pygame.Font, text: str, color: str, width: int = 0) -> Surface:
    """A model may write anything, and pygame refuses a null and text that has no width."""
    return font.render(
        "".join(each for each in text if each.isprintable() or each == "\n") + " ", True, color, None, width
    )


def _glow(screen: Surface, x: float, y: float, radius: int) -> None:
    light = Surface((2 * radius, 2 * radius))
    for ring in range(radius, 0, -2):
        draw.circle(light, Color("black").lerp("#80501c", (1 - ring / radius) ** 2), (radius, radius), ring)
    screen.blit(light, (x - radius, y - radius), special_flags=pygame.BLEND_RGB_ADD)


def _person(screen: Surface, x: float, cloak: str, items: tuple[Item, ...], *, facing: int, stride: float) -> None:
    y = FEET - 3 * abs(stride)
    draw.ellipse(screen, "#2b2540", (x - 30, FEET - 6, 60, 13))
    for side in -1, 1:
        draw.line(screen, INK, (x + 8 * side, y - 24), (x + (8 + 9 * stride) * side, FEET), 8)
    body = [(x - 14, y - 86), (x + 14, y - 86), (x + 27, y - 18), (x - 27, y - 18)]
    draw.polygon(screen, cloak, body)
    draw.aalines(screen, cloak, True, body)
    draw.line(screen, Color(cloak).lerp(INK, 0.5), (x - 20, y - 52), (x + 20, y - 52), 5)
    draw.aacircle(screen, cloak, (x, y - 98), 22)
    draw.aacircle(screen, "#f2c9a0", (x + 5 * facing, y - 96), 14)
    for eye in 3, 12:
        draw.aacircle(screen, INK, (x + eye * facing, y - 98), 2)
    if "key" in items:
        draw.aacircle(screen, GOLD, (x - 8 * facing, y - 47), 5, 2)
        draw.lines(
            screen, GOLD, False, [(x - 8 * facing, y - 43), (x - 8 * facing, y - 29), (x - 2 * facing, y - 29)], 3
        )
    if "lantern" in items:
        lantern = Rect(0, 0, 16, 22).move_to(center=(x + 33 * facing, y - 46))
        draw.line(screen, cloak, (x + 10 * facing, y - 74), lantern.midtop, 7)
        draw.rect(screen, GOLD, lantern, border_radius=4)
        draw.rect(screen, IRON, lantern, 2, 4)
        _glow(screen, *lantern.center, 80)


def _backdrop() -> Surface:
    """All that never moves."""
    scene, dice = Surface(SIZE), random.Random(7)
    for y in range(430):
        draw.line(scene, Color("#191a40").lerp("#e58f65", (y / 430) ** 2), (0, y), (WIDTH, y))
    for _ in range(70):
        draw.aacircle(scene, "#d9d4f0", (dice.randrange(WIDTH), dice.randrange(190)), dice.choice((1, 1, 1.5)))
    draw.aacircle(scene, PAPER, (470, 92), 30)
    for color, level, wave in ("#7a5578", 335, 130), ("#54436b", 375, 85):
        ridge = [(x, level + 22 * math.sin(x / wave + level)) for x in range(0, WIDTH + 1, 8)]
        draw.polygon(scene, color, [(0, 430), *ridge, (WIDTH, 430)])
    draw.rect(scene, "#3a3352", (0, 430, WIDTH, 80))
    for _ in range(60):
        draw.ellipse(scene, "#453d60", (dice.randrange(WIDTH), dice.randrange(436, 498), dice.randrange(14, 34), 6))

    draw.rect(scene, STONE, (690, 150, 270, 280))
    for x in range(690, WIDTH, 48):
        draw.rect(scene, STONE, (x, 124, 30, 28))
    for _ in range(46):
        brick = (694 + 33 * dice.randrange(8), 160 + 19 * dice.randrange(14), 30, 15)
        draw.rect(scene, dice.choice(("#4b4665", "#615b7d")), brick, border_radius=3)
    draw.rect(scene, "#3d3856", (748, 238, 148, 192), 0, 0, 16, 16)
    draw.rect(scene, "#f0b46a", (760, 250, 124, 180))
    for x, top in (760, 356), (802, 330), (846, 366):
        draw.polygon(scene, "#c27f58", [(x, 429), (x, top), (x + 19, top - 22), (x + 37, top), (x + 37, 429)])
    for x in 722, 922:
        draw.line(scene, IRON, (x, 290), (x, 316), 5)
        draw.aacircle(scene, GOLD, (x, 284), 7)
        _glow(scene, x, 284, 70)

    for x in 352, 412:
        draw.line(scene, WOOD, (x, 350), (x, 410), 6)
    draw.line(scene, "#c9b79c", (382, 350), (382, 410), 2)
    draw.polygon(scene, "#8f4438", [(334, 356), (382, 324), (430, 356)])
    draw.rect(scene, STONE, (344, 408, 76, 42), border_radius=4)
    draw.rect(scene, "#6d678c", (339, 402, 86, 12), border_radius=4)
    draw.lines(scene, WOOD, False, [(50, 452), (50, 312), (96, 312)], 7)
    return scene
