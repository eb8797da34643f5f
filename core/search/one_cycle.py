"""The loop that trains a DeViSE head, fine-tunes the whole network, and tests learning rates."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from core.errors import ImpastoError

Predict = Callable[[Tensor], Tensor]  # from the numbers of some photos to their unit vectors


def adamw(groups: list[dict[str, Any]]) -> torch.optim.AdamW:
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=1e-7, fused=True)


def batches(rows: Tensor, size: int, steps: int) -> Iterator[Tensor]:
    """Shuffled each epoch, and of even size, since batch normalization can't take a batch of one."""
    while steps > 0:
        epoch = rows[torch.randperm(len(rows))].tensor_split(math.ceil(len(rows) / size))[:steps]
        steps -= len(epoch)
        yield from epoch


def step(optimizer: torch.optim.Optimizer, predict: Predict, targets: Tensor, batch: Tensor) -> float:
    with torch.enable_grad():
        loss = 1 - (predict(batch) * targets[batch]).sum(1).mean()
        optimizer.zero_grad()
        loss.backward()
    optimizer.step()
    return loss.item()


def one_cycle(
    groups: list[dict[str, Any]], predict: Predict, targets: Tensor, rows: Tensor, size: int, steps: int
) -> Iterator[float]:
    """Each group's `lr` is its peak. The rate starts 20 times lower and rises for the first fifth."""
    optimizer, peaks = adamw(groups), [group["lr"] for group in groups]
    for number, batch in enumerate(batches(rows, size, steps)):
        done = (number + 0.5) / steps
        rising, falling = math.sin(done / 0.2 * math.pi / 2) ** 2, math.cos((done - 0.2) / 0.8 * math.pi / 2) ** 2
        for group, peak in zip(optimizer.param_groups, peaks, strict=True):
            group["lr"] = peak * (0.05 + 0.95 * rising if done < 0.2 else falling)
        if not math.isfinite(loss := step(optimizer, predict, targets, batch)):
            raise ImpastoError("The loss overflowed, so nothing was saved; try a lower learning rate.")
        yield loss
