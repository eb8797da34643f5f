"""What the fast and the classic recipe each do in a step. `training` runs either through one loop."""

import math
import random
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from core.hardware import Hardware
from core.images import Pixels
from core.style.base import load_base
from core.style.checkpoint import Network
from core.style.classic import Classic
from core.style.crops import Crops
from core.style.descent import Descent
from core.style.guidance import MARGIN, Guide
from core.style.layers import MULTIPLE, install, to_tensor
from core.style.loss import CLASSIC_STYLE_WEIGHT, CONTENT_WEIGHT, FULL_DEPTH, PerceptualLoss
from core.style.optimizer import Soap
from core.style.recipe import Recipe
from core.style.vgg import load_vgg

_TRIAL_STEPS = 40  # until then the pace is not known


class Method(Protocol):
    descent: Descent
    loss: PerceptualLoss
    steps: float  # the run ends here, or when its time is up

    def step(self, progress: float) -> float | None: ...


def _expected_steps(steps: int, progress: float) -> float:
    return (steps + 1) / max(progress, 1e-6) if steps >= _TRIAL_STEPS else 900


def crop_size(steps: int, progress: float) -> int:
    """A run with more steps to spend gains more from larger crops, and every run ends on more lifelike ones."""
    size = min(208, max(96, 136 * (_expected_steps(steps, progress) / 1600) ** (1 / 3)))
    return round(size * (1 + max(0, progress - 0.6)) / MULTIPLE) * MULTIPLE


def style_share(steps: int, progress: float) -> float:
    """A short run falls further short in style than in content."""
    return min(1.15, max(1, (_expected_steps(steps, progress) / 6400) ** -0.1))


class Fast:
    """Starts from the base, and takes one crop a step while the rate falls."""

    RATE, MOMENTUM = 5e-3, 0.75

    def __init__(
        self, painting: Pixels, crops: Crops, recipe: Recipe, hardware: Hardware, start: Network | None
    ) -> None:
        self._crops, self._hardware = crops, hardware
        self.steps = recipe.steps or math.inf
        self._rate = self.RATE / 2 if start else self.RATE  # a finished style needs refining, not shaking up
        self.loss = PerceptualLoss(load_vgg(hardware), painting, recipe.style_weight)
        self._guide = Guide(self.loss, random.Random(recipe.seed))
        network = start or load_base()[0].to(hardware.device).start_for(self.loss)
        install(network, hardware)
        optimizer = Soap(network.parameters(), self._rate, hardware.dtype, self.MOMENTUM)
        self.descent = Descent(network, optimizer, averaging=30, clip=1)

    def step(self, progress: float) -> float | None:
        size = crop_size(self.descent.steps, progress)
        count = 1 if self._hardware.device.type == "cpu" else 4
        photos = to_tensor(np.stack([self._crops.varied(size + MARGIN) for _ in range(count)]), self._hardware)
        rate = self._rate * min(1, (self.descent.steps + 1) / 12, 0.03 + (1 - progress) / 0.75)
        share = style_share(self.descent.steps, progress)
        return self.descent.step(lambda: self._guide(self.descent.model, photos, share), rate)


class ClassicRecipe:
    RATE = 1e-3

    def __init__(
        self, painting: Pixels, crops: Crops, recipe: Recipe, hardware: Hardware, start: Network | None
    ) -> None:
        self._crops, self._hardware, self._recipe = crops, hardware, recipe
        self.loss = PerceptualLoss(
            load_vgg(hardware), painting, recipe.style_weight or CLASSIC_STYLE_WEIGHT, FULL_DEPTH
        )
        network = start or Classic()
        install(network, hardware)
        self.descent = Descent(network, torch.optim.Adam(network.parameters(), self.RATE), averaging=1, clip=math.inf)
        crops.list_all()
        self.steps: float = recipe.epochs * math.ceil(crops.count / recipe.batch_size)

    def step(self, progress: float) -> float | None:
        size = self._recipe.image_size // MULTIPLE * MULTIPLE
        photos = to_tensor(
            np.stack([self._crops.centred(size) for _ in range(self._recipe.batch_size)]), self._hardware
        )

        def objective() -> tuple[Tensor, Tensor]:
            content, style = self.loss(self.descent.model(photos).float(), photos)
            return CONTENT_WEIGHT * (content + style), content + style

        return self.descent.step(objective, self.RATE)
