"""One person's uploads, results, styles and running jobs."""

import secrets
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.errors import ImpastoError
from core.files import printable
from core.images import Pixels, to_jpeg
from core.style.card import read_card
from core.style.shelf import Shelf
from demo.jobs import Job
from demo.vault import Item, Vault

if TYPE_CHECKING:
    from core.style import Painter

KEEP_SECONDS = 3600
_KEPT_RESULTS = 48
Json = dict[str, Any]


class Visitor:
    def __init__(self, identity: str, scratch: Path, vault: Vault, shelf: Shelf | None) -> None:
        self.id, self.vault = identity, vault
        self.scratch = scratch / secrets.token_hex(8)
        self.shelf = shelf or Shelf(self.scratch / "styles")
        self.jobs: dict[str, Job] = {}
        self.model = "siglip"
        self.seen = time.monotonic()
        self.uploaded_bytes = 0

    @property
    def busy(self) -> bool:
        return any(job.running for job in list(self.jobs.values()))

    def running(self, kind: str) -> bool:
        return kind in self.jobs and self.jobs[kind].running

    def new_path(self, name: str, kind: str = "results") -> Path:
        """A fresh place for a file. The name is kept for people to read, and can't lead anywhere."""
        plain = "".join("_" if c in '/\\:*?"<>|' or not c.isprintable() else c for c in name).strip(". ")
        stem, suffix = Path(plain or "file").stem, Path(plain).suffix
        folder = self.scratch / kind / f"{time.time_ns()}-{secrets.token_hex(4)}"
        folder.mkdir(parents=True)
        if kind == "results":
            for old in sorted(folder.parent.iterdir())[:-_KEPT_RESULTS]:
                shutil.rmtree(old, ignore_errors=True)
        return folder / (stem.encode()[:150].decode(errors="ignore") + suffix[:16])

    def file(self, reference: object) -> Path:
        """The file behind what a widget sent."""
        return self.vault.get(reference.get("token") if isinstance(reference, dict) else None, self.id).path

    def refer(self, path: Path, download: bool = False, make: Callable[[], object] | None = None) -> Json:
        return {"token": self.vault.put(Item(path, self.id, download, make)), "name": printable(path.name)}

    def show(self, pixels: Pixels, kind: str = "results") -> Json:
        path = self.new_path("picture.jpg", kind)
        path.write_bytes(to_jpeg(pixels, 92))
        return self.refer(path, download=True)

    def style_options(self) -> list[Json]:
        options = []
        for name, path in self.shelf.paths().items():
            try:
                title = read_card(path).title
            except ImpastoError:  # listed all the same, so that it can be deleted, and says what is wrong when picked
                title = f"{name} (damaged)"
            own = path.parent == self.shelf.folder
            item = Item(path, self.id if own else None, True, thumbnail=lambda path=path: read_card(path).thumbnail)  # type: ignore[misc]
            options.append(
                {"name": name, "title": title, "own": own, "token": self.vault.put(item, path.stat().st_mtime_ns)}
            )
        return options

    def painter(self, name: object, second: object = None, share: float = 0.5) -> "Painter":
        from core.style import load_style

        style = load_style(self.shelf.find(str(name)))
        return style.blend(load_style(self.shelf.find(str(second))), share) if second else style

    def sweep(self) -> None:
        """Removes uploads and results that are an hour old."""
        for folder in [] if self.busy else list(self.scratch.glob("*/*-*/")):
            if time.time() - folder.stat().st_mtime > KEEP_SECONDS:
                if folder.parent.name == "uploads":
                    self.uploaded_bytes -= sum(file.stat().st_size for file in folder.iterdir())
                shutil.rmtree(folder, ignore_errors=True)
