"""What one person may ask for: nearly anything on their own machine, a fair share on a shared one."""

import math
from dataclasses import dataclass
from pathlib import Path

from core.errors import ImpastoError
from core.folders import is_video
from core.images import MAX_PIXELS, read_header

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Limits:
    upload_bytes: float = 8000 * MEGABYTE
    stored_bytes: float = math.inf  # a visitor's uploads together
    files: int = 2000  # in one go
    pixels: int = MAX_PIXELS
    working_pixels: float = math.inf  # what the network itself may run on
    frames: float = math.inf
    video_seconds: float = math.inf
    training_minutes: float = 600
    styles: float = math.inf
    batches: int = 1  # videos and zips at once
    queue: int = 64
    live_streams: int = 4
    live_pixels: int = 1920 * 1080
    visitors: int = 200

    def check_media(self, path: Path) -> None:
        """From the header alone, so that a refusal is quick."""
        if is_video(path):
            from core.video import open_clip

            with open_clip(path) as clip:
                frames, seconds, pixels = clip.frames or math.inf, clip.seconds, clip.pixels
        else:
            header = read_header(path, self.pixels)
            frames, seconds, pixels = header.frames, 0, header.width * header.height
        if seconds > self.video_seconds or frames > self.frames:
            raise ImpastoError(
                f"{path.name} is over the limit here: {self.video_seconds:g} seconds, {self.frames:g} frames."
            )
        if frames > 1 and pixels > self.working_pixels:
            raise ImpastoError(
                f"{path.name} is over the limit here: {self.working_pixels / 1e6:.1f} megapixels a frame."
            )


LOCAL = Limits()
HOSTED = Limits(
    upload_bytes=50 * MEGABYTE,
    stored_bytes=300 * MEGABYTE,
    files=40,
    pixels=50_000_000,
    working_pixels=2_200_000,
    frames=600,
    video_seconds=20,
    training_minutes=5,
    styles=10,
    batches=2,
    queue=24,
    live_streams=3,
    live_pixels=640 * 480,
)
