"""From ResNet-50's activations to word space: ConSE, and a trained head that keeps ConSE's open vocabulary."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from core.pretrained import open_weights
from core.search.backbone import POOLED, REPOSITORY
from core.search.vectors import Vectors

_LIKELIEST = 10
_HIDDEN, _DROPOUT = 1024, 0.2
_TEMPERATURE = 1.5  # softens the classifier, whose binary training makes it overconfident
_GATE_WIDTH = 0.08
_UNFAMILIAR_SHARE = 0.04  # of the training photos, which sets the gate's midpoint


class Conse:
    """The likeliest ImageNet classes' word vectors, weighted by probability (Norouzi et al., 2014)."""

    def __init__(self, class_vectors: Vectors) -> None:
        file = open_weights(REPOSITORY)
        self._weight, self._bias = file.get_tensor("fc.weight"), file.get_tensor("fc.bias")
        self._classes = torch.from_numpy(class_vectors)

    def __call__(self, activations: Tensor) -> Tensor:
        scores, classes = F.linear(activations[:, POOLED:], self._weight, self._bias).topk(_LIKELIEST)
        return F.normalize(((scores / _TEMPERATURE).softmax(1)[..., None] * self._classes[classes]).sum(1))


class Head(nn.Module):
    """DeViSE's head, behind a gate.

    A head trained on a few classes pulls every photo onto one of them. So it is trusted only as far
    as a photo resembles the class that it names, and ConSE places the rest.
    """

    words: Tensor  # each class's word vector
    prototypes: Tensor  # each class's mean activations
    midpoint: Tensor

    def __init__(self, classes: int, dimensions: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.BatchNorm1d(2 * POOLED),
            nn.Dropout(_DROPOUT),
            nn.Linear(2 * POOLED, _HIDDEN),
            nn.ReLU(),
            nn.BatchNorm1d(_HIDDEN),
            nn.Dropout(_DROPOUT),
            nn.Linear(_HIDDEN, dimensions),
        )
        self.register_buffer("words", torch.zeros(classes, dimensions))
        self.register_buffer("prototypes", torch.zeros(classes, POOLED))
        self.register_buffer("midpoint", torch.zeros(()))

    def forward(self, activations: Tensor) -> Tensor:
        """The plain head, as published."""
        return F.normalize(self.layers(activations))

    def gated(self, activations: Tensor, conse: Conse) -> Tensor:
        plain = self(activations)
        named = (plain @ self.words.T).argmax(1)
        resemblance = (self._traits(activations) * self.prototypes[named]).sum(1, keepdim=True)
        trust = torch.sigmoid((resemblance - self.midpoint) / _GATE_WIDTH)
        return F.normalize(torch.lerp(conse(activations), plain, trust))

    def calibrate(self, activations: Tensor, classes: Tensor) -> None:
        traits = self._traits(activations)
        sums = torch.zeros_like(self.prototypes).index_add_(0, classes, traits)
        self.prototypes = F.normalize(sums)
        among_others = (traits * F.normalize(sums[classes] - traits)).sum(1)  # a photo must not vouch for itself
        self.midpoint = torch.tensor(float(np.quantile(among_others.numpy(), _UNFAMILIAR_SHARE)))

    def _traits(self, activations: Tensor) -> Tensor:
        return F.normalize(activations[:, POOLED:].clamp(min=0).sqrt())
