"""Brings a store up to date with its folder."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from core.files import StrPath
from core.folders import existing_folder, is_picture, walk
from core.images import Pixels, UnreadablePicture, read_pixels, shrink, to_jpeg
from core.parallel import map_in_lanes
from core.progress import Counter, Progress, Skipped
from core.search.encoder import READ_EDGE, PhotoEmbedder
from core.search.store import Entry, Store

WAITING = "Waiting for another update of this folder"
BATCH = 4
_THUMBNAIL_EDGE = 256
_LANES = max(2, min(4, (os.cpu_count() or 2) // 2))


def content_of(path: StrPath) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def indexing(store: Store, embedder: PhotoEmbedder) -> Iterator[Progress]:
    """Each batch is committed as it is done, so a kill loses only those in work."""
    existing_folder(store.folder)
    lock = FileLock(store.path.with_suffix(".lock"), thread_local=False)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.25)
        except Timeout:
            yield Progress(0, 0, WAITING)
    try:
        yield from _update(store, embedder)
    finally:
        lock.release()


def _update(store: Store, embedder: PhotoEmbedder) -> Iterator[Progress]:
    known, changed, returned = store.stamps(), [], []
    problems: list[Skipped] = []
    prefix = len(os.path.join(store.folder, ""))
    for file in walk(store.folder, on_error=lambda path, reason: problems.append(Skipped(path, reason))):
        if not is_picture(file.name):
            continue
        try:
            status = file.stat()
        except OSError:  # deleted since it was listed
            continue
        path = os.fsencode(file.path[prefix:])
        size, modified, was_missing = known.pop(path, (None, None, False))
        if (size, modified) != (status.st_size, status.st_mtime_ns):
            changed.append(Entry(path, status.st_size, status.st_mtime_ns))
        elif was_missing:
            returned.append(path)
    store.mark([path for path, (_, _, was_missing) in known.items() if not was_missing], returned)

    def read(entry: Entry) -> tuple[Entry, Pixels | None]:
        path = store.folder / os.fsdecode(entry.path)
        try:
            content = content_of(path)
            if store.vector_of(content) is not None:  # moved, renamed or copied
                return replace(entry, content=content), None
            photo = read_pixels(path, READ_EDGE)
        except UnreadablePicture as error:
            return replace(entry, problem=error.reason), None
        except OSError as error:  # no fault of the file's content, so the next update tries it again
            return replace(entry, modified=0, problem=(error.strerror or "it can't be opened").lower()), None
        thumbnail = to_jpeg(shrink(photo, _THUMBNAIL_EDGE), 75)
        return replace(entry, content=content, thumbnail=thumbnail), embedder.prepare(photo)

    def embed(start: int) -> list[Entry]:
        batch = [read(entry) for entry in changed[start : start + BATCH]]
        fresh = [photo for _, photo in batch if photo is not None]
        vectors = iter(embedder.embed_photos(np.stack(fresh)) if fresh else ())
        return [entry if photo is None else replace(entry, vector=next(vectors)) for entry, photo in batch]

    counter = Counter(len(changed), "Indexing photos")
    yield from (counter.advance(0, skipped=problem) for problem in problems)
    if not changed:
        return
    yield counter.advance(0)
    for entries in map_in_lanes(embed, range(0, len(changed), BATCH), _LANES):
        store.put(entries)
        for entry in entries:
            where = str(Path(store.folder, os.fsdecode(entry.path)))
            yield counter.advance(skipped=Skipped(where, entry.problem) if entry.problem else None)
    store.tidy()
