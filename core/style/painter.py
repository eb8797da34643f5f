"""A style, ready to paint."""

import copy
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import cast

import cv2
import numpy as np
import torch

from core.errors import ImpastoError
from core.files import StrPath, digest
from core.hardware import Hardware, best_hardware
from core.images import Pixels, resize, to_jpeg
from core.style.card import Card
from core.style.checkpoint import Network, read_style
from core.style.compact import Compact
from core.style.controls import Controls, check_share
from core.style.finishing import enlarge, mix, reduce, with_colours_of
from core.style.layers import MULTIPLE, WHOLE, Window, install, to_pixels, to_tensor, use_bytes
from core.style.shelf import Shelf
from core.style.steady import Steady
from core.style.tiles import paint_in_tiles

_SMALLEST = 32  # mirrored borders need a few cells to mirror
_THUMBNAIL = (200, 150)


@dataclass(frozen=True)
class Draft:
    photo: Pixels
    small: Pixels  # the photo at the size that was painted
    strokes: Pixels
    controls: Controls

    def finish(self, steady: Steady | None = None) -> Pixels:
        painted = enlarge(steady(self.small, self.strokes) if steady else self.strokes, self.small, self.photo)
        painted = with_colours_of(self.photo, painted) if self.controls.keep_colors else painted
        return mix(painted, self.photo, 1 - self.controls.strength)


class Painter(ABC):
    """Anything that paints: a style, or a blend of two."""

    fingerprint: str  # the same for painters that give the same pictures

    @abstractmethod
    def strokes(self, pixels: Pixels) -> Pixels:
        """The network's output at the picture's own resolution."""

    def __call__(
        self, pixels: Pixels, strength: float = 1.0, brush: float | str = "medium", keep_colors: bool = False
    ) -> Pixels:
        """uint8 RGB, height x width x 3, in and out."""
        return self.paint(pixels, Controls(strength, brush, keep_colors))

    def paint(self, pixels: Pixels, controls: Controls, steady: Steady | None = None) -> Pixels:
        return self.draft(pixels, controls).finish(steady)

    def draft(self, pixels: Pixels, controls: Controls) -> Draft:
        """The slow half of painting. Frames can be drafted side by side, then finished in order."""
        if not (
            isinstance(pixels, np.ndarray) and pixels.dtype == np.uint8 and pixels.shape[2:] == (3,) and pixels.size
        ):
            raise ImpastoError("A style paints a NumPy array of uint8 RGB, height x width x 3.")
        pixels = np.ascontiguousarray(pixels)
        small = reduce(pixels, controls.working_size(*pixels.shape[1::-1]))
        return Draft(pixels, small, self.strokes(small), controls)

    def blend(self, other: "Painter", share: float = 0.5) -> "Painter":
        """This style with `share` of another."""
        check_share("blend", share)
        return self if share == 0 else other if share == 1 else _Blend(self, other, share)


class Style(Painter):
    def __init__(self, network: Network, card: Card, hardware: Hardware, fingerprint: str = "") -> None:
        self.card, self.hardware, self.fingerprint = card, hardware, fingerprint
        self.network = copy.deepcopy(network).eval().requires_grad_(False)
        install(self.network, hardware)
        if hardware.int8 and isinstance(network, Compact):  # the classic network loses visibly by it
            use_bytes(self.network)

    def strokes(self, pixels: Pixels, tile: int | None = None) -> Pixels:
        (height, width), border = pixels.shape[:2], self.network.border
        below, beside = (border + max(_SMALLEST - length, -length % MULTIPLE) for length in (height, width))
        pixels = cast(Pixels, cv2.copyMakeBorder(pixels, border, below, border, beside, cv2.BORDER_REFLECT_101))
        if tile or height * width > max(1024, self.network.tile) ** 2:
            painted = paint_in_tiles(self._run, pixels, tile or self.network.tile, self.network.reach)
        else:
            painted = self._run(pixels, WHOLE)
        return np.ascontiguousarray(painted[border : border + height, border : border + width])

    @torch.inference_mode()
    def _run(self, pixels: Pixels, window: Window) -> Pixels:
        return to_pixels(self.network(to_tensor(pixels, self.hardware), window))


class _Blend(Painter):
    def __init__(self, first: Painter, second: Painter, share: float) -> None:
        self._first, self._second, self._share = first, second, share
        self.fingerprint = digest(first.fingerprint, second.fingerprint, share)

    def strokes(self, pixels: Pixels) -> Pixels:
        return mix(self._first.strokes(pixels), self._second.strokes(pixels), self._share)


def load_style(style: StrPath) -> Style:
    """A style by its name, or from a .safetensors file or a classic .pth checkpoint."""
    path = Shelf().resolve(style).resolve()
    status = path.stat()
    return _load(path, digest(path, status.st_size, status.st_mtime_ns), best_hardware())


@lru_cache(maxsize=32)
def _load(path: Path, fingerprint: str, hardware: Hardware) -> Style:
    network, card = read_style(path)
    return Style(network, card, hardware, fingerprint)


def thumbnail(pixels: Pixels) -> bytes:
    height, width = pixels.shape[:2]
    keep_height, keep_width = min(height, width * 3 // 4), min(width, height * 4 // 3)
    top, left = (height - keep_height) // 2, (width - keep_width) // 2
    return to_jpeg(resize(pixels[top : top + keep_height, left : left + keep_width], *_THUMBNAIL), 82)
