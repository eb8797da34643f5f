"""The perceptual loss of Johnson, Alahi and Fei-Fei (2016), in units of its content weight."""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from core.hardware import Hardware
from core.images import Pixels
from core.style.layers import to_tensor
from core.style.vgg import Vgg

CONTENT_WEIGHT, CLASSIC_STYLE_WEIGHT = 1e5, 1e10
FULL_DEPTH = 4
FAST_DEPTH = 3  # relu4_3 is a third of the work and about a hundredth of the loss
_BOLD_ENERGY = 140  # the Gram energy of a painting that the classic weight suits
_MOST_BOOST = 5  # past this a faint painting washes out the edges that the subject is known by


class _Gram(torch.autograd.Function):
    """The gradient of a symmetric loss takes one product, where autograd would take two."""

    @staticmethod
    def forward(context: Any, rows: Tensor) -> Tensor:
        context.save_for_backward(rows)
        return (rows @ rows.mT).float() / rows[0].numel()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        (rows,) = context.saved_tensors
        both = ((gradient + gradient.mT) / rows[0].numel()).to(rows.dtype)
        return both @ rows if rows.is_contiguous() else (rows.mT @ both).mT  # keeps channels last


def gram(features: Tensor) -> Tensor:
    """N x C x H x W to N x C x C: the channels' inner products, over C x H x W."""
    return _Gram.apply(features.flatten(2))


class Losses(NamedTuple):
    content: Tensor
    style: Tensor


class PerceptualLoss:
    """How far a picture is from its photo at relu2_2, and from a painting in Gram matrices.

    Given a stack of paintings, it holds each picture to its own. Every attribute has a row for each painting.
    """

    def __init__(self, vgg: Vgg, paintings: Pixels, style_weight: float | None, depth: int = FAST_DEPTH) -> None:
        self.vgg, device = vgg, vgg.hardware.device
        pictures = to_tensor(paintings, Hardware(device, torch.float32))
        features = vgg(pictures, depth)
        self.grams = [gram(f) for f in features]
        self.means = [f.mean((2, 3), dtype=torch.float32) for f in features]
        self.colours = pictures.flatten(2)[..., ::7]
        self.tone = self.colours.mean(2)
        centred = self.colours - self.tone[..., None]
        variances, axes = torch.linalg.eigh((centred @ centred.mT / centred.shape[2]).cpu())
        spreads = variances.clamp(min=1e-5).sqrt()[:, None]
        self.palette, self.whitening = ((axes * s @ axes.mT).to(device) for s in (spreads / 2, 1 / (spreads + 0.03)))
        # The classic style loss of a blank picture grows with the fourth power of contrast,
        # so a faint painting needs more weight than a bold one to leave a mark.
        energy = _inner(self.grams, self.grams) * (CLASSIC_STYLE_WEIGHT / CONTENT_WEIGHT)
        self.suitable_weight = CLASSIC_STYLE_WEIGHT * (energy / _BOLD_ENERGY).pow(-0.8).clamp(max=_MOST_BOOST)
        self.style_weight = self.suitable_weight if style_weight is None else torch.full_like(energy, style_weight)

    def __call__(self, painted: Tensor, photos: Tensor) -> Losses:
        content, errors = self.errors(painted, photos)
        return Losses(content.mean(), self.weigh(errors, errors).mean())

    def errors(self, painted: Tensor, photos: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Each picture's content loss, and how its Gram matrices differ from the painting's."""
        found = self.vgg(painted, len(self.grams))
        content = F.mse_loss(found[1], self.vgg(photos, 2)[1], reduction="none").mean((1, 2, 3)).float()
        return content, [gram(f) - g for f, g in zip(found, self.grams, strict=True)]

    def weigh(self, first: list[Tensor], second: list[Tensor]) -> Tensor:
        """The weighted inner product of two sets of Gram errors. Of a set with itself, it is the style loss."""
        return _inner(first, second) * (self.style_weight / CONTENT_WEIGHT)


def _inner(first: list[Tensor], second: list[Tensor]) -> Tensor:
    return torch.stack([(a * b).mean((1, 2)) for a, b in zip(first, second, strict=True)]).sum(0)
