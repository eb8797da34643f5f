"""Loss on unseen photos against training time, for both recipes: `python -m benchmarks.training PAINTING PHOTOS`.

Each row is a run of its own, since the fast recipe fits its schedule to its time.
"""

import tempfile
from pathlib import Path

import numpy as np
import torch
import typer

from core.hardware import PLAIN
from core.images import read_pixels, resize
from core.paths import SAMPLE_PHOTOS
from core.style import Recipe, Training
from core.style.layers import to_tensor
from core.style.loss import CLASSIC_STYLE_WEIGHT, FULL_DEPTH, PerceptualLoss
from core.style.painting import read_painting
from core.style.vgg import load_vgg

UNSEEN = ("astronaut", "horses", "taj_mahal", "city_highway")


def main(
    painting: Path,
    photos: Path,
    minutes: list[float] = typer.Option([0.01, 0.5, 2]),
    recipe: list[str] = typer.Option(["fast", "classic"]),
) -> None:
    size = min(read_painting(painting).shape[:2])
    loss = PerceptualLoss(load_vgg(PLAIN), read_painting(painting, size), CLASSIC_STYLE_WEIGHT, FULL_DEPTH)
    unseen = [resize(read_pixels(SAMPLE_PHOTOS / f"{name}.jpg"), 448, 336) for name in UNSEEN]
    for kind in recipe:
        for time in minutes:
            with tempfile.TemporaryDirectory() as folder:
                settings = Recipe(kind, time, size, CLASSIC_STYLE_WEIGHT)
                list(training := Training(painting, photos, settings, output=Path(folder, "style.safetensors")))
                style = training.style()
                training.save()
            with torch.no_grad():
                content, look = np.mean([loss(to_tensor(style(p), PLAIN), to_tensor(p, PLAIN)) for p in unseen], 0)
            print(
                f"{kind}, {time:g} min, {training.steps} steps: content {content:.1f}, style {look:.1f}",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)
