"""The network of Johnson, Alahi and Fei-Fei (2016), computing the same picture in fewer, denser steps."""

from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from core.style.layers import WHOLE, Conv, DoublingConv, Norm, Window, convolve, mirror

_CELL = 4


class WideConv(Conv):
    """A 9x9 convolution to or from three channels leaves most of a vector unit idle.

    Over cells of 4x4 pixels, stacked as channels, it is exactly a 3x3 convolution on many channels.
    """

    def forward(self, x: Tensor) -> Tensor:
        if self.training or torch.onnx.is_in_onnx_export():
            return super().forward(x)
        weight, bias = self.cast(x)
        phases = [F.pad(weight, (c, 3 - c, r, 3 - r)) for r in range(_CELL) for c in range(_CELL)]
        folded = F.pixel_unshuffle(torch.stack(phases, 1).flatten(0, 1), _CELL)
        bias = None if bias is None else bias.repeat_interleave(_CELL**2)
        return F.pixel_shuffle(convolve(F.pixel_unshuffle(mirror(x, _CELL), _CELL), folded, bias, self.winograd), _CELL)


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
