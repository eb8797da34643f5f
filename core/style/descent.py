"""One training step, shared by every recipe and by the base, with its guard against NaN."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from core.errors import ImpastoError

_SNAPSHOT_STEPS = 25
_MOST_ROLLBACKS = 8  # in a row; past that no smaller step will help


class Descent:
    """A model, its optimizer, and the running average of its weights, which is what gets saved."""

    def __init__(self, model: nn.Module, optimizer: torch.optim.Optimizer, averaging: int, clip: float) -> None:
        self.model, self.optimizer = model, optimizer
        self.average = copy.deepcopy(model).requires_grad_(False)
        self.steps = self.rollbacks = 0
        self._averaging, self._clip = averaging, clip
        self._failures = 0
        self._snapshot = copy.deepcopy(self.state_dict())

    def step(self, objective: Callable[[], tuple[Tensor, Tensor]], rate: float) -> float | None:
        """Returns the loss, or None after a NaN, which rolls back to the last snapshot."""
        self.optimizer.zero_grad()
        minimized, shown = (losses.mean() for losses in objective())
        minimized.backward()
        size = nn.utils.clip_grad_norm_(self.model.parameters(), self._clip)
        probe = minimized.detach() + size
        if self.steps % _SNAPSHOT_STEPS == 0 and probe.isfinite():  # these weights have just proved sound
            self._snapshot = copy.deepcopy(self.state_dict())
        for group in self.optimizer.param_groups:
            group["lr"] = rate / 2**self._failures
        self.optimizer.step()
        if not probe.isfinite():  # asked only now, so that a GPU is not left idle while the step is queued
            self._roll_back()
            return None
        self.steps += 1
        if self.steps % _SNAPSHOT_STEPS == _SNAPSHOT_STEPS - 1:
            self._failures = 0
        share = max(1 / self._averaging, 8 / (self.steps + 7))
        with torch.no_grad():
            for mean, now in zip(self.average.parameters(), self.model.parameters(), strict=True):
                mean.lerp_(now, share)
        return shown.item()

    def state_dict(self) -> dict[str, Any]:
        parts = {name: getattr(self, name).state_dict() for name in ("model", "optimizer", "average")}
        return {**parts, "steps": self.steps}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._snapshot = state
        for name in ("model", "optimizer", "average"):
            getattr(self, name).load_state_dict(copy.deepcopy(state[name]))
        self.steps = state["steps"]

    def _roll_back(self) -> None:
        self.rollbacks += 1
        self._failures += 1
        if self._failures > _MOST_ROLLBACKS:
            raise ImpastoError("Training keeps overflowing, so nothing was saved; try a lower style weight.")
        self.load_state_dict(self._snapshot)
