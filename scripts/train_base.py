"""Trains assets/base.safetensors up to a total number of steps: `python -m scripts.train_base PHOTOS --steps N`.

It goes on from the output file if there is one, so it can be stopped at any time. The rate falls over the
second half of the total.
"""

import os
import random
import time
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
import typer
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves
from torch.utils.data import DataLoader, IterableDataset

from core.hardware import best_hardware
from core.images import Pixels, read_pixels
from core.paths import PAINTINGS
from core.style.base import BASE_FILE, Base, describe, load_base
from core.style.crops import Crops
from core.style.descent import Descent
from core.style.guidance import MARGIN, Guide
from core.style.layers import to_tensor
from core.style.loss import CLASSIC_STYLE_WEIGHT, PerceptualLoss
from core.style.optimizer import Soap
from core.style.vgg import load_vgg
from scripts.made_paintings import Easel

_SURVEYED = 1024  # paintings, to find the axes along which they differ
_LESSONS = 10
_KEPT, _USES = 40, 3  # batches are used a few times, as making one takes longer than a step
_RAMP_STEPS = 400  # full style weight from the start buries the subject


class Pairs(IterableDataset[tuple[Pixels, Pixels]]):
    """A new painting, and a crop of a photo to paint in its style."""

    def __init__(self, photos: Path, size: int) -> None:
        self._photos, self._size = photos, size

    def __iter__(self) -> Iterator[tuple[Pixels, Pixels]]:
        cv2.setNumThreads(0)
        seed = torch.initial_seed()  # each worker has its own
        crops = Crops(self._photos, seed)
        easel = Easel([read_pixels(path) for path in sorted(PAINTINGS.glob("*.jpg"))], crops.varied, seed)
        while True:
            yield easel.make(), crops.varied(self._size + MARGIN)


class Lesson(nn.Module):
    """The objective for a batch of paintings. It draws the same shifts each time, so that a GPU can replay it."""

    def __init__(self, base: Base, loss: PerceptualLoss, seed: int) -> None:
        super().__init__()
        self.base, self._loss, self._seed = base, loss, seed

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        guide = Guide(self._loss, random.Random(self._seed), memory=0)
        minimized, plain = guide(partial(self.base.paint, self.base.adapted(self._loss)), crops)
        return minimized / (plain + 1), plain  # or the hardest paintings would take the whole step


def drawn_weights(loss: PerceptualLoss) -> Tensor:
    """Users ask for the classic weight, for the one that suits the painting, and for what lies about those."""
    suitable = loss.suitable_weight / CLASSIC_STYLE_WEIGHT
    between = suitable ** torch.rand_like(suitable).sqrt()
    return CLASSIC_STYLE_WEIGHT * between * (0.1 + 0.45 * torch.randn_like(suitable)).exp()


def overwrite(loss: PerceptualLoss, new: PerceptualLoss) -> None:
    """In place, since a replay reads the memory that it was recorded with."""
    for own, value in zip(tree_leaves(vars(loss)), tree_leaves(vars(new)), strict=True):
        if isinstance(own, Tensor):
            own.copy_(value)


def main(
    photos: Path, steps: int = 12_000, output: Path = BASE_FILE, batch: int = 32, size: int = 224, rate: float = 5e-3
) -> None:
    hardware = best_hardware()
    vgg, cuda = load_vgg(hardware), hardware.device.type == "cuda"
    torch.backends.cudnn.benchmark = True
    torch.manual_seed(0)
    base, done = load_base(output) if output.exists() else (Base(), 0)
    base.to(hardware.device)
    torch.manual_seed(done)
    loader = DataLoader(Pairs(photos, size), batch, num_workers=max(1, (os.cpu_count() or 1) * 2 // 3), pin_memory=cuda)
    batches = ((PerceptualLoss(vgg, a.numpy(), None), to_tensor(b.numpy(), hardware)) for a, b in loader)
    if not done:
        base.fit_traits(torch.cat([describe(loss) for loss, _ in islice(batches, _SURVEYED // batch)]))
    loss, crops = next(batches)
    loss.style_weight = drawn_weights(loss)
    lessons: list[Any] = [Lesson(base, loss, done + n) for n in range(_LESSONS)]
    if cuda:  # launching the kernels one by one takes longer than running them
        lessons = [torch.cuda.make_graphed_callables(lesson, (crops.clone(),)) for lesson in lessons]
    optimizer = Soap(base.parameters(), rate, torch.float32, momentum=0.85, refresh_steps=50)
    descent = Descent(base, optimizer, averaging=50, clip=1)
    recent, began, chance = [], time.monotonic(), random.Random(done)
    kept = deque(islice(batches, min(_KEPT, steps - done)), maxlen=_KEPT)
    for step in range(done + 1, steps + 1):
        if step % _USES == 0:
            kept.append(next(batches))
        new, crops = chance.choice(kept)[0], chance.choice(kept)[1]
        new.style_weight = drawn_weights(new) * min(1, 0.05 + step / _RAMP_STEPS)
        overwrite(loss, new)
        share = min(1, (step - done) / 60, 0.02 + 2 * (1 - step / steps))
        recent.append(descent.step(partial(lessons[step % _LESSONS], crops), rate * share) or 0)
        if step % 250 == 0 or step == steps:
            assert isinstance(descent.average, Base)
            descent.average.save(output, step)
            print(f"step {step}, {time.monotonic() - began:.0f} s: loss {np.mean(recent):.2f}", flush=True)
            recent.clear()


if __name__ == "__main__":
    typer.run(main)
