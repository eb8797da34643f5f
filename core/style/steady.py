"""Keeps paint from flickering where the scene stands still, and repaints at once where it moves."""

from typing import cast

import cv2
import numpy as np

from core.images import Pixels
from core.style.finishing import reduce

_CELL = 4  # motion is judged on cells of this many pixels a side, which averages sensor noise away
_REFRESH = 0.1  # the share of new paint where nothing moves, so that stale strokes always fade
_NOISE_RANGE = (3.0, 9.0)  # levels of change that count as noise; the cap keeps a pan from passing as noise
_SPREAD = np.ones((7, 7), np.uint8)  # a moving edge changes the strokes around it too


class Steady:
    """One for each stream of frames."""

    def __init__(self) -> None:
        self._scene = np.empty(0, np.float32)  # what the paint on show is a picture of
        self._shown: Pixels | None = None

    def __call__(self, frame: Pixels, painted: Pixels) -> Pixels:
        height, width = frame.shape[:2]
        cells = reduce(frame, (max(1, width // _CELL), max(1, height // _CELL))).astype(np.float32)
        if self._shown is None or self._shown.shape != painted.shape:
            self._scene, self._shown = cells, painted
            return painted
        # Against the scene as last painted, not the last frame, so that slow motion adds up and is seen.
        change = cells - self._scene
        red, green, blue = cv2.split(np.abs(change))
        amount = cv2.max(cv2.max(red, green), blue)
        noise = float(np.clip(2.5 * np.median(amount[::4, ::4]), *_NOISE_RANGE))
        moving = cv2.blur(cv2.dilate(np.clip(amount / noise - 1, 0, 1), _SPREAD), (3, 3))
        fresh = np.maximum(moving, np.float32(_REFRESH))
        self._scene += fresh[..., None] * change
        weights = cv2.resize(fresh, (width, height))
        self._shown = cast(Pixels, cv2.blendLinear(painted, self._shown, weights, 1 - weights))
        return self._shown
