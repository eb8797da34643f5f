"""A real server, a real browser and a fake camera, for benchmarks and tests alike."""

import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

import av
import numpy as np
import psutil

from core.images import read_pixels, resize
from core.paths import SAMPLE_PHOTOS

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

IMPASTO = [sys.executable, "-m", "demo.cli"]


@dataclass(frozen=True)
class Server:
    url: str
    process: "subprocess.Popen[str]"

    def gigabytes(self) -> float:
        return psutil.Process(self.process.pid).memory_info().rss / 1e9


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running_app(home: Path, *options: str, env: Mapping[str, str] | None = None) -> Iterator[Server]:
    port = free_port()
    command = [*IMPASTO, "serve", "--no-browser", "--port", str(port), *options]
    environment = {**os.environ, "IMPASTO_HOME": str(home), **(env or {})}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            if not any(line.startswith("Impasto is at") for line in process.stdout):
                raise RuntimeError("The server did not start.")
            yield Server(f"http://127.0.0.1:{port}/", process)
        finally:
            process.terminate()


def find_chromium() -> str | None:
    names = os.environ.get("IMPASTO_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"
    return next(filter(None, map(shutil.which, names)), None)


def _flags(camera: Path | None) -> list[str]:
    fake = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={camera}"] if camera else []
    return ["--disable-gpu", "--disable-quic", *fake]


@contextmanager
def chromium(camera: Path | None = None) -> Iterator["Browser"]:
    """A page gets the camera only if its context grants the permission."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_flags(camera))


@contextmanager
def unwatched_chromium(camera: Path) -> Iterator[Callable[[], AbstractContextManager["Page"]]]:
    """Gives a way to attach to the page for a moment. While attached, Playwright copies every WebSocket message."""
    from playwright.sync_api import sync_playwright

    @contextmanager
    def attach() -> Iterator["Page"]:
        with sync_playwright() as playwright:
            yield playwright.chromium.connect_over_cdp(address).contexts[0].pages[0]

    flags = ["--headless", "--no-first-run", "--disable-background-networking", "--disable-component-update"]
    flags += ["--disable-sync", "--use-fake-ui-for-media-stream", "--remote-debugging-port=0", "--window-size=1280,860"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [str(find_chromium()), *flags, *_flags(camera), f"--user-data-dir={camera.parent}/profile", "about:blank"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr or () if line.startswith("DevTools listening"))
            yield attach
        finally:
            process.terminate()


def write_panning_clip(path: Path, frames: int = 60, codec: str = "rawvideo", rate: Fraction = Fraction(30)) -> Path:
    """640x480, swaying over a photo with sensor noise, so that no two frames are alike."""
    scene, noise = resize(read_pixels(SAMPLE_PHOTOS / "astronaut.jpg"), 720, 720), np.random.default_rng(0)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate, width=640, height=480, pix_fmt="yuv420p")
        assert isinstance(stream, av.VideoStream)
        for number in range(frames):
            top, left = (round(40 + 38 * wave(2 * np.pi * number / 60)) for wave in (np.sin, np.cos))
            pixels = (scene[top : top + 480, left : left + 640] + noise.normal(0, 2, (480, 640, 1))).clip(0, 255)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels.astype(np.uint8), "rgb24")))
        container.mux(stream.encode(None))
    return path
