"""The pictures of a simulated film: a landscape in its mood's colours, where its events happen."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from processing.simulation.clips import Clip
from processing.simulation.shapes import drift

WIDTH, HEIGHT = 640, 360
EVENT_S = 2.2
_SHARPNESS = 2  # still layers are drawn this much larger, then shrunk, to smooth their edges
_RIDGES = 4
_MOTES = 36

Colour = tuple[int, int, int]
# Top of the sky, horizon, nearest hill, and sun or moon.
_PALETTES: dict[str, tuple[Colour, Colour, Colour, Colour]] = {
    "amusing": ((38, 20, 92), (255, 138, 112), (40, 16, 62), (255, 224, 150)),
    "scary": ((5, 8, 20), (52, 74, 98), (4, 7, 13), (200, 212, 226)),
    "relaxed": ((22, 72, 122), (250, 212, 164), (14, 62, 72), (255, 247, 220)),
    "boring": ((104, 112, 122), (186, 190, 194), (74, 82, 88), (214, 216, 216)),
}
_SPARK_COLOURS = ((255, 226, 110), (255, 128, 190), (130, 232, 255))


class SimulatedScene:
    def __init__(self, clip: Clip, seed: int) -> None:
        self._clip, self._seed = clip, seed
        self._top, self._horizon, self._hill, self._light = _PALETTES[clip.mood.condition]
        self._motes = np.random.default_rng(seed).random((_MOTES, 3))
        self._shown = 0, self._backdrop(0)

    def picture(self, time_s: float) -> Image.Image:
        shot = int(np.searchsorted(self._clip.cuts_s, time_s, "right"))
        if shot != self._shown[0]:
            self._shown = shot, self._backdrop(shot)
        frame = self._shown[1].copy()
        pen = ImageDraw.Draw(frame, "RGBA")
        self._draw_weather(pen, time_s)
        for number, event_s in enumerate(self._clip.events_s):
            if 0 <= (progress := (time_s - event_s) / EVENT_S) < 1:
                # Seeded afresh, so that an event keeps its shape from frame to frame.
                rng = np.random.default_rng([self._seed, number])
                _EVENTS[self._clip.mood.event](pen, rng, progress, self._clip.strengths[number])
        return frame

    def _backdrop(self, shot: int) -> Image.Image:
        rng = np.random.default_rng(self._seed + 1000 * shot)
        width, height = WIDTH * _SHARPNESS, HEIGHT * _SHARPNESS
        depth = np.linspace(0, 1.4, height).clip(max=1)[:, None, None] ** 1.6
        sky = Image.fromarray(_mix(self._top, self._horizon, depth)).resize((width, height))
        x, y = rng.uniform(0.2, 0.8) * width, rng.uniform(0.3, 0.42) * height
        glow = Image.new("L", sky.size)
        ImageDraw.Draw(glow).circle((x, y), 0.2 * height, 120)
        sky.paste(self._light, mask=glow.filter(ImageFilter.GaussianBlur(0.1 * height)))
        pen = ImageDraw.Draw(sky, "RGBA")
        pen.circle((x, y), 0.075 * height, self._light)
        for across, down, shine in rng.random((70, 3)):
            star = (255, 255, 255, int(200 * shine * (1 - down)))
            pen.circle((across * width, down * height / 2), 1.6, star)
        columns, spacing = np.linspace(0, width, 200), (0.095, 0.16)[shot % 2]  # far, then near
        for ridge in range(1, _RIDGES + 1):
            shape = drift(rng, columns, width / 4) + 0.22 * drift(rng, columns, width / 20)
            crest = height * (0.88 - (_RIDGES - ridge) * spacing + 0.4 * spacing * shape)
            colour = _mix(self._horizon, self._hill, np.array(ridge / _RIDGES) ** 0.6)
            outline = [(0, height), *zip(columns, crest, strict=True), (width, height)]
            pen.polygon(outline, tuple(colour.tolist()))
        self._draw_captions(pen, width, height)
        return sky.reduce(_SHARPNESS)

    def _draw_captions(self, pen: ImageDraw.ImageDraw, width: int, height: int) -> None:
        pen.text((40, height - 36), self._clip.title, "white", ImageFont.load_default(40), "ls")
        pen.rounded_rectangle((width - 236, 28, width - 28, 80), 26, (0, 0, 0, 120))
        pen.text((width - 132, 54), "SIMULATED", "white", ImageFont.load_default(28), "mm")

    def _draw_weather(self, pen: ImageDraw.ImageDraw, time_s: float) -> None:
        for across, down, nearness in self._motes.tolist():
            if self._clip.mood.event == "lightning":
                fallen = (down + time_s * (0.7 + nearness / 2)) % 1
                x, y = (across - fallen / 8) % 1 * WIDTH, fallen * HEIGHT
                pen.line((x, y, x - 3, y + 14), (190, 205, 225, int(40 + 60 * nearness)))
            else:
                sway = math.sin(time_s * 0.7 + 9 * down)
                x = (across + time_s * 0.006 * (1 + nearness) + 0.01 * sway) % 1 * WIDTH
                y = (0.45 + 0.55 * ((down - time_s * 0.012) % 1)) * HEIGHT
                pen.circle((x, y), 1 + nearness, (*self._light, int(110 + 80 * sway)))


def _mix(start: Colour, end: Colour, share: np.ndarray) -> np.ndarray:
    return (np.array(start) + np.subtract(end, start) * share).astype(np.uint8)


def _firework(pen: ImageDraw.ImageDraw, rng: Generator, progress: float, strength: float) -> None:
    pen.rectangle((0, 0, WIDTH, HEIGHT), (255, 220, 190, int(70 * (1 - progress) ** 6)))
    centre = rng.uniform((0.25, 0.25), (0.75, 0.4)) * (WIDTH, HEIGHT) + (0, 36 * progress**2)
    radius = 130 * strength * (1 - 0.85 * (1 - progress) ** 4)
    for ring, colour in enumerate(_SPARK_COLOURS):
        angles = np.linspace(0, 2 * np.pi, 26, endpoint=False) + rng.normal(0, 0.05, 26)
        rays = np.column_stack([np.cos(angles), np.sin(angles)]) * radius * (1 - 0.28 * ring)
        ink = (*colour, int(255 * (1 - progress**2)))
        for ray in rays:
            pen.line((*(centre + (0.6 + 0.35 * progress) * ray), *(centre + ray)), ink, 2)
            pen.circle(tuple(centre + ray), 2.5, ink)


def _lightning(pen: ImageDraw.ImageDraw, rng: Generator, progress: float, strength: float) -> None:
    """One flash that fades: flicker could harm a photosensitive viewer."""
    fade = (1 - progress) ** 3
    pen.rectangle((0, 0, WIDTH, HEIGHT), (205, 218, 255, int(110 * strength * fade)))
    heights = np.linspace(0, 0.66 * HEIGHT, 15)
    trunk = rng.uniform(0.25, 0.75) * WIDTH + np.cumsum(rng.normal(0, 13, 15))
    branch = trunk[5] + np.append(0, np.cumsum(rng.normal(14, 10, 6)))
    for across, down, thickness in ((trunk, heights, 3), (branch, heights[5:12], 1)):
        path = list(zip(across, down, strict=True))
        pen.line(path, (150, 170, 255, int(110 * fade)), 4 * thickness, "curve")
        pen.line(path, (255, 255, 255, int(255 * (1 - progress))), thickness, "curve")


def _shooting_star(
    pen: ImageDraw.ImageDraw, rng: Generator, progress: float, strength: float
) -> None:
    start, heading = rng.uniform((0.1, 0.05), (0.45, 0.18)) * (WIDTH, HEIGHT), np.array([1, 0.3])
    head = start + 280 * progress * heading
    glow = 1 - progress**3
    for step in range(24):
        near, far = (head - 5 * strength * heading * place for place in (step, step + 1))
        pen.line((*near, *far), (255, 255, 255, int(230 * glow * (1 - step / 24))), 2)
    pen.circle(tuple(head), 9, (255, 255, 255, int(60 * glow)))
    pen.circle(tuple(head), 3.5, (255, 255, 255, int(255 * glow)))


_EVENTS: dict[str, Callable[[ImageDraw.ImageDraw, Generator, float, float], None]] = {
    "firework": _firework,
    "lightning": _lightning,
    "shooting star": _shooting_star,
}
