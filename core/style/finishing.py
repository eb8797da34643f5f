"""What happens to the paint after the network: back to full size, and mixed with the photo."""

from typing import cast

import cv2
import numpy as np

from core.images import Pixels

_DETAIL = 0.8  # how much of the photo's finest detail shows through enlarged paint
_CRISP_FROM, _CRISP_PIXELS = 1.5, 8_000_000


def reduce(photo: Pixels, size: tuple[int, int]) -> Pixels:
    """Area averaging. OpenCV does exact halving many times faster than any other ratio."""
    while photo.shape[1] >= 2 * size[0] and photo.shape[0] >= 2 * size[1]:
        photo = cast(Pixels, cv2.resize(photo, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return photo if photo.shape[1::-1] == size else cast(Pixels, cv2.resize(photo, size, interpolation=cv2.INTER_AREA))


def enlarge(painted: Pixels, small: Pixels, photo: Pixels) -> Pixels:
    """Paint made from `small`, at the size of `photo`, with the detail that `small` could not hold."""
    size = photo.shape[1::-1]
    if painted.shape == photo.shape:
        return painted
    if size[0] >= _CRISP_FROM * painted.shape[1] and 2 * painted[..., 0].size < _CRISP_PIXELS:
        painted = _crisp(painted, min(2.5, size[0] / painted.shape[1]))
    coarse = cv2.resize(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_CUBIC)
    detail = cv2.addWeighted(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), _DETAIL, coarse, -_DETAIL, 128, dst=coarse)
    large = cv2.resize(painted, size, interpolation=cv2.INTER_CUBIC)
    return cast(Pixels, cv2.addWeighted(large, 1, cv2.cvtColor(detail, cv2.COLOR_GRAY2RGB), 1, -128, dst=large))


def _crisp(painted: Pixels, factor: float) -> Pixels:
    """Enlarges and steepens the strokes' edges, never past the colours on either side, so without halos."""
    large = cv2.resize(painted, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)
    steep = cv2.addWeighted(large, 3, cv2.GaussianBlur(large, (7, 7), 0.55 * factor), -2, 0)
    around = np.ones((3, 3), np.uint8)
    return cast(Pixels, cv2.min(cv2.max(steep, cv2.erode(large, around)), cv2.dilate(large, around)))


def mix(first: Pixels, second: Pixels, share: float) -> Pixels:
    """`first`, with `share` of `second`."""
    return first if share == 0 else cast(Pixels, cv2.addWeighted(first, 1 - share, second, share, 0))


def with_colours_of(photo: Pixels, painted: Pixels) -> Pixels:
    planes = cv2.cvtColor(photo, cv2.COLOR_RGB2YCrCb)
    cv2.insertChannel(cv2.cvtColor(painted, cv2.COLOR_RGB2GRAY), planes, 0)
    return cast(Pixels, cv2.cvtColor(planes, cv2.COLOR_YCrCb2RGB, dst=planes))
