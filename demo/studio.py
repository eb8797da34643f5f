"""The state of a running app: its mode, its visitors, and the libraries that they search."""

import os
import shutil
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from core.errors import ImpastoError
from core.files import replacing
from core.folders import existing_folder
from core.paths import SAMPLE_PHOTOS, data_folder
from core.progress import Progress
from core.search.encoder import load_encoder, saved_heads
from core.style.shelf import Shelf
from demo.jobs import Job
from demo.limits import HOSTED, LOCAL
from demo.vault import Vault
from demo.visitor import KEEP_SECONDS, Visitor

VISITOR_COOKIE = "impasto_visitor"
_RECHECK_SECONDS = 60


class OpenLibrary:
    """A library, and the job that keeps it up to date."""

    def __init__(self, folder: Path, model: str) -> None:
        from core.search import Library

        self.library: Library = Library(folder, saved_heads().get(model, model))
        self._checked = time.monotonic()
        self.job = Job(self._work, "Looking for new photos")

    def recheck(self, force: bool = False) -> None:
        due = time.monotonic() - self._checked > _RECHECK_SECONDS and not self.job.stopping
        if not self.job.running and (force or due):
            self._checked, self.job = time.monotonic(), Job(self._work, "Looking for new photos")

    def _work(self, job: Job) -> Iterator[Progress]:
        yield from self.library.encoder.downloading()
        self.library.warm_up()
        yield from job.until_stopped(self.library.updating())
        self._checked = time.monotonic()


class Studio:
    def __init__(self, scratch: Path, photos: Path | None, hosted: bool) -> None:
        self.hosted, self.limits = hosted, HOSTED if hosted else LOCAL
        self.scratch, self.vault = scratch, Vault()
        self._last_folder = data_folder("last-folder")
        self.folder = existing_folder(photos or self._remembered_folder())
        self.painting = threading.BoundedSemaphore(2)  # bounds the memory of whole photos in work
        self.decoding = threading.BoundedSemaphore(2)
        self.lock = threading.RLock()
        self._visitors: dict[str, Visitor] = {}
        self._libraries: dict[tuple[Path, str], OpenLibrary] = {}

    def visitor(self, cookies: Mapping[str, str]) -> Visitor:
        identity = cookies.get(VISITOR_COOKIE) if self.hosted else "owner"
        if not identity:
            raise ImpastoError("This page needs a cookie to keep your files apart; open it in a tab of its own.")
        with self.lock:
            if identity not in self._visitors:
                self._make_room()
                shelf = None if self.hosted else Shelf()
                self._visitors[identity] = Visitor(identity, self.scratch, self.vault, shelf)
            self._visitors[identity].seen = time.monotonic()
            return self._visitors[identity]

    def running(self, kind: str) -> int:
        with self.lock:
            return sum(visitor.running(kind) for visitor in self._visitors.values())

    def server_folder(self, text: object) -> Path:
        """The one place where a page's text becomes a path."""
        if self.hosted:
            raise ImpastoError("Folders on this server can't be chosen by visitors.")
        return existing_folder(str(text).strip().strip("\"'"))  # file managers copy paths with quotes

    def choose_folder(self, text: str) -> None:
        folder = self.server_folder(text.strip() or SAMPLE_PHOTOS)
        with self.lock:
            if folder != self.folder:
                for opened in self._libraries.values():
                    opened.job.stop()
                self.folder, self._libraries = folder, {}
        with replacing(self._last_folder) as partial:
            partial.write_bytes(os.fsencode(folder))

    def models(self) -> list[tuple[str, str]]:
        heads = [(f"DeViSE, trained on {name}", name) for name in saved_heads()]
        return [("SigLIP", "siglip"), ("DeViSE", "devise"), *heads]

    def library(self, visitor: Visitor) -> OpenLibrary:
        if visitor.model not in [name for _, name in self.models()]:
            model, visitor.model = visitor.model, "siglip"
            raise ImpastoError(f"There is no model named {model!r}.")
        with self.lock:
            key = self.folder, load_encoder(visitor.model).key
            if key not in self._libraries:
                self._libraries[key] = OpenLibrary(self.folder, visitor.model)
            return self._libraries[key]

    def sweep(self) -> None:
        with self.lock:
            visitors = list(self._visitors.values())
        for visitor in visitors:
            with suppress(OSError):
                visitor.sweep()
            if self.hosted and not visitor.busy and time.monotonic() - visitor.seen > KEEP_SECONDS:
                self._forget(visitor)

    def jobs(self) -> list[Job]:
        with self.lock:
            of_visitors = [job for visitor in self._visitors.values() for job in visitor.jobs.values()]
            return of_visitors + [opened.job for opened in self._libraries.values()]

    def _make_room(self) -> None:
        if len(self._visitors) >= self.limits.visitors:
            idlest = min(self._visitors.values(), key=lambda v: (v.busy, v.scratch.exists(), v.seen))
            if idlest.scratch.exists():
                raise ImpastoError(f"This server has its limit of {self.limits.visitors} visitors; try again later.")
            self._forget(idlest)

    def _forget(self, visitor: Visitor) -> None:
        with self.lock:
            self._visitors.pop(visitor.id, None)
        shutil.rmtree(visitor.scratch, ignore_errors=True)

    def _remembered_folder(self) -> Path:
        """Never when hosted: the operator's private folder must not be published by habit."""
        with suppress(OSError, ImpastoError):
            if not self.hosted:
                return existing_folder(os.fsdecode(self._last_folder.read_bytes()))
        return SAMPLE_PHOTOS
