"""The perceptual loss of Johnson, Alahi and Fei-Fei (2016), in units of its content weight."""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from core.images import Pixels
from core.style.layers import to_tensor
from core.style.vgg import Vgg

CONTENT_WEIGHT, CLASSIC_STYLE_WEIGHT = 1e5, 1e10
FULL_DEPTH = 4
FAST_DEPTH = 3  # relu4_3 is a third of the work and about a hundredth of the loss
_BOLD_ENERGY = 140  # the Gram energy of a painting that the classic weight suits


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
    """How far a picture is from its photo at relu2_2, and from one painting in Gram matrices."""

    def __init__(self, vgg: Vgg, painting: Pixels, style_weight: float | None, depth: int = FAST_DEPTH) -> None:
        self.vgg = vgg
        picture = to_tensor(painting, vgg.hardware)
        self.grams = [gram(features) for features in vgg(picture, depth)]
        colours = torch.from_numpy(painting.reshape(-1, 3).T / 255)
        variances, axes = torch.linalg.eigh(torch.cov(colours))
        self.palette = (axes * variances.clamp(min=1e-5).sqrt() @ axes.T / 2).float().to(picture.device)
        self.colours = colours[:, ::7].float().to(picture.device)
        self.tone = colours.mean(1).float().to(picture.device)
        self.style_weight = self.suitable_weight() if style_weight is None else style_weight

    def energy(self) -> float:
        """The classic style loss of a blank picture; it grows with the fourth power of contrast."""
        return sum(g.square().mean().item() for g in self.grams) * CLASSIC_STYLE_WEIGHT / CONTENT_WEIGHT

    def suitable_weight(self) -> float:
        """Faint paintings need more weight than bold ones to leave a mark."""
        return float(CLASSIC_STYLE_WEIGHT * min(60, (_BOLD_ENERGY / max(self.energy(), 1e-3)) ** 0.8))

    def __call__(self, painted: Tensor, photos: Tensor) -> Losses:
        content, errors = self.errors(painted, photos)
        return Losses(content, self.weigh(errors, errors))

    def errors(self, painted: Tensor, photos: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The content loss, and how each Gram matrix differs from the painting's."""
        found = self.vgg(painted, len(self.grams))
        content = F.mse_loss(found[1], self.vgg(photos, 2)[1]).float()
        return content, [gram(f) - g for f, g in zip(found, self.grams, strict=True)]

    def weigh(self, first: list[Tensor], second: list[Tensor]) -> Tensor:
        """The weighted inner product of two sets of Gram errors. Of a set with itself, it is the style loss."""
        product = torch.stack([(a * b).mean() for a, b in zip(first, second, strict=True)]).sum()
        return product * (self.style_weight / CONTENT_WEIGHT)
