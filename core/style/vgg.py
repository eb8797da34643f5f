"""The first ten convolutions of VGG-16, frozen: the eye that the perceptual loss looks through."""

from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from core.hardware import Hardware
from core.pretrained import IMAGENET_MEAN, IMAGENET_STD, load_some_weights
from core.style.layers import convolve

REPOSITORY = "timm/vgg16.tv_in1k"
_STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21))  # each ends at relu1_2, relu2_2, relu3_3, relu4_3


class _FrozenLayer(torch.autograd.Function):
    """Convolution and ReLU whose backward pass is one more convolution, so that it can use Winograd too."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor, reverse: Tensor, winograd: bool) -> Tensor:
        y = convolve(x, weight, bias, winograd, padding=1).relu_()
        context.save_for_backward(y, reverse)
        context.winograd = winograd
        return y

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None, None]:
        y, reverse = context.saved_tensors
        passed = torch.ops.aten.threshold_backward(gradient, y, 0)
        return convolve(passed, reverse, None, context.winograd, padding=1), None, None, None, None


class Vgg:
    def __init__(self, hardware: Hardware) -> None:
        self.hardware = hardware
        names = [f"features.{index}.{part}" for stage in _STAGES for index in stage for part in ("weight", "bias")]
        weights = load_some_weights(REPOSITORY, names)
        self._layers = {}
        for index in sum(_STAGES, ()):
            weight, bias = weights[f"features.{index}.weight"], weights[f"features.{index}.bias"]
            reverse = hardware.place(weight.flip(2, 3).transpose(0, 1))
            self._layers[index] = hardware.place(weight), bias.to(hardware.device, hardware.dtype), reverse
        self._mean, self._std = torch.tensor([IMAGENET_MEAN, IMAGENET_STD], device=hardware.device)[..., None, None]

    def __call__(self, pictures: Tensor, depth: int) -> list[Tensor]:
        """The activations that end each of the first `depth` stages, for pictures in 0..1."""
        x, found = self.hardware.place((pictures - self._mean) / self._std), []
        for number, stage in enumerate(_STAGES[:depth]):
            x = F.max_pool2d(x, 2) if number else x
            for index in stage:
                x = _FrozenLayer.apply(x, *self._layers[index], self.hardware.winograd)
            found.append(x)
        return found


load_vgg = cache(Vgg)
