"""Paints a folder into another, keeping its tree and going on where an earlier run stopped."""

import json
import tempfile
import threading
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from core.errors import ImpastoError, explain
from core.files import StrPath, check_writable, digest, replacing
from core.folders import existing_folder, is_picture, is_video, walk
from core.parallel import map_in_lanes
from core.progress import Counter, Progress, Skipped
from core.style.controls import Controls
from core.style.media import painting_file
from core.style.naming import output_name
from core.style.painter import Painter

JOURNAL = ".impasto-journal"


class _Journal:
    """Which outputs are ours to replace, and from which input and settings each was finished."""

    def __init__(self, path: Path) -> None:
        check_writable(path)
        self._path, self._lock = path, threading.Lock()
        self.stamps: dict[str, str | None] = {}
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with suppress(ValueError, TypeError):  # a kill can cut the last line short
                self.stamps.update([json.loads(line)])

    def record(self, name: str, stamp: str | None) -> None:
        with self._lock, self._path.open("a") as file:
            file.write(f"\n{json.dumps([name, stamp])}")


def stylize_folder(style: Painter, folder: StrPath, output: StrPath, controls: Controls = Controls()) -> list[Skipped]:
    """Returns the files that could not be painted."""
    return [step.skipped for step in painting_folder(style, Path(folder), Path(output), controls) if step.skipped]


def painting_folder(style: Painter, folder: Path, output: Path, controls: Controls) -> Iterator[Progress]:
    folder, output = existing_folder(folder), output.resolve()
    if output.exists() and output.samefile(folder):
        raise ImpastoError(f"Writing to {output} would put results among the inputs; choose another output folder.")
    if output.is_file():
        raise ImpastoError(f"{output} is a file, but a folder's pictures are written to a folder.")
    unlisted: list[Skipped] = []
    found = walk(folder, on_error=lambda path, reason: unlisted.append(Skipped(path, reason)))
    sources = [Path(entry.path) for entry in found if is_picture(entry.name) or is_video(entry.name)]
    if output.is_relative_to(folder):
        sources = [source for source in sources if not source.is_relative_to(output)]
    if not sources:
        raise ImpastoError(f"There are no pictures or videos in {folder}.")
    yield from (Progress(0, len(sources), skipped=skipped) for skipped in unlisted)
    yield from _painting_files(style, sources, [source.relative_to(folder) for source in sources], output, controls)


def painting_into_zip(style: Painter, sources: list[Path], output: Path, controls: Controls) -> Iterator[Progress]:
    with tempfile.TemporaryDirectory(dir=output.parent, ignore_cleanup_errors=True) as folder:
        yield from _painting_files(style, sources, [Path(source.name) for source in sources], Path(folder), controls)
        with replacing(output) as partial, zipfile.ZipFile(partial, "w") as archive:
            for entry in walk(Path(folder)):
                archive.write(entry.path, entry.name)


def _painting_files(
    style: Painter, sources: list[Path], names: list[Path], output: Path, controls: Controls
) -> Iterator[Progress]:
    journal, stopping = _Journal(output / JOURNAL), threading.Event()

    def paint(job: tuple[Path, str]) -> Skipped | None:
        source, name = job
        try:
            status, target = source.stat(), output / name
            stamp = digest(source, status.st_size, status.st_mtime_ns, style.fingerprint, controls)
            if target.exists() and name not in journal.stamps:
                raise ImpastoError(f"{target} is already there and was not made by Impasto, so it was left alone.")
            if journal.stamps.get(name) != stamp or not target.exists():
                journal.record(name, None)
                for _ in painting_file(style, source, target, controls):
                    if stopping.is_set():
                        return None
                journal.record(name, stamp)
        except (ImpastoError, OSError) as error:
            return Skipped(str(source), explain(error))
        return None

    counter = Counter(len(sources), "Painting files")
    lanes = min(len(sources), controls.lanes(8000, 6000))
    results = map_in_lanes(paint, zip(sources, _output_names(names), strict=True), lanes)
    try:
        for skipped in results:
            yield counter.advance(skipped=skipped)
    finally:
        stopping.set()


def _output_names(names: list[Path]) -> Iterator[str]:
    """Distinct even where the output's drive ignores case."""
    taken = set()
    for source in names:
        wanted = name = source.with_name(output_name(source.name))
        number = 1
        while name.as_posix().casefold() in taken:
            name = wanted.with_stem(f"{wanted.stem}-{(number := number + 1)}")
        taken.add(name.as_posix().casefold())
        yield name.as_posix()
