"""Brings any painting to the size at which its strokes are learned."""

import numpy as np

from core.errors import ImpastoError
from core.images import Pixels, Source, read_picture, resize

USUAL_SIZE, SIZE_RANGE = 448, (64, 1024)  # the painting's short edge
_TINY = 192  # below this a painting is enlarged, or it would hold too few strokes to measure
_WIDEST = 2  # long edge over short edge


def read_painting(source: Source, style_size: int | None = None) -> Pixels:
    if style_size is not None and not SIZE_RANGE[0] <= style_size <= SIZE_RANGE[1]:
        raise ImpastoError(f"The style size must be from {SIZE_RANGE[0]} to {SIZE_RANGE[1]} pixels, not {style_size}.")
    picture = read_picture(source, style_size or USUAL_SIZE)
    pixels = picture.on_white()
    if picture.alpha is not None:  # the empty margin round a cut-out is no part of its style
        rows, columns = np.nonzero(picture.alpha)
        pixels = pixels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1] if len(rows) else pixels
    pixels = _sample_panorama(pixels)
    if np.ptp(pixels.reshape(-1, 3), axis=0).max() < 3:
        raise ImpastoError("The painting is one flat colour, so it has no style to learn.")
    height, width = pixels.shape[:2]
    scale = (style_size or max(_TINY, min(height, width))) / min(height, width)
    return resize(pixels, round(width * scale), round(height * scale))


def _sample_panorama(pixels: Pixels) -> Pixels:
    """Evenly spaced strips of a very long painting, at the same scale, which bounds time and memory."""
    axis = int(pixels.shape[1] > pixels.shape[0])
    long, short = pixels.shape[axis], pixels.shape[1 - axis]
    if long <= _WIDEST * short or short < 2:
        return pixels if long <= _WIDEST * short else pixels.take([0, long // 2], axis)
    starts = np.linspace(0, long - short // 2, 2 * _WIDEST).astype(int)
    return pixels.take((starts[:, None] + np.arange(short // 2)).ravel(), axis)
