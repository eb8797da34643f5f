"""How far a long job has come. Jobs are generators of these, and stopping one is leaving the loop."""

import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True)
class Progress:
    done: float
    total: float
    stage: str = ""
    rate: float = 0.0  # of `done`, a second
    loss: float | None = None
    skipped: Skipped | None = None  # a file that has just been given up on
    counted: bool = True  # False where `done` and `total` are seconds

    @property
    def seconds_left(self) -> float | None:
        return max(0, self.total - self.done) / self.rate if self.rate else None


class Counter:
    """Makes the progress records of one stage."""

    def __init__(self, total: float, stage: str) -> None:
        self.total, self.stage, self.done = total, stage, 0.0
        self._started = time.monotonic()

    def advance(self, amount: float = 1, loss: float | None = None, skipped: Skipped | None = None) -> Progress:
        self.done += amount
        rate = self.done / max(1e-9, time.monotonic() - self._started)
        return Progress(self.done, max(self.total, self.done), self.stage, rate, loss, skipped)
