"""The starting point of every new style: a network that looks at a painting and writes a style network for it.

Each convolution is a shared weight plus a mix of learned rank-one terms. The mix, and every scale and bias,
is predicted from the painting's VGG statistics, its colours and the style weight.
"""

import copy
import math
from dataclasses import asdict
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from core.paths import ASSETS
from core.style.compact import Compact, Shape
from core.style.layers import Window
from core.style.loss import CLASSIC_STYLE_WEIGHT, FAST_DEPTH, PerceptualLoss
from core.tensorfile import FileFormat

BASE_FILE = ASSETS / "base.safetensors"
_FORMAT = FileFormat("base", 2)
_STATISTICS, _TRAITS, _HIDDEN, _CODE = 2 * (64 + 128 + 256), 128, 256, 128
_TERMS = 128  # rank-one terms for each convolution


def describe(loss: PerceptualLoss) -> Tensor:
    """How strongly each painting drives each VGG channel: its mean and its root mean square."""
    strengths = [(g.diagonal(dim1=1, dim2=2) * g.shape[1]).sqrt() for g in loss.grams[:FAST_DEPTH]]
    return torch.cat(strengths + loss.means[:FAST_DEPTH], 1).add(0.05).log()


class Terms(nn.Module):
    """The changes that a painting can ask of one convolution."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.filters = nn.Parameter(0.05 * torch.randn(_TERMS, *weight.shape[1:]))
        self.outputs = nn.Parameter(0.05 * torch.randn(len(weight), _TERMS))

    def forward(self, shares: Tensor) -> Tensor:
        return (self.outputs * shares[:, None] @ self.filters.flatten(1)).unflatten(2, self.filters.shape[1:])


class Base(nn.Module):
    centre: Tensor
    axes: Tensor

    def __init__(self, shape: Shape = Shape()) -> None:
        super().__init__()
        self.network = Compact(shape)
        shared = list(self.network.parameters())
        self.terms = nn.ModuleList(Terms(p) if p.ndim > 1 else nn.Identity() for p in shared)
        self._sizes = [_TERMS if p.ndim > 1 else len(p) for p in shared]
        self.reader = nn.Sequential(
            nn.Linear(_TRAITS + 13, _HIDDEN),
            nn.SiLU(),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.SiLU(),
            nn.Linear(_HIDDEN, _CODE),
        )
        # Folded, so that the optimizer's covariances stay small.
        self.writer = nn.Parameter(torch.zeros(_CODE, math.ceil(sum(self._sizes) / 64), 64))
        self.register_buffer("centre", torch.zeros(_STATISTICS))
        self.register_buffer("axes", torch.zeros(_STATISTICS, _TRAITS))

    def fit_traits(self, descriptions: Tensor) -> None:
        """A painting's traits are its half-whitened principal components among the training paintings."""
        self.centre = descriptions.mean(0)
        _, spreads, axes = torch.linalg.svd(descriptions - self.centre, full_matrices=False)
        scaled = axes[:_TRAITS].T / spreads[:_TRAITS].sqrt()
        self.axes = scaled / ((descriptions - self.centre) @ scaled).std()

    def adapted(self, loss: PerceptualLoss) -> dict[str, Tensor]:
        """The network's tensors, with a row for each painting."""
        traits = (describe(loss) - self.centre) @ self.axes
        if self.training:  # near paintings then get near networks, which helps with ones never seen
            traits = traits + 0.2 * torch.randn_like(traits)
        weight = (loss.style_weight / CLASSIC_STYLE_WEIGHT).log()[:, None]
        code = self.reader(torch.cat([traits, 20 * loss.palette.flatten(1), 8 * loss.tone - 4, 2 * weight], 1))
        changes = 0.3 * F.rms_norm(code, (_CODE,)) @ self.writer.flatten(1)  # bounded, even for an outlandish painting
        parts = zip(self.terms, changes[:, : sum(self._sizes)].split(self._sizes, 1), strict=True)
        shared = self.network.named_parameters()
        tensors = {name: p + terms(change) for (name, p), (terms, change) in zip(shared, parts, strict=True)}
        return {**tensors, "output.palette": loss.palette, "output.tone": loss.tone}

    def paint(self, tensors: dict[str, Tensor], photos: Tensor, window: Window) -> Tensor:
        """Each photo with its own row of `tensors`."""

        def one(own: dict[str, Tensor], photo: Tensor) -> Tensor:
            return torch.func.functional_call(self.network, own, (photo[None], window))[0]

        return torch.vmap(one)(tensors, photos)

    def start_for(self, loss: PerceptualLoss) -> Compact:
        network = copy.deepcopy(self.network).train()
        network.load_state_dict({name: rows[0] for name, rows in self.eval().adapted(loss).items()})
        return network

    def save(self, path: Path, steps: int) -> None:
        arrays = {name: tensor.half().cpu().numpy() for name, tensor in self.state_dict().items()}
        _FORMAT.write(path, arrays, {"shape": asdict(self.network.shape), "steps": steps})


def load_base(path: Path = BASE_FILE) -> tuple[Base, int]:
    """The base, and how many steps it has been trained."""
    arrays, details = _FORMAT.read(path)
    base = Base(Shape(**details["shape"]))
    base.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    return base, details["steps"]
