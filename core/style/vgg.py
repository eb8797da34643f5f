"""The first ten convolutions of VGG-16, frozen: the eye that the perceptual loss looks through."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from core.hardware import Hardware
from core.int8 import ByteConv
from core.pretrained import IMAGENET_MEAN, IMAGENET_STD, load_some_weights
from core.style.layers import convolve

REPOSITORY = "timm/vgg16.tv_in1k"
_STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21))  # each ends at relu1_2, relu2_2, relu3_3, relu4_3


class _Layer:
    """A convolution and ReLU. Its backward pass is one more convolution, which can use Winograd or bytes too."""

    ahead: Callable[[Tensor], Tensor]
    back: Callable[[Tensor], Tensor]

    def __init__(self, weight: Tensor, bias: Tensor, hardware: Hardware) -> None:
        reverse = weight.flip(2, 3).transpose(0, 1).contiguous()
        if hardware.int8 and weight.shape[1] > 3:
            self.ahead, self.back = ByteConv(weight, bias, relu=True), ByteConv(reverse, None)
        else:
            weight, reverse = hardware.place(weight), hardware.place(reverse)
            bias = bias.to(hardware.device, hardware.dtype)
            self.ahead = lambda x: convolve(x, weight, bias, hardware.winograd, padding=1).relu_()
            self.back = lambda x: convolve(x, reverse, None, hardware.winograd, padding=1)


class _Through(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, layer: _Layer) -> Tensor:
        y, context.layer = layer.ahead(x), layer
        context.save_for_backward(y)
        return y

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.layer.back(torch.ops.aten.threshold_backward(gradient, *context.saved_tensors, 0)), None


def vgg_weights() -> dict[str, Tensor]:
    names = [f"features.{index}.{part}" for stage in _STAGES for index in stage for part in ("weight", "bias")]
    return load_some_weights(REPOSITORY, names)


class Vgg:
    def __init__(self, hardware: Hardware) -> None:
        self.hardware, weights = hardware, vgg_weights()
        self._stages = [
            [
                _Layer(weights[f"features.{index}.weight"], weights[f"features.{index}.bias"], hardware)
                for index in stage
            ]
            for stage in _STAGES
        ]
        self._mean, self._std = torch.tensor([IMAGENET_MEAN, IMAGENET_STD], device=hardware.device)[..., None, None]

    def __call__(self, pictures: Tensor, depth: int) -> list[Tensor]:
        """The activations that end each of the first `depth` stages, for pictures in 0..1."""
        x, found = self.hardware.place((pictures - self._mean) / self._std), []
        for number, stage in enumerate(self._stages[:depth]):
            x = F.max_pool2d(x, 2) if number else x
            for layer in stage:
                x = _Through.apply(x, layer)
            found.append(x)
        return found


load_vgg = cache(Vgg)
