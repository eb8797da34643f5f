"""Trains the built-in styles from the base: `python -m scripts.train_styles PHOTOS [NAME ...] --steps N`."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from core.paths import PAINTINGS
from core.style import Recipe, Training
from core.style.shelf import BUILT_IN_STYLES, SUFFIX

STYLES = {  # name: title, painting, style size, style weight
    "starry-night": ("Starry Night", "van_gogh_starry_night", 600, 3e10),
    "great-wave": ("Great Wave", "hokusai_great_wave", 520, 1.5e10),
    "kandinsky": ("Kandinsky", "kandinsky_composition_viii", 440, 2.5e10),
    "cafe-terrace": ("Caf\u00e9 Terrace", "van_gogh_cafe_terrace", 560, 1.6e10),
    "poppies": ("Poppies", "hokusai_poppies", 440, 3e10),
    "renoir": ("Renoir", "renoir_moulin_de_la_galette", 560, 5e10),
    "auvers": ("Auvers", "van_gogh_village_street_auvers", 520, 2.5e10),
    "harvesters": ("Harvesters", "bruegel_harvesters", 560, 6e10),
}
WITHOUT_GRAIN = ("great-wave",)  # it would scatter curls of foam over every sky


def main(
    photos: Path,
    names: Annotated[list[str] | None, typer.Argument()] = None,
    steps: int = 6000,
    further: Annotated[bool, typer.Option(help="Go on from the present styles, not from the base.")] = False,
) -> None:
    for name in names or STYLES:
        title, painting, size, weight = STYLES[name]
        output = BUILT_IN_STYLES / f"{name}{SUFFIX}"
        source, start = (None, output) if further else (PAINTINGS / f"{painting}.jpg", None)
        recipe = Recipe(steps=steps, style_size=size, style_weight=weight)
        training = Training(source, photos, recipe, name=title, output=output, start=start, overwrite=True)
        losses = []
        for step in training:
            losses.append(step.loss or 0)
            if name in WITHOUT_GRAIN:
                training.model.get_parameter("stem.conv.weight").data[:, 3] = 0
        trend = ", ".join(f"{part.mean():.1f}" for part in np.array_split(losses, min(8, len(losses))))
        print(f"{training.save().name}: {training.steps} steps, loss {trend}", flush=True)


if __name__ == "__main__":
    typer.run(main)
