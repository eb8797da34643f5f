"""SOAP (Vyas et al., 2024): Adam, run in the eigenbasis of each weight's gradient covariance."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

SMOOTHING = 0.98
DECAY = 0.04  # keeps a long-trained start small enough for a short run to move it
_COVARIANCE_STEPS = 2  # covariances change slowly, so every other gradient is enough


def _rotate(x: Tensor, bases: list[Tensor], back: bool = False) -> Tensor:
    shape = x.shape
    for basis in bases:  # each product moves the first axis to the end, so a full round restores the order
        x = x.reshape(len(basis), -1).T.to(basis.dtype) @ (basis.T if back else basis)
    return x.view(shape).float()


class Soap(torch.optim.Optimizer):
    """A convolution has three small covariances (outputs, inputs, taps); a vector gets plain Adam."""

    def __init__(
        self, parameters: Iterable[Tensor], lr: float, dtype: torch.dtype, momentum: float, refresh_steps: int = 20
    ) -> None:
        """`dtype` is the format of the rotations, which are most of the work and need little precision."""
        super().__init__(parameters, {"lr": lr})
        self._dtype, self._momentum, self._refresh_steps = dtype, momentum, refresh_steps

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    gradient = parameter.grad.flatten(2).squeeze(2) if parameter.ndim > 2 else parameter.grad
                    direction = self._direction(gradient, self.state[parameter])
                    if parameter.ndim > 1:
                        parameter.mul_(1 - group["lr"] * DECAY)
                    parameter.sub_(direction.reshape(parameter.shape), alpha=group["lr"])

    def _direction(self, gradient: Tensor, state: dict[str, Any]) -> Tensor:
        if not state:
            sizes = gradient.shape if gradient.ndim > 1 else ()
            state.update(count=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
            state["covariances"] = [gradient.new_zeros(size, size) for size in sizes]
            state["bases"] = [torch.eye(size, device=gradient.device) for size in sizes]
        for axis, covariance in enumerate(state["covariances"] if state["count"] % _COVARIANCE_STEPS == 0 else ()):
            rows = gradient.movedim(axis, 0).flatten(1)
            covariance.addmm_(rows, rows.T, beta=SMOOTHING**_COVARIANCE_STEPS)
        if state["count"] % self._refresh_steps == 0 or state["count"] in (2, 6):
            self._refresh(state)
        state["count"] += 1
        bases = [basis.to(self._dtype) for basis in state["bases"]]
        rotated = _rotate(gradient, bases)
        mean = state["mean"].lerp_(rotated, 1 - self._momentum) / (1 - self._momentum ** state["count"])
        square = state["square"].lerp_(rotated.square(), 1 - SMOOTHING) / (1 - SMOOTHING ** state["count"])
        return _rotate(mean / square.sqrt_().add_(1e-12), bases, back=True)

    @staticmethod
    def _refresh(state: dict[str, Any]) -> None:
        """Takes new eigenbases, and carries both running moments over into them."""
        fresh = [torch.linalg.eigh(c.nan_to_num().cpu().double())[1].to(c) for c in state["covariances"]]
        turns = [old.T @ new for old, new in zip(state["bases"], fresh, strict=True)]
        state["mean"] = _rotate(state["mean"], turns)
        state["square"] = _rotate(state["square"], [turn.square() for turn in turns])
        state["bases"] = fresh
