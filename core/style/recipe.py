"""The settings of a training run."""

import math
from dataclasses import dataclass

from core.errors import ImpastoError

USUAL_MINUTES = 2.0
CLASSIC_STYLE_SIZE = 500


@dataclass(frozen=True)
class Recipe:
    kind: str = "fast"  # or "classic"
    minutes: float | None = None  # fast: 2 if left out; classic: a limit on top of its epochs
    style_size: int | None = None  # the painting's short edge: larger gives larger strokes
    style_weight: float | None = None  # in the classic recipe's units; left out, it suits the painting
    seed: int = 0
    epochs: int = 2  # these three belong to the classic recipe
    batch_size: int = 4
    image_size: int = 256
    steps: int | None = None  # fast: a length in place of minutes, which does not depend on the machine

    def __post_init__(self) -> None:
        if self.kind not in ("fast", "classic"):
            raise ImpastoError(f"The recipe must be 'fast' or 'classic', not {self.kind!r}.")
        ranges = {
            "minutes": (0.01, 100_000),
            "style_weight": (1e6, 1e14),
            "steps": (1, 10**8),
            "seed": (0, 2**32),
            "epochs": (1, 10_000),
            "batch_size": (1, 64),
            "image_size": (32, 1024),
        }
        for name, (low, high) in ranges.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise ImpastoError(f"The {name.replace('_', ' ')} must be from {low:g} to {high:g}, not {value:g}.")

    @property
    def seconds(self) -> float:
        return 60 * (self.minutes or (USUAL_MINUTES if self.kind == "fast" and not self.steps else math.inf))
