"""Training crops from a folder of photos as people have it, decoded one at a time."""

import random
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from core.errors import ImpastoError
from core.files import StrPath
from core.folders import existing_folder, is_picture, walk
from core.images import Pixels, UnreadablePicture, read_pixels, resize

SMALLEST_EDGE = 64
_PHOTO_EDGE = 352  # photos are seen at about the scale of a webcam frame
_LISTING_SECONDS = 1.0
_KEPT_PHOTOS, _DECODING_SHARE = 200, 0.08
_MOST_PIXELS = 120_000_000  # decoding a larger one would break the memory budget


class Crops:
    """Draws photos in shuffled order. Files that are of no use are counted and never drawn again."""

    def __init__(self, photos: StrPath | list[Path], seed: int) -> None:
        self.skipped = 0
        self._random = random.Random(seed)
        self._usable: list[str] = []
        self._queue: list[str] = []
        self._where = "among the photos given" if isinstance(photos, list) else f"in {photos}"
        self._unlisted = iter(map(str, photos)) if isinstance(photos, list) else self._list(existing_folder(photos))
        self._kept: deque[Pixels] = deque(maxlen=_KEPT_PHOTOS)
        self._decode_after = 0.0
        self._list_more()
        self._affordable_photo()  # no usable photo is an error before any work

    @property
    def count(self) -> int:
        return len(self._usable)

    def varied(self, size: int) -> Pixels:
        """A square of a photo at a random place, zoom and mirroring."""
        photo = self._affordable_photo()
        height, width = photo.shape[:2]
        edge = min(height, width, round(size / self._random.uniform(0.55, 1.1)))
        top, left = self._random.randint(0, height - edge), self._random.randint(0, width - edge)
        crop = resize(photo[top : top + edge, left : left + edge], size, size)
        return np.ascontiguousarray(crop[:, ::-1]) if self._random.random() < 0.5 else crop

    def centred(self, size: int) -> Pixels:
        photo = self._next_photo(size)
        edge = min(photo.shape[:2])
        top, left = ((length - edge) // 2 for length in photo.shape[:2])
        return resize(photo[top : top + edge, left : left + edge], size, size)

    def summary(self) -> str:
        return f"photos: {self.count:,}, files skipped: {self.skipped:,}"

    def reseed(self, seed: int) -> None:
        self._random.seed(seed)

    def list_all(self) -> None:
        while self._list_more():
            pass

    def _list(self, folder: Path) -> Iterator[str]:
        def skip(_path: str, _reason: str) -> None:
            self.skipped += 1

        for entry in walk(folder, skip, skip):
            if is_picture(entry.name):
                yield entry.path
            else:
                self.skipped += 1

    def _list_more(self, seconds: float = _LISTING_SECONDS) -> bool:
        """Lists for a moment only, so that a huge folder or a slow drive does not hold up the start."""
        deadline, found = time.monotonic() + seconds, []
        for path in self._unlisted:
            found.append(path)
            if time.monotonic() > deadline:
                break
        self._usable += found
        self._queue += found
        return bool(found)

    def _affordable_photo(self) -> Pixels:
        """A phone's HEIC takes longer to decode than a training step, so slow photos are used several times."""
        if self._kept and time.monotonic() < self._decode_after:
            return self._random.choice(self._kept)
        started = time.monotonic()
        photo = self._next_photo(_PHOTO_EDGE)
        share = _DECODING_SHARE if len(self._kept) >= 8 else 0.5
        self._decode_after = max(self._decode_after, started - 1) + (time.monotonic() - started) / share
        top, left = (self._random.randint(0, max(0, length - 2 * _PHOTO_EDGE)) for length in photo.shape[:2])
        self._kept.append(photo[top : top + 2 * _PHOTO_EDGE, left : left + 2 * _PHOTO_EDGE].copy())
        return self._kept[-1]

    def _next_photo(self, short_edge: int) -> Pixels:
        while self._list_more(0.005) or self._usable:
            self._queue = self._queue or self._usable.copy()
            path = self._queue.pop(self._random.randrange(len(self._queue)))
            try:
                photo = read_pixels(path, short_edge, _MOST_PIXELS)
                if min(photo.shape[:2]) >= min(short_edge, SMALLEST_EDGE):
                    return photo
            except UnreadablePicture:
                pass
            self._usable.remove(path)
            self.skipped += 1
        raise ImpastoError(
            f"There is no usable photo {self._where}: training needs pictures of at least {SMALLEST_EDGE} pixels"
            f" a side, and {self.skipped} files were skipped."
        )
