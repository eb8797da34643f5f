"""The starting point of every new style: one network trained on many paintings at once.

Its convolutions are shared. Its scales and biases are predicted from the painting.
"""

import copy
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from core.paths import ASSETS
from core.style.compact import Compact, Shape
from core.style.layers import Window
from core.style.loss import FAST_DEPTH, PerceptualLoss
from core.tensorfile import FileFormat

BASE_FILE = ASSETS / "base.safetensors"
_FORMAT = FileFormat("base", 1)
_CHANNELS, _TRAITS = 64 + 128 + 256, 32


def describe(loss: PerceptualLoss) -> Tensor:
    """How strongly the painting drives each VGG channel."""
    return torch.cat([g[0].diagonal() * g.shape[1] for g in loss.grams[:FAST_DEPTH]]).add(1e-2).log()


class Base(nn.Module):
    centre: Tensor
    axes: Tensor

    def __init__(self, shape: Shape = Shape()) -> None:
        super().__init__()
        self.network = Compact(shape)
        self._sizes = {name: len(p) for name, p in self.network.named_parameters() if p.ndim == 1}
        # Flat, so that the optimizer treats it as a vector and builds no covariance for it.
        self.offsets = nn.Parameter(torch.zeros(_TRAITS * sum(self._sizes.values())))
        self.register_buffer("centre", torch.zeros(_CHANNELS))
        self.register_buffer("axes", torch.zeros(_CHANNELS, _TRAITS))

    def fit_traits(self, descriptions: Tensor) -> None:
        """A painting's traits are its half-whitened principal components among the training paintings."""
        self.centre = descriptions.mean(0)
        _, spreads, axes = torch.linalg.svd(descriptions - self.centre, full_matrices=False)
        scaled = axes[:_TRAITS].T / spreads[:_TRAITS].sqrt()
        self.axes = scaled / ((descriptions - self.centre) @ scaled).norm(dim=1).mean()

    def adapted(self, loss: PerceptualLoss) -> dict[str, Tensor]:
        """The network's tensors that depend on the painting."""
        traits = (describe(loss) - self.centre) @ self.axes
        traits = traits / (traits.norm() / 1.5).clamp(min=1)  # an outlandish painting starts from a familiar one
        offsets = (traits @ self.offsets.view(_TRAITS, -1)).split(list(self._sizes.values()))
        tensors = {name: self.network.get_parameter(name) + o for name, o in zip(self._sizes, offsets, strict=True)}
        return {**tensors, "output.palette": loss.palette, "output.tone": loss.tone}

    def forward(self, photos: Tensor, window: Window, loss: PerceptualLoss) -> Tensor:
        return torch.func.functional_call(self.network, self.adapted(loss), (photos, window))

    def start_for(self, loss: PerceptualLoss) -> Compact:
        network = copy.deepcopy(self.network)
        network.load_state_dict(self.adapted(loss), strict=False)
        return network

    def save(self, path: Path, steps: int) -> None:
        arrays = {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}
        _FORMAT.write(path, arrays, {"shape": asdict(self.network.shape), "steps": steps})


def load_base(path: Path = BASE_FILE) -> tuple[Base, int]:
    """The base, and how many steps it has been trained."""
    arrays, details = _FORMAT.read(path)
    base = Base(Shape(**details["shape"]))
    base.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    return base, details["steps"]
