"""Products of bytes, which take half the time of bfloat16 on a CPU with VNNI. They have no autograd."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

_ZERO = 128  # inputs are unsigned, since signed ones have no fast kernel


def _unsigned(x: Tensor) -> Tensor:
    """Takes values in -127..127, and spoils them."""
    return x.round_().to(torch.int8).view(torch.uint8).bitwise_xor_(_ZERO)  # straight to uint8 is slower


def _per_output(weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The weight as bytes, and each output's scale and zero."""
    scale = weight.float().flatten(1).abs().amax(1).clamp(min=1e-12) / 127
    rounded = (weight.flatten(1) / scale[:, None]).round().to(torch.int8).view(weight.shape)
    return rounded, scale, torch.zeros(len(scale), dtype=torch.long)


class ByteLinear:
    """Each token has its own scale, so one outlier spoils no other."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        rounded, scale, zeros = _per_output(weight)
        self._weight, self._bias = (torch.ops.onednn.qlinear_prepack(rounded, None), scale, zeros), bias

    def __call__(self, x: Tensor) -> Tensor:
        rows = x.flatten(0, -2).float()
        scale = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-12) / 127
        product = torch.ops.onednn.qlinear_pointwise(
            _unsigned(rows * (1 / scale)), 1.0, _ZERO, *self._weight, None, 1.0, 0, x.dtype, "none", [], ""
        )
        return torch.addcmul(self._bias, product, scale.to(x.dtype), out=product).unflatten(0, x.shape[:-1])


class ByteConv:
    """A 3x3 convolution. The bytes span each input's own range, so nothing is clipped."""

    def __init__(
        self, weight: Tensor, bias: Tensor | None, stride: int = 1, mirrored: bool = False, relu: bool = False
    ) -> None:
        rounded, scale, zeros = _per_output(weight)
        self._mirrored, self._then = mirrored, "relu" if relu else "none"
        self._geometry = [stride] * 2, [0 if mirrored else 1] * 2, [1, 1], 1  # stride, padding, dilation and groups
        packed = torch.ops.onednn.qconv_prepack(rounded, scale, 1.0, 0, *self._geometry, [1, weight.shape[1], 128, 128])
        self._weight = packed, scale, zeros, None if bias is None else bias.float()

    def __call__(self, x: Tensor) -> Tensor:
        low, high = (end.item() for end in x.permute(0, 2, 3, 1).aminmax())
        if not math.isfinite(high - low):  # bytes can't hold a NaN, and training must see it to roll back
            return self(torch.zeros_like(x)).fill_(math.nan)
        step = (max(high, 0) - min(low, 0)) / 250 + 1e-20
        # Torch rounds the factor to the input's format, so the step has to be the one that it then stands for.
        factor, shift = torch.tensor(1 / step, dtype=x.dtype).item(), round(-min(low, 0) / step) - 125
        values = _unsigned(torch.add(x.new_full((x.shape[1], 1, 1), shift), x, alpha=factor))
        values = F.pad(values, (1, 1, 1, 1), mode="reflect") if self._mirrored else values
        return torch.ops.onednn.qconv_pointwise(
            values, 1 / factor, _ZERO + shift, *self._weight, *self._geometry, 1.0, 0, x.dtype, self._then, [], ""
        )
