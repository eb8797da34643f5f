"""The network of Johnson, Alahi and Fei-Fei (2016), computing the same picture in fewer, denser steps."""

from itertools import product
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from core.style.layers import WHOLE, Conv, DoublingConv, Norm, Window, convolve, convolve_strided, mirror, spread_cells

_CELL = 4


class WideConv(Conv):
    """A 9x9 convolution to or from three channels leaves most of a vector unit idle.

    Over cells of 4x4 pixels, stacked as channels, it is exactly a 3x3 convolution on many channels.
    """

    def forward(self, x: Tensor) -> Tensor:
        if self.training or torch.onnx.is_in_onnx_export():
            return super().forward(x)
        weight, bias = self.cast(x)
        cell = 1 if self.in_channels == 3 and not x.is_contiguous() else _CELL, _CELL
        phases = [F.pad(weight, (c, cell[1] - 1 - c, r, cell[0] - 1 - r)) for r, c in product(*map(range, cell))]
        folded, bias = torch.cat(phases), None if bias is None else bias.repeat(len(phases))
        if cell[0] == 1:  # with channels last, cells of one row are stacked and spread by views alone
            x, folded = (_regroup(part, 3 * _CELL) for part in (mirror(x, _CELL), folded))
            return _regroup(F.conv2d(x, folded, bias), self.out_channels)
        if self.winograd:
            x, folded = (F.pixel_unshuffle(part, _CELL) for part in (mirror(x, _CELL), folded))
            return spread_cells(convolve(x, folded, bias, winograd=True), _CELL)
        return spread_cells(convolve_strided(x, folded, bias, _CELL, _CELL), _CELL)  # the same, without restacking


def _regroup(x: Tensor, channels: int) -> Tensor:
    """Each row's values, cut into pixels of another number of channels."""
    return x.permute(0, 2, 3, 1).reshape(len(x), x.shape[2], -1, channels).permute(0, 3, 1, 2)


class Classic(nn.Module):
    """Takes and gives N x 3 x H x W in 0..1, where H and W are multiples of 4."""

    reach = 64  # how far, in pixels, an output pixel can depend on the input, normalization aside
    border = 0
    tile = 704  # the edge of a piece whose activations fit in memory

    def __init__(self) -> None:
        super().__init__()
        convs = [WideConv(3, 32, 9), Conv(32, 64, 3, 2), Conv(64, 128, 3, 2)]
        convs += [Conv(128, 128, 3) for _ in range(10)]
        convs += [DoublingConv(128, 64, 3), DoublingConv(64, 32, 3), WideConv(32, 3, 9)]
        self.convs = nn.ModuleList(convs)
        self.norms = nn.ModuleList(Norm(conv.out_channels) for conv in convs[:-1])

    def forward(self, x: Tensor, window: Window = WHOLE) -> Tensor:
        def layer(index: int, x: Tensor) -> Tensor:
            return window.normalize(self.convs[index](x), cast(Norm, self.norms[index]))

        x = x * 255
        for index in range(3):
            x = layer(index, x).relu_()
        for index in range(3, 13, 2):
            x = layer(index + 1, layer(index, x).relu_()).add_(x)
        for index in (13, 14):
            x = layer(index, x).relu_()
        return self.convs[15](x) / 255
