"""Inputs of a realistic size, made from the sample photos."""

from pathlib import Path

import numpy as np

from core.images import read_pixels, resize, to_jpeg
from core.paths import SAMPLE_PHOTOS
from core.search.vectors import Vectors, unit


def write_camera_photo(path: Path, number: int, width: int, height: int) -> Path:
    """Grain makes it as hard to decode as a camera's file."""
    samples = sorted(SAMPLE_PHOTOS.glob("*.jpg"))
    pixels = resize(read_pixels(samples[(2 + number) % len(samples)]), width, height).clip(6, 249)
    pixels += np.random.default_rng(number).integers(0, 13, (height, width, 1), np.uint8) - np.uint8(6)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(to_jpeg(pixels, 90))
    return path


def synthetic_vectors(count: int) -> Vectors:
    """Shaped like photo vectors: a shared direction, clusters, and a few dozen directions that matter."""
    chance = np.random.default_rng(0)
    centres, axes = chance.standard_normal((1000, 48), np.float32), chance.standard_normal((48, 768), np.float32)
    traits = centres[chance.integers(0, len(centres), count)] + chance.standard_normal((count, 48), np.float32)
    noise = 3 * chance.standard_normal((count, 768), np.float32)
    return unit(traits @ axes + noise + 10 * chance.standard_normal(768, np.float32))
