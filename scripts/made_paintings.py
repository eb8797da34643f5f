"""Endless paintings for the base to learn from, as twelve real ones would teach it twelve styles.

They are the real ones and photos, reworked at random in the manners that those lack.
"""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from core.images import Pixels

EDGE = 256
Values = NDArray[Any]  # float32, and 0..255 for a picture
_ROWS, _COLUMNS = np.mgrid[:EDGE, :EDGE].astype(np.float32)


class Easel:
    def __init__(self, paintings: list[Pixels], photo: Callable[[int], Pixels], seed: int) -> None:
        self._paintings, self._photo, self._chance = paintings, photo, np.random.default_rng(seed)

    def make(self) -> Pixels:
        if self._happens(0.12):
            return self._detail().astype(np.uint8)
        values = self._worked()
        if self._happens(0.3):  # few paintings are the same all over
            values = np.where(self._field(4)[..., None] > 0, values, self._worked())
        if self._happens(0.3):
            values = self._bent(values)
        if self._happens(0.35):
            softer = cv2.GaussianBlur(values, (0, 0), self._between(0.7, 2.5))
            values = values + (softer - values) * self._chance.choice([1.0, 0.6, -0.6, -1.2]).item()
        if self._happens(0.3):
            values = values + self._field(round(self._between(60, EDGE)))[..., None] * self._between(2, 12)
        return values.clip(0, 255).astype(np.uint8)

    def _worked(self) -> Values:
        manner = self._chance.choice(6, p=[0.36, 0.16, 0.15, 0.1, 0.16, 0.07])
        source = self._detail() if self._happens(0.5 if manner else 0.8) else self._photo(EDGE).astype(np.float32)
        manners = (np.asarray, self._strokes, self._inked, self._cells, self._shapes, self._drawn)
        return manners[manner](self._recoloured(source)).astype(np.float32, copy=False)

    def _detail(self) -> Values:
        """A part of a real painting, at some scale and turn."""
        painting = self._paintings[self._chance.integers(len(self._paintings))]
        turn = self._between(1, 361) if self._happens(0.4) else 0
        centre = self._chance.uniform(0.25, 0.75, 2) * painting.shape[1::-1]
        matrix = cv2.getRotationMatrix2D(centre.tolist(), turn, self._between(0.6, 1.6))
        matrix[:, 2] = matrix[:, 2] + EDGE / 2 - centre
        part = cv2.warpAffine(painting, matrix, (EDGE, EDGE), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        return part[:, :: self._chance.choice([1, -1])].astype(np.float32)

    def _recoloured(self, values: Values) -> Values:
        grey = np.full((3, 3), 1 / 3)
        hue = cv2.Rodrigues(np.full(3, self._chance.normal(0, 0.2 if self._happens(0.5) else 2)))[0]
        matrix = grey + (hue - grey) * (0 if self._happens(0.07) else self._between(0.6, 2.2))
        matrix *= self._between(0.55, 2) * (-1 if self._happens(0.08) else 1)
        light = np.mean(cv2.mean(values)[:3])
        shift = light * (1 - matrix.sum(1)) + self._chance.uniform(-30, 60) + self._chance.normal(0, 10, 3)
        return cv2.transform(values, np.column_stack([matrix, shift])).clip(0, 255)

    def _strokes(self, source: Values) -> Values:
        """Dabs, dots or long strokes, along a flow."""
        width = self._between(2, 14)
        length = width * self._between(0.5, 8)
        count = min(900, round(1.5 * EDGE**2 / (width * (length + width))))
        places, colours = self._sampled(source, count)
        angles = self._field(3)[places[:, 1], places[:, 0]] * self._between(0.2, 2) + self._between(1, 4.14)
        angles += self._chance.normal(0, self._between(0.05, 1), count)
        halves = (length / 2 * np.stack([np.cos(angles), np.sin(angles)], 1)).astype(int)
        canvas, shadow = source.astype(np.uint8), self._chance.uniform(0.2, 0.8) if self._happens(0.3) else 0
        for start, end, colour in zip((places - halves).tolist(), (places + halves).tolist(), colours, strict=True):
            if shadow:
                cv2.line(canvas, start, end, (shadow * colour).tolist(), round(width) + 2)
            cv2.line(canvas, start, end, colour.tolist(), round(width))
        return self._smoothed(canvas, source)

    def _inked(self, source: Values) -> Values:
        """Flat areas that follow the source, as in a print or a poster."""
        soft = cv2.GaussianBlur(source, (0, 0), self._between(1.5, 6))
        tones = cv2.transform(soft, self._chance.normal(0.3, 0.5, (2, 3)))
        steps = ((tones - tones.min()) * (self._between(3, 9) / (np.ptp(tones) + 1))).astype(np.int32)
        return self._filled(9 * steps[..., 0] + steps[..., 1], self._sampled(source, 81)[1], source)

    def _cells(self, source: Values) -> Values:
        """Pieces that fit together, as in a patchwork, tiles or glass."""
        places = self._sampled(source, round(self._between(15, 600)))[0]
        gaps = np.ones((EDGE, EDGE), np.uint8)
        gaps[places[:, 1], places[:, 0]] = 0
        metric = self._chance.choice([cv2.DIST_L1, cv2.DIST_L2, cv2.DIST_C]).item()
        regions = cv2.distanceTransformWithLabels(gaps, metric, 5, labelType=cv2.DIST_LABEL_PIXEL)[1]
        regions = self._bent(regions.astype(np.float32), cv2.INTER_NEAREST).astype(np.int32)
        return self._filled(regions, self._sampled(source, len(places) + 1)[1], source)

    def _shapes(self, source: Values) -> Values:
        """Overlapping polygons, ovals and rings, as in abstract art."""
        places, colours = self._sampled(source, round(self._between(15, 160)))
        regions, roundness = np.zeros((EDGE, EDGE), np.uint8), self._chance.random()
        sizes = np.sort(np.exp(self._chance.uniform(1.5, 4.7, len(places))))[::-1]
        for number, (place, size) in enumerate(zip(places, sizes, strict=True)):
            if self._happens(roundness):
                axes = round(size), round(size * self._between(0.25, 1))
                width = -1 if self._happens(0.7) else round(self._between(2, 10))
                cv2.ellipse(regions, place.tolist(), axes, self._between(1, 181), 0, 360, number, width)
            else:
                corners = place + self._chance.normal(0, size, (self._chance.integers(3, 5), 2))
                cv2.fillPoly(regions, [corners.astype(np.int32)], number)
        return self._filled(regions, colours, source)

    def _drawn(self, source: Values) -> Values:
        """Outlines and hatching on paper."""
        grey, pen = cv2.cvtColor(source, cv2.COLOR_RGB2GRAY), self._between(0.7, 2)
        edges = cv2.GaussianBlur(grey, (0, 0), 1.6 * pen) - cv2.GaussianBlur(grey, (0, 0), pen)
        across = self._chance.normal(0, 1 / pen, 2).tolist()
        hatching = np.sin(across[0] * _ROWS + across[1] * _COLUMNS + self._between(1, 12) * self._field(5)) - grey / 128
        ink = np.maximum(edges / (edges.std() + 0.1) - 0.3, hatching * self._between(0.2, 4) + 0.5).clip(0, 1)
        paper = source + (self._chance.normal(225, 15, 3).astype(np.float32) - source) * self._between(0.5, 1)
        return paper * (1 - self._between(0.3, 1) * ink[..., None])

    def _filled(self, regions: Values, colours: Values, source: Values) -> Values:
        canvas = colours.astype(np.float32).take(regions, 0)
        if self._happens(0.5):  # each region shades from one side to the other
            phases = self._chance.uniform(0, 7, len(colours)).astype(np.float32).take(regions)
            canvas *= (1 + self._between(0.1, 0.5) * np.sin(phases + 2 * self._field(4)))[..., None]
        if self._happens(0.55):
            pen = np.ones((self._chance.integers(2, 5),) * 2, np.uint8)
            borders = cv2.morphologyEx(regions.astype(np.uint16), cv2.MORPH_GRADIENT, pen) > 0
            canvas[borders] = self._chance.uniform(0, 60, 3) + 195 * self._happens(0.15)
        return self._smoothed(canvas, source)

    def _smoothed(self, canvas: Values, source: Values) -> Values:
        """Softens drawn edges as a scan would, and lets some of the source's texture through."""
        soft = cv2.GaussianBlur(canvas.astype(np.float32), (0, 0), self._between(0.45, 0.9))
        return soft + (source - soft) * self._between(0.03, 0.45)

    def _sampled(self, source: Values, count: int) -> tuple[Values, Values]:
        """Random places, and their colours, each mixed a little differently."""
        places = self._chance.integers(EDGE, size=(count, 2))
        lighter, tinted = (self._chance.normal(0, self._between(5, 60), (count, n)) for n in (1, 3))
        return places, (source[places[:, 1], places[:, 0]] + lighter + tinted).clip(0, 255)

    def _bent(self, values: Values, method: int = cv2.INTER_CUBIC) -> Values:
        cells = round(self._between(3, 12))
        depth = self._between(10, 70) / cells
        columns, rows = (plane + depth * self._field(cells) for plane in (_COLUMNS, _ROWS))
        return cv2.remap(values, columns, rows, method, borderMode=cv2.BORDER_REFLECT)

    def _field(self, cells: int) -> Values:
        """Smooth noise, with about `cells` waves across."""
        noise = self._chance.standard_normal((cells, cells), np.float32)
        return cv2.resize(noise, (EDGE, EDGE), interpolation=cv2.INTER_CUBIC)

    def _between(self, low: float, high: float) -> float:
        return float(low * (high / low) ** self._chance.random())

    def _happens(self, share: float) -> bool:
        return self._chance.random() < share
