"""The pieces that both style networks are built from."""

from itertools import product

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from core.hardware import Hardware
from core.images import Pixels
from core.int8 import ByteConv

EPSILON = 1e-5
MULTIPLE = 8  # a network takes heights and widths that are multiples of this


def convolve(x: Tensor, weight: Tensor, bias: Tensor | None, winograd: bool, padding: int = 0) -> Tensor:
    """A stride-1 convolution. Winograd's transforms only pay for 3x3 kernels on many channels."""
    if winograd and weight.shape[2] == 3 and min(weight.shape[:2]) >= 16:
        return torch._nnpack_spatial_convolution(x, weight, bias, [padding, padding])
    return F.conv2d(x, weight, bias, padding=padding)


def mirror(x: Tensor, margin: int) -> Tensor:
    return F.pad(x, (margin,) * 4, mode="reflect") if margin else x


def convolve_strided(x: Tensor, weight: Tensor, bias: Tensor | None, stride: int, margin: int) -> Tensor:
    """Over a mirrored border, which only the outermost results may see. Redoing those saves copying a large input."""
    if x.shape[1] < 16 or not torch.is_inference_mode_enabled():
        return F.conv2d(mirror(x, margin), weight, bias, stride)
    y = F.conv2d(x, weight, bias, stride, margin)
    for axis, end in product((2, 3), (0, -1)):
        strip = mirror(x.narrow(axis, 2 * stride * end, 2 * stride), margin)
        y.select(axis, end).copy_(F.conv2d(strip, weight, bias, stride).select(axis, end))
    return y


def spread_cells(x: Tensor, cell: int) -> Tensor:
    """A pixel shuffle for channels ordered by row, column and output, which with channels last moves whole runs."""
    count, _, height, width = x.shape
    cells = x.view(count, cell, cell, -1, height, width)
    if x.is_contiguous():
        return cells.permute(0, 3, 4, 1, 5, 2).reshape(count, -1, cell * height, cell * width)
    return cells.permute(0, 4, 1, 5, 2, 3).reshape(count, cell * height, cell * width, -1).permute(0, 3, 1, 2)


class Conv(nn.Conv2d):
    """Mirrors the border, since zeros there tempt a network to paint a frame."""

    winograd = False
    in_bytes: ByteConv | None = None

    def forward(self, x: Tensor) -> Tensor:
        if self.in_bytes:
            return self.in_bytes(x)
        margin, (weight, bias) = (self.kernel_size[0] - 1) // 2, self.cast(x)
        if self.stride == (1, 1):
            return convolve(mirror(x, margin), weight, bias, self.winograd)
        return convolve_strided(x, weight, bias, self.stride[0], margin)

    def cast(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        """Training keeps float32 weights whatever the pictures' format."""
        return self.weight.to(x.dtype), None if self.bias is None else self.bias.to(x.dtype)


class DoublingConv(Conv):
    """Nearest 2x upsampling then a 3x3 convolution, computed exactly at the low resolution.

    Each output pixel sees only 2x2 distinct inputs, so this takes 4/9 of the work. Unlike a free
    pixel shuffle it keeps a flat area flat, and so cannot draw a grid.
    """

    exact_rim = True  # where the outermost pixels are cut off anyway, a copy for their sake is wasted

    def forward(self, x: Tensor) -> Tensor:
        weight, bias = self.cast(x)
        for axis in (-1, -2):  # in each of the two phases, two of the three taps fall on one input
            first, middle, last = weight.split(1, axis)
            weight = torch.stack([torch.cat([first + middle, last], axis), torch.cat([first, middle + last], axis)])
        folded = weight.flatten(0, 2)
        bias = None if bias is None else bias.repeat(4)
        if self.exact_rim or self.training:
            x = F.conv2d(F.pad(x, (1, 1, 1, 1), mode="replicate"), folded, bias)
        else:
            x = F.conv2d(x, folded, bias, padding=1)
        if self.out_channels < 16 or x.is_contiguous() or not torch.is_inference_mode_enabled():
            return spread_cells(x, 2)[..., 1:-1, 1:-1]
        return _spread_within_rim(x.permute(0, 2, 3, 1).unflatten(3, (2, 2, -1))).permute(0, 3, 1, 2)


def _spread_within_rim(cells: Tensor) -> Tensor:
    """N x H x W x 2 x 2 x C as pixels, less the outermost, in one copy where spreading and cropping take two."""
    count, height, width, _, _, channels = cells.shape
    pixels = cells.new_empty(count, 2 * height - 2, 2 * width - 2, channels)
    for rows, halves in ((pixels[:, ::2], cells[:, :-1, :, 1]), (pixels[:, 1::2], cells[:, 1:, :, 0])):
        rows[:, :, 0], rows[:, :, -1] = halves[:, :, 0, 1], halves[:, :, -1, 0]
        rows[:, :, 1:-1].unflatten(2, (-1, 2)).copy_(halves[:, :, 1:-1])
    return pixels


class Norm(nn.Module):
    """The scale and shift of an instance normalization. A `Window` supplies the statistics."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels = channels
        self.weight = nn.Parameter(torch.ones(channels))
        self.bias = nn.Parameter(torch.zeros(channels))


class Window:
    """The part of a picture that a network is given: here the whole of it, in `tiles` a piece."""

    def __init__(self, top: int = 0, left: int = 0) -> None:
        self.top, self.left = top, left

    def normalize(self, x: Tensor, norm: Norm) -> Tensor:
        # Both are instance normalization, by kernels that keep channels last. On a CPU the first is many times
        # faster backwards and on small pictures, and the second is a little faster otherwise.
        alone = x.is_cpu and len(x) == 1 and not torch.onnx.is_in_onnx_export()
        if alone and (x.requires_grad or x[0, 0].numel() < 1024):
            return F.batch_norm(x, None, None, norm.weight.float(), norm.bias.float(), True, eps=EPSILON)
        return F.group_norm(x, norm.channels, norm.weight.to(x.dtype), norm.bias.to(x.dtype), EPSILON)


WHOLE = Window()


def install(network: nn.Module, hardware: Hardware) -> None:
    """Moves a network to the hardware and lets its convolutions use the method that is fastest there."""
    network.to(hardware.device, memory_format=hardware.layout)  # type: ignore[call-overload]
    for layer in network.modules():
        if isinstance(layer, Conv):
            layer.winograd = hardware.winograd


def use_bytes(network: nn.Module) -> None:
    """Lets the convolutions that are wide enough to gain from it multiply bytes. The network can't then be trained."""
    for layer in network.modules():
        if type(layer) is Conv and layer.kernel_size[0] == 3 and layer.in_channels >= 64:
            layer.in_bytes = ByteConv(layer.weight, layer.bias, layer.stride[0], mirrored=True)


def to_tensor(pixels: Pixels, hardware: Hardware) -> Tensor:
    """Height x width x 3 bytes, or a stack of such, as N x 3 x H x W in 0..1."""
    stack = torch.from_numpy(np.require(pixels, requirements=["C", "W"])).reshape(-1, *pixels.shape[-3:])
    return hardware.place(stack.to(hardware.device).permute(0, 3, 1, 2)).div_(255)


def to_pixels(x: Tensor) -> Pixels:
    # Narrowing in place before the one reordering copy keeps that copy to a byte a value.
    return x[0].float().mul(255).add_(0.5).clamp_(0, 255).byte().permute(1, 2, 0).contiguous().cpu().numpy()
