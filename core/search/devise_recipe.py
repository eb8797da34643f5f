"""The settings of a DeViSE training run."""

from dataclasses import dataclass

from core.errors import ImpastoError


@dataclass(frozen=True)
class DeviseRecipe:
    epochs: int = 8
    rate: float = 1e-3  # the peak of the one cycle
    fine_tune_epochs: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.epochs <= 1000 or not 0 <= self.fine_tune_epochs <= 1000:
            raise ImpastoError("Epochs must be from 1 to 1000, and fine-tuning epochs from 0 to 1000.")
        if not 0 < self.rate <= 1:
            raise ImpastoError(f"The learning rate must be above 0 and at most 1, not {self.rate:g}.")
