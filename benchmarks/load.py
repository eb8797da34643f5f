"""A hosted server under 8 visitors, 2 live streams and a training run, all on loopback: `python -m benchmarks.load`."""

import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import typer

from benchmarks.client import Client
from benchmarks.harness import running_app
from benchmarks.library import QUERIES
from benchmarks.timing import conclude, seconds
from core.images import read_pixels, resize, to_jpeg
from core.paths import PAINTINGS, SAMPLE_PHOTOS

STARVED_SECONDS, MOST_GIGABYTES, FLAT = 60, 6, 1.1


def repeat(action: Callable[[], object], until: float, pause: float) -> list[float]:
    waits = []
    while time.monotonic() < until:
        waits.append(seconds(action))
        time.sleep(pause)
    return waits


def expect(answer: list[dict[str, str]], words: str) -> None:
    if words not in answer[0]["text"]:
        raise RuntimeError(answer[0]["text"])


def visit(url: str, until: float) -> list[float]:
    client, queries = Client(url), cycle(QUERIES)
    photo = client.upload("photo.jpg", (SAMPLE_PHOTOS / "horses.jpg").read_bytes()).json()
    actions = cycle(
        [
            lambda: expect(client.stylize(photo), "Painted"),
            lambda: expect(client.call("search", next(queries)), "Understood"),
        ]
    )
    return repeat(lambda: next(actions)(), until, pause=2)


def stream(url: str, until: float) -> list[float]:
    frame = b"0000" + to_jpeg(resize(read_pixels(SAMPLE_PHOTOS / "astronaut.jpg"), 320, 240))
    with Client(url).live() as socket:

        def exchange() -> None:
            socket.send(frame)
            read_pixels(bytes(socket.recv(STARVED_SECONDS, decode=False)[12:]))

        socket.recv()
        return repeat(exchange, until, pause=0)


def main(minutes: float = 5, photos: Path = SAMPLE_PHOTOS) -> None:
    with tempfile.TemporaryDirectory() as home, running_app(Path(home), "--hosted", "--photos", str(photos)) as server:
        trainer = Client(server.url)
        for _ in range(1200):
            if "photos indexed" in trainer.call("choose_model", "siglip")[0]["text"]:
                break
            time.sleep(0.5)
        painting = trainer.upload("painting.jpg", (PAINTINGS / "cassatt_summertime.jpg").read_bytes()).json()
        trainer.train(painting, min(5, 0.9 * minutes))
        until, memory = time.monotonic() + 60 * minutes, []
        with ThreadPoolExecutor(10) as pool:
            running = [pool.submit(job, server.url, until) for job in [visit] * 8 + [stream] * 2]
            repeat(lambda: memory.append(server.gigabytes()), until, pause=1)
            waits = [each.result() for each in running]
        expect(trainer.call("train_note_watch"), "Saved as")
    for name, group in (("visitors", waits[:8]), ("live streams", waits[8:])):
        every = [wait for each in group for wait in each]
        print(f"{name}: at least {min(map(len, group))} answers each, median {statistics.median(every):.2f} s")
    quarter = len(memory) // 4
    early, late, slowest = max(memory[quarter : 2 * quarter]), max(memory[-quarter:]), max(map(max, waits))
    figure = (
        f"no error; slowest answer {slowest:.1f} s; memory {early:.2f} GB in the second quarter, {late:.2f} in the last"
    )
    conclude(figure, slowest < STARVED_SECONDS and max(memory) < MOST_GIGABYTES and late < FLAT * early)


if __name__ == "__main__":
    typer.run(main)
