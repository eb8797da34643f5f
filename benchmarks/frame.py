"""A 640x480 frame, beside the classic network in plain PyTorch: `python -m benchmarks.frame [STYLE]`."""

from typing import Annotated

import typer

from benchmarks.peer import PlainClassic
from benchmarks.timing import seconds
from core.images import read_pixels, resize
from core.paths import SAMPLE_PHOTOS
from core.style import load_style


def main(style: Annotated[str, typer.Argument()] = "starry-night") -> None:
    frame, ours, peer = resize(read_pixels(SAMPLE_PHOTOS / "horses.jpg"), 640, 480), load_style(style), PlainClassic()
    own, theirs = seconds(lambda: ours(frame), 15), seconds(lambda: peer.paint(frame), 5)
    print(f"{ours.hardware}: {1e3 * own:.0f} ms against {1e3 * theirs:.0f} ms, {theirs / own:.1f}x")


if __name__ == "__main__":
    typer.run(main)
