"""Runs a network over a picture too large for memory, with the result that one pass would give.

Instance normalization needs each layer's statistics over the whole picture, and they depend on the
layers before. So the tiles are run up to the first normalization, then up to the second, and so on.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from core.images import Pixels
from core.style.layers import EPSILON, MULTIPLE, Norm, Window


class _Measured(Exception):
    """Ends a tile's pass at the first layer whose statistics are not known yet."""

    def __init__(self, norm: Norm, values: Tensor) -> None:
        variance, mean = (v.cpu().double() for v in torch.var_mean(values.float(), (0, 2, 3), correction=0))
        self.norm = norm
        self.sums = torch.stack([torch.ones_like(mean), mean, variance + mean**2]) * values[0, 0].numel()


class _Tile(Window):
    def __init__(self, rows: slice, columns: slice, margin: int, known: dict[Norm, Tensor]) -> None:
        super().__init__(max(0, rows.start - margin), max(0, columns.start - margin))
        self.own = rows, columns
        self.seen = slice(self.top, rows.stop + margin), slice(self.left, columns.stop + margin)
        self.height = 0  # of what is seen, once it has been cut from the picture
        self._known = known

    def inner(self, step: int = 1) -> tuple[slice, ...]:
        origins = self.top, self.left
        return tuple(slice((s.start - o) // step, (s.stop - o) // step) for s, o in zip(self.own, origins, strict=True))

    def normalize(self, x: Tensor, norm: Norm) -> Tensor:
        if norm not in self._known:
            rows, columns = self.inner(self.height // x.shape[2])
            raise _Measured(norm, x[:, :, rows, columns])
        count, total, squares = self._known[norm]
        mean = total / count
        variance = (squares / count - mean**2).clamp(min=0)
        mean, variance = (v.float().to(x.device) for v in (mean, variance))
        return torch.nn.functional.batch_norm(x, mean, variance, norm.weight, norm.bias, eps=EPSILON)


def paint_in_tiles(paint: Callable[[Pixels, Window], Pixels], pixels: Pixels, edge: int, margin: int) -> Pixels:
    known: dict[Norm, Tensor] = {}
    tiles = [_Tile(r, c, margin, known) for r in _cuts(pixels.shape[0], edge) for c in _cuts(pixels.shape[1], edge)]
    painted = np.empty_like(pixels)
    while True:
        sums: dict[Norm, Tensor] = {}
        for tile in tiles:
            piece = pixels[tile.seen]
            tile.height = len(piece)
            try:
                painted[tile.own] = paint(piece, tile)[tile.inner()]
            except _Measured as measured:
                sums[measured.norm] = sums.get(measured.norm, 0) + measured.sums
        if not sums:
            return painted
        known.update(sums)


def _cuts(length: int, edge: int) -> list[slice]:
    marks = np.linspace(0, length // MULTIPLE, -(-length // edge) + 1).round().astype(int) * MULTIPLE
    return [slice(start, stop) for start, stop in pairwise(marks.tolist())]
