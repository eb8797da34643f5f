"""A 48-megapixel JPEG from file to file: `python -m benchmarks.large_photo [--brush finest]`."""

import resource
import subprocess
import tempfile
from pathlib import Path

import typer

from benchmarks.harness import IMPASTO
from benchmarks.samples import write_camera_photo
from benchmarks.timing import conclude, peak_gigabytes, seconds


def main(style: str = "starry-night", brush: str = "medium") -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, output = write_camera_photo(Path(folder, "in.jpg"), 0, 8000, 6000), Path(folder, "out.jpg")
        command = [*IMPASTO, "stylize", str(source), "-o", str(output), "--style", style, "--brush", brush]
        took = seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
        memory = peak_gigabytes(resource.RUSAGE_CHILDREN)
        print(f"the command, with its start: {took:.1f} s")
        if brush == "medium":
            from core.style import load_style, stylize_file

            painter = load_style(style)
            took = seconds(lambda: stylize_file(painter, source, output))
    conclude(f"{took:.1f} s, at most {memory:.2f} GB", memory < 2 and (took < 5 or brush != "medium"))


if __name__ == "__main__":
    typer.run(main)
