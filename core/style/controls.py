"""An artist's choices about one picture."""

import math
from dataclasses import dataclass

from core.errors import ImpastoError

BRUSHES = {"finest": 0.0, "fine": 0.6, "medium": 1.0, "broad": 1.6, "broadest": 2.5}
WORKING_EDGE, WORKING_PIXELS = 1024, 1024 * 768
_BRUSH_RANGE = (0.1, 8)


@dataclass(frozen=True)
class Controls:
    strength: float = 1.0
    brush: float | str = "medium"  # a name, or the strokes' size relative to medium
    keep_colors: bool = False

    def __post_init__(self) -> None:
        check_share("strength", self.strength)
        self._brush_size()

    def working_size(self, width: int, height: int) -> tuple[int, int]:
        """The size at which the network runs. Larger photos get the same number of strokes, each larger."""
        usual = min(1, max(WORKING_EDGE / max(width, height), math.sqrt(WORKING_PIXELS / (width * height))))
        scale = usual / max(usual, self._brush_size())
        return max(1, round(width * scale)), max(1, round(height * scale))

    def lanes(self, width: int, height: int) -> int:
        """How many such pictures may be painted at once. At a fine brush memory allows only one."""
        return 2 if max(self.working_size(width, height)) < 2000 else 1

    def _brush_size(self) -> float:
        if (name := str(self.brush).strip().lower()) in BRUSHES:
            return BRUSHES[name]
        try:
            if _BRUSH_RANGE[0] <= float(name) <= _BRUSH_RANGE[1]:
                return float(name)
        except ValueError:
            pass
        raise ImpastoError(
            f"The brush must be {', '.join(BRUSHES)} or a number from {_BRUSH_RANGE[0]} to {_BRUSH_RANGE[1]},"
            f" not {self.brush!r}."
        )


def check_share(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise ImpastoError(f"The {name} must be from 0 to 1, not {value:g}.")
