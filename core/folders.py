"""Walks folders as people have them: nested, with hidden files and symbolic links."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from core.errors import ImpastoError
from core.files import StrPath

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif"),
    *(".heic", ".heif", ".hif", ".tif", ".tiff", ".gif", ".bmp"),
)
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg"),
    *(".wmv", ".3gp", ".mts", ".m2ts", ".ogv", ".flv", ".y4m"),
)
_SYSTEM_FOLDERS = {"@eaDir", "$RECYCLE.BIN", "System Volume Information", "__MACOSX"}

OnSkip = Callable[[str, str], None]  # the path and the reason


def is_picture(name: StrPath) -> bool:
    return os.fspath(name).lower().endswith(PICTURE_SUFFIXES)


def is_video(name: StrPath) -> bool:
    return os.fspath(name).lower().endswith(VIDEO_SUFFIXES)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def existing_folder(folder: StrPath) -> Path:
    path = Path(os.path.expanduser(folder))
    if not os.path.isdir(path):
        raise ImpastoError(f"{path} is not a folder." if os.path.exists(path) else f"There is no folder at {path}.")
    return path.resolve()


def walk(folder: Path, on_hidden: OnSkip | None = None, on_error: OnSkip | None = None) -> Iterator[os.DirEntry[str]]:
    """Every visible file below `folder`, in a fixed order. Each folder is entered once, links last."""
    pending, entered = [os.fspath(folder)], set()
    links: list[str] = []
    while pending or links:
        current = pending.pop() if pending else links.pop()
        try:
            real = os.path.realpath(current)
            if real in entered:
                continue
            entered.add(real)
            with os.scandir(current) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            if on_error:
                on_error(current, error.strerror or "it can't be listed")
            continue
        for entry in entries:
            if is_hidden(entry.name):
                if on_hidden:
                    on_hidden(entry.path, "hidden")
            elif entry.is_symlink():
                if os.path.isfile(entry.path):
                    yield entry
                # A link back to a parent would pull in everything beside the chosen folder.
                elif os.path.isdir(entry.path) and not folder.is_relative_to(os.path.realpath(entry.path)):
                    links.append(entry.path)
            elif entry.is_dir():
                pending.append(entry.path)
            elif entry.is_file():
                yield entry
