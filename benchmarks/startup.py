"""What a person waits for before anything happens: `python -m benchmarks.startup`."""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.client import Client
from benchmarks.harness import IMPASTO, running_app
from benchmarks.library import command_seconds
from benchmarks.timing import conclude, seconds
from core.paths import PAINTINGS, SAMPLE_PHOTOS


def main() -> None:
    helping, photo = command_seconds(*IMPASTO, "--help"), SAMPLE_PHOTOS / "horses.jpg"
    with tempfile.TemporaryDirectory() as home:
        painting = command_seconds(*IMPASTO, "stylize", str(photo), "-o", f"{home}/out.jpg")
        torch = command_seconds(sys.executable, "-c", "import torch")
        print(f"`impasto stylize` on a small photo {painting:.1f} s, of which `import torch` {torch:.1f} s")
        started = time.perf_counter()
        with running_app(Path(home)) as server:
            client = Client(server.url)
            up = time.perf_counter() - started
            upload = client.upload("photo.jpg", photo.read_bytes()).json()
            print(f"a click on a style in the app {seconds(lambda: client.stylize(upload), 5):.2f} s")
            started = time.perf_counter()
            client.train(client.upload("p.jpg", (PAINTINGS / "cassatt_summertime.jpg").read_bytes()).json(), 0.5)
            while "after" not in str(client.call("train_note_watch")) and time.perf_counter() - started < 60:
                time.sleep(0.25)
            preview = time.perf_counter() - started
    figure = f"--help {helping:.2f} s, the page {up:.1f} s, training's first preview {preview:.1f} s"
    conclude(figure, helping < 0.3 and up < 8 and preview < 10)


if __name__ == "__main__":
    main()
