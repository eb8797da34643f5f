"""A folder of photos, beside a plain PyTorch loop over the classic network: `python -m benchmarks.folder`."""

import tempfile
from pathlib import Path

import numpy as np
import typer
from PIL import Image

from benchmarks.peer import PlainClassic
from benchmarks.samples import write_camera_photo
from benchmarks.timing import conclude, seconds
from core.style import Controls, load_style, stylize_folder


def main(photos: int = 200, peer_photos: int = 8, width: int = 1024, height: int = 768) -> None:
    """The peer is timed on fewer photos, since its time a photo does not depend on their number."""
    with tempfile.TemporaryDirectory() as folder:
        files = [write_camera_photo(Path(folder, f"in/{n}.jpg"), n, width, height) for n in range(photos)]
        peer, style, working = PlainClassic(), load_style("starry-night"), Controls().working_size(width, height)

        def loop() -> None:
            for file in files[:peer_photos]:
                painted = peer.paint(np.array(Image.open(file).resize(working)))
                Image.fromarray(painted).resize((width, height)).save(Path(folder, "peer.jpg"), quality=95)

        theirs = seconds(loop) / len(files[:peer_photos])
        own = seconds(lambda: stylize_folder(style, Path(folder, "in"), Path(folder, "out"))) / photos
    conclude(f"{own:.3f} s a photo against {theirs:.2f} s, {theirs / own:.1f}x", theirs / own >= 10)


if __name__ == "__main__":
    typer.run(main)
