"""Trains assets/base.safetensors up to a total number of steps: `python -m scripts.train_base PHOTOS --steps N`.

It goes on from the output file if there is one. The rate is constant and the saved weights are a
running average, so every save is usable and a longer run needs no new schedule.
"""

import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
import typer

from core.hardware import best_hardware
from core.images import Pixels, read_pixels, resize
from core.paths import PAINTINGS, SAMPLE_PHOTOS
from core.style.base import BASE_FILE, Base, describe, load_base
from core.style.crops import Crops
from core.style.descent import Descent
from core.style.guidance import MARGIN, Guide
from core.style.layers import install, to_tensor
from core.style.loss import PerceptualLoss
from core.style.optimizer import Soap
from core.style.painting import read_painting
from core.style.vgg import load_vgg

VARIANT_EDGE = 288
ORIGINALS_SHARE = 0.3


def recoloured(pixels: Pixels, chance: random.Random) -> Pixels:
    """A crop at another scale, turn, hue and contrast."""
    edge = round(min(pixels.shape[:2]) * chance.uniform(0.55, 1))
    top, left = (chance.randint(0, length - edge) for length in pixels.shape[:2])
    crop = resize(pixels[top : top + edge, left : left + edge], VARIANT_EDGE, VARIANT_EDGE)
    values = np.rot90(crop, chance.randrange(4))[..., chance.sample(range(3), 3)].astype(np.float32)
    grey = values.mean(2, keepdims=True)
    values = grey + (values - grey) * chance.choice([0, 0.6, 1, 1, 1.3, 1.6])
    values = (values - values.mean()) * chance.uniform(0.7, 1.6) + values.mean() + chance.uniform(-20, 40)
    return np.ascontiguousarray(values.clip(0, 255).astype(np.uint8))


def inked(photo: Pixels, chance: random.Random) -> Pixels:
    """A picture as flat colours with outlines, standing in for the bold graphic art that the paintings lack."""
    size = 2 * VARIANT_EDGE
    smooth = cv2.GaussianBlur(resize(photo, size, size), (0, 0), chance.uniform(4, 10)).reshape(-1, 3).astype(np.int32)
    seeds = smooth[chance.sample(range(len(smooth)), chance.randint(6, 14))]
    regions = ((smooth[:, None] - seeds) ** 2).sum(2).argmin(1).reshape(size, size).astype(np.uint8)
    pale = chance.uniform(0, 0.6)
    colours = np.array([[255 * pale + chance.uniform(0, 255) * (1 - pale) for _ in range(3)] for _ in seeds])
    flat = (0.8 * colours[regions] + 0.2 * resize(photo, size, size)).astype(np.uint8)
    if pen := chance.choice([0, 2, 3, 4, 6]):
        flat[cv2.morphologyEx(regions, cv2.MORPH_GRADIENT, np.ones((pen, pen), np.uint8)) > 0] = chance.randint(0, 50)
    return resize(flat, VARIANT_EDGE, VARIANT_EDGE)


def main(
    photos: Path,
    steps: int = 100_000,
    output: Path = BASE_FILE,
    size: int = 112,
    rate: float = 4e-3,
    variants: int = 200,
) -> None:
    hardware, chance = best_hardware(), random.Random(0)
    vgg = load_vgg(hardware)
    paintings = [read_painting(path) for path in sorted(PAINTINGS.glob("*.jpg"))]
    samples = sorted(SAMPLE_PHOTOS.glob("*.jpg"))
    makers: list[Callable[[], Pixels]] = [
        lambda: recoloured(chance.choice(paintings), chance),
        lambda: recoloured(chance.choice(paintings), chance),
        lambda: inked(read_pixels(chance.choice(samples)), chance),
        lambda: recoloured(read_pixels(chance.choice(samples)), chance),
        lambda: inked(chance.choice(paintings), chance),
    ]
    made = [makers[n % len(makers)]() for n in range(variants)]
    originals, others = ([PerceptualLoss(vgg, pixels, None) for pixels in group] for group in (paintings, made))

    torch.manual_seed(0)
    base, done = load_base(output) if output.exists() else (Base(), 0)
    install(base, hardware)
    if not done:
        base.fit_traits(torch.stack([describe(loss) for loss in originals + others]))
    descent = Descent(base, Soap(base.parameters(), rate, hardware.dtype), averaging=200, clip=1)
    crops = Crops(photos, done)
    recent = []
    for step in range(done + 1, steps + 1):
        loss = chance.choice(originals if chance.random() < ORIGINALS_SHARE else others)
        batch = to_tensor(crops.varied(size + MARGIN), hardware)
        ramp = min(1, 0.05 + step / 1500)
        objective = partial(Guide(loss, chance, memory=0), partial(base, loss=loss), batch, ramp)
        recent.append(descent.step(objective, rate * min(1, (step - done) / 30)) or 0)
        if step % 250 == 0 or step == steps:
            assert isinstance(descent.average, Base)
            descent.average.save(output, step)
            print(f"step {step}: loss {np.mean(recent):.2f}", flush=True)
            recent.clear()


if __name__ == "__main__":
    typer.run(main)
