"""How fast a 640x480 clip converts, and how much a still scene flickers: `python -m benchmarks.video CLASSIC.pth`.

Flicker depends on the weights, so the peer must be a trained classic checkpoint.
"""

import tempfile
from pathlib import Path

import numpy as np
import typer

from benchmarks.harness import write_panning_clip
from benchmarks.timing import conclude, seconds
from core.images import Pixels, read_pixels, resize
from core.paths import SAMPLE_PHOTOS
from core.style import Controls, Steady, load_style, stylize_file


def flicker(frames: list[Pixels]) -> float:
    return float(np.abs(np.diff(np.array(frames, np.int16), axis=0)).mean())


def main(classic: Path, style: str = "starry-night", frames: int = 90, noise: float = 3) -> None:
    ours, peer, steady, chance = load_style(style), load_style(classic), Steady(), np.random.default_rng(0)
    scene = resize(read_pixels(SAMPLE_PHOTOS / "cameraman.jpg"), 640, 480)
    still = [(scene + chance.normal(0, noise, scene.shape)).clip(0, 255).astype(np.uint8) for _ in range(8)]
    own, theirs = flicker([ours.paint(f, Controls(), steady) for f in still]), flicker([peer(f) for f in still])
    with tempfile.TemporaryDirectory() as folder:
        clip = write_panning_clip(Path(folder, "in.mp4"), frames, "libx264")
        rate = frames / seconds(lambda: stylize_file(ours, clip, Path(folder, "out.mp4")))
    figure = f"{rate:.1f} frames a second; flicker {own:.2f} against {theirs:.2f} levels, {own / theirs:.2f}x"
    conclude(figure, rate > 30 and own <= theirs / 4)


if __name__ == "__main__":
    typer.run(main)
