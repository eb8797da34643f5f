"""A quick still of any file that can be painted."""

from pathlib import Path

from core.errors import ImpastoError
from core.folders import is_video
from core.images import Picture, read_picture


def still_of(path: Path, short_edge: int) -> Picture:
    if not is_video(path):
        return read_picture(path, short_edge)
    from core.video import open_clip

    with open_clip(path) as clip:
        for pixels in clip.pictures():
            return Picture(pixels)
    raise ImpastoError(f"Can't read {path.name}: it has no frames.")
