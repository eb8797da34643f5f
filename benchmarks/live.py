"""The Live tab in Chromium, with a fake 640x480 camera at 30 frames a second: `python -m benchmarks.live`."""

import statistics
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.harness import running_app, unwatched_chromium, write_panning_clip
from benchmarks.timing import conclude

_RECORD = """([wait, length]) => {
    const from = performance.now() + wait;
    window.frames_shown = [];
    addEventListener('impasto-frame', ({timeStamp, detail}) => {
        if (timeStamp >= from && timeStamp < from + length) frames_shown.push(detail);
    });
}"""


def main(
    auto: Annotated[bool, typer.Option("--auto", help="Let it lower the resolution; 24 a second must hold.")] = False,
    seconds: float = 12,
) -> None:
    settling = 15 if auto else 4
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with (
            running_app(folder, env={"TMPDIR": name}) as server,
            unwatched_chromium(write_panning_clip(folder / "c.y4m")) as attach,
        ):

            def usage() -> str:
                disk = sum(file.stat().st_size for file in folder.glob("impasto-app-*/**/*"))
                return f"{server.gigabytes():.3f} GB of memory, {disk} bytes on disk"

            with attach() as page:
                page.goto(server.url)
                page.wait_for_selector("#stylize-result .after", timeout=120_000)
                page.get_by_role("tab", name="Live").click()
                page.get_by_label("Resolution").select_option("auto" if auto else "640")
                page.get_by_role("button", name="Start camera").click()
                page.evaluate(_RECORD, [1000 * settling, 1000 * seconds])
            time.sleep(settling)
            before = usage()
            time.sleep(seconds)
            with attach() as page:
                frames = page.evaluate("frames_shown")
            print(f"server before: {before}; after: {usage()}")
    if not frames:
        conclude("no frame was painted", False)
    rate = len({frame["number"] for frame in frames}) / seconds
    delay, inference = (statistics.median(frame[key] for frame in frames) for key in ("roundTrip", "inference"))
    size = statistics.mode(f"{frame['width']}x{frame['height']}" for frame in frames)
    print(f"inference {inference:.0f} ms")
    holds = rate >= 24 if auto else size == "640x480" and rate >= 28 and delay <= 80
    conclude(f"{size}, {rate:.1f} painted frames a second, {delay:.0f} ms median delay", holds)


if __name__ == "__main__":
    typer.run(main)
