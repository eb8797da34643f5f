"""Impasto's own style network: about a ninth of the classic network's arithmetic."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from core.style.layers import WHOLE, Conv, DoublingConv, Norm, Window

GRAIN_PERIOD = 512


@dataclass(frozen=True)
class Shape:
    half: int = 32  # channels at 1/2, 1/4 and 1/8 of the picture's resolution
    quarter: int = 64
    eighth: int = 96
    coarse_blocks: int = 1  # residual blocks at 1/8 and at 1/4
    fine_blocks: int = 2


@lru_cache(maxsize=4)
def _grain(device: torch.device, dtype: torch.dtype) -> Tensor:
    """Fixed, smooth noise from which flat areas grow strokes, so that they need not amplify the camera's noise."""
    # NumPy promises never to change this generator's stream, so style files need not store it.
    noise = np.random.RandomState(0).standard_normal((GRAIN_PERIOD, GRAIN_PERIOD))
    for axis in (0, 1) * 3:
        noise = np.roll(noise, -1, axis) + 2 * noise + np.roll(noise, 1, axis)
    return torch.from_numpy(noise / noise.std()).to(dtype).to(device)


def _with_grain(x: Tensor, window: Window) -> Tensor:
    (height, width), top, left = x.shape[2:], window.top % GRAIN_PERIOD, window.left % GRAIN_PERIOD
    grain = _grain(x.device, x.dtype).repeat((top + height) // GRAIN_PERIOD + 1, (left + width) // GRAIN_PERIOD + 1)
    joined = F.pad(x, (0, 0, 0, 0, 0, 1))  # unlike cat, this keeps channels last
    joined[:, 3].copy_(grain[top : top + height, left : left + width])
    return joined


def _activate(x: Tensor) -> Tensor:
    return F.silu(x, inplace=not x.requires_grad)  # trains to a lower loss than ReLU, and leaves no dead channels


class Stage(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1, size: int = 3) -> None:
        super().__init__()
        self.conv = Conv(inputs, outputs, size, stride, bias=False)
        self.norm = Norm(outputs)

    def forward(self, x: Tensor, window: Window) -> Tensor:
        return _activate(window.normalize(self.conv(x), self.norm))


class Rise(nn.Module):
    """Doubles the resolution: each cell adds its own term to each of the 2x2 cells of `skip` that it covers."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = Conv(inputs, 4 * outputs, 1, bias=False)
        self.norm = Norm(outputs)
        with torch.no_grad():  # four equal terms to begin with, so that it starts with no grid
            self.conv.weight.copy_(self.conv.weight[:outputs].repeat(4, 1, 1, 1))

    def forward(self, x: Tensor, skip: Tensor, window: Window) -> Tensor:
        count, _, height, width = x.shape
        # As views with channels last, the pixel shuffle costs nothing on top of the addition.
        terms = self.conv(x).permute(0, 2, 3, 1).view(count, height, width, 2, 2, -1).transpose(2, 3)
        x = skip.permute(0, 2, 3, 1).view(count, height, 2, width, 2, -1)
        x = x.add_(terms) if torch.is_inference_mode_enabled() else x + terms
        return _activate(window.normalize(x.view(count, 2 * height, 2 * width, -1).permute(0, 3, 1, 2), self.norm))


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = Stage(channels, channels)
        self.second = Conv(channels, channels, 3)

    def forward(self, x: Tensor, window: Window) -> Tensor:
        return self.second(self.first(x, window)).add_(x)


class Output(DoublingConv):
    """Paints in the painting's own colour axes, so a new painting's palette is right before any training."""

    exact_rim = False
    palette: Tensor
    tone: Tensor

    def __init__(self, inputs: int) -> None:
        super().__init__(inputs, 3, 3)
        self.register_buffer("palette", torch.eye(3) / 8)
        self.register_buffer("tone", torch.full((3,), 0.5))

    def cast(self, x: Tensor) -> tuple[Tensor, Tensor]:
        assert self.bias is not None
        weight = torch.einsum("oc,ciyx->oiyx", self.palette, self.weight)
        return weight.to(x.dtype), (self.palette @ self.bias + self.tone).to(x.dtype)


class Compact(nn.Module):
    """Takes and gives N x 3 x H x W in 0..1, where H and W are multiples of 8."""

    border = 8  # painted round the picture and cut off, since training dulls the outermost pixels
    tile = 1152  # the edge of a piece whose activations fit in memory

    def __init__(self, shape: Shape = Shape()) -> None:
        super().__init__()
        self.shape = shape
        self.stem = Stage(4, shape.half, 2, size=4)
        self.to_quarter = Stage(shape.half, shape.quarter, 2)
        self.to_eighth = Stage(shape.quarter, shape.eighth, 2)
        self.coarse = nn.ModuleList(Block(shape.eighth) for _ in range(shape.coarse_blocks))
        self.from_eighth = Rise(shape.eighth, shape.quarter)
        self.fine = nn.ModuleList(Block(shape.quarter) for _ in range(shape.fine_blocks))
        self.from_quarter = Rise(shape.quarter, shape.half)
        self.output = Output(shape.half)

    @property
    def reach(self) -> int:
        """How far, in pixels, an output pixel can depend on the input, normalization aside."""
        return 24 + 16 * self.shape.coarse_blocks + 8 * self.shape.fine_blocks

    def forward(self, x: Tensor, window: Window = WHOLE) -> Tensor:
        half = self.stem(_with_grain(x.sub(0.45).mul_(4), window), window)
        quarter = self.to_quarter(half, window)
        x = self.to_eighth(quarter, window)
        for block in self.coarse:
            x = block(x, window)
        x = self.from_eighth(x, quarter, window)
        for block in self.fine:
            x = block(x, window)
        return self.output(self.from_quarter(x, half, window))
