"""A library of 100,000 files with synthetic vectors, from Python, the command line and the app.

`python -m benchmarks.library`
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import typer

from benchmarks.harness import IMPASTO, chromium, running_app
from benchmarks.samples import synthetic_vectors
from benchmarks.timing import conclude, seconds
from core.images import read_pixels, shrink, to_jpeg
from core.paths import SAMPLE_PHOTOS
from core.search import Library
from core.search.store import Entry

QUERIES = ("castle", "a dog in the snow", "red car", "people dancing", "a bowl of fruit", "sunset", "a bridge at night")
_ENTER_TO_THUMBNAILS = """query => new Promise(resolve => {
    const started = performance.now();
    const note = document.querySelector('#search-note');
    new MutationObserver(async (_, observer) => {
        if (!note.textContent.includes(query)) return;
        observer.disconnect();
        await new Promise(requestAnimationFrame);
        await Promise.all([...document.querySelectorAll('#search-results img')].map(image => image.decode()));
        resolve(performance.now() - started);
    }).observe(note, {childList: true, subtree: true});
    document.activeElement.dispatchEvent(new KeyboardEvent('keypress', {key: 'Enter', bubbles: true}));
})"""


def synthetic_library(folder: Path, count: int) -> Library:
    folder.mkdir()
    library, thumbnail = Library(folder), to_jpeg(shrink(read_pixels(SAMPLE_PHOTOS / "dog.jpg"), 256), 75)
    entries = []
    for number, vector in enumerate(synthetic_vectors(count)):
        path = folder / f"{number // 500}" / f"IMG_{number}.jpg"
        path.parent.mkdir(exist_ok=True)
        path.touch()
        name = os.fsencode(path.relative_to(folder))
        entries.append(Entry(name, 0, path.stat().st_mtime_ns, number.to_bytes(32), None, vector, thumbnail))
    library.store.put(entries)
    return library


def command_seconds(*command: str) -> float:
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True), 3)


def main(count: int = 100_000) -> None:
    with tempfile.TemporaryDirectory() as name:
        os.environ["IMPASTO_HOME"] = name
        small, large = (synthetic_library(Path(name, f"photos-{size}"), size) for size in (1000, count))
        recheck = seconds(large.update, 3)
        torch_start = command_seconds(sys.executable, "-c", "import torch")
        cold = [command_seconds(*IMPASTO, "search", str(each.folder), "dog") / torch_start for each in (small, large)]
        print(f"a cold search: {cold[0]:.2f}x `import torch` at 1,000 photos, {cold[1]:.2f}x at {count:,}")
        print(f"building the graph: {seconds(large.prepare_graph):.0f} s")
        with running_app(Path(name), "--photos", str(large.folder)) as server, chromium() as browser:
            page = browser.new_page()
            page.goto(server.url)
            page.get_by_role("tab", name="Search").click()
            page.get_by_text("photos indexed").first.wait_for(timeout=120_000)
            times = []
            for query in ("warm", "warmer", *QUERIES):
                page.get_by_placeholder("a dog on a beach").fill(query)
                page.wait_for_timeout(2000)
                times.append(page.evaluate(_ENTER_TO_THUMBNAILS, query))
    shown = statistics.median(times[2:])
    figure = f"{count:,} synthetic photos: recheck {recheck:.1f} s, Enter to thumbnails {shown:.0f} ms"
    conclude(figure, recheck < 3 and shown < 300 and cold[0] < 2.5)


if __name__ == "__main__":
    typer.run(main)
