"""The SQLite file behind one folder and one model."""

import os
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from core.errors import ImpastoError
from core.files import check_version, digest
from core.paths import data_folder
from core.progress import Skipped
from core.search.vectors import Vectors

VERSION = 1
_KEEP_MISSING_SECONDS = 90 * 86_400
_SCHEMA = """
CREATE TABLE IF NOT EXISTS library (folder BLOB, model TEXT, identity TEXT, removals INTEGER);
CREATE TABLE IF NOT EXISTS photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, so a neighbour index can rely on it
    path BLOB UNIQUE NOT NULL,             -- relative, in the file system's own bytes
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    content BLOB,                          -- SHA-256 of the file; NULL if it could not be read
    problem TEXT,
    missing_since INTEGER
);
CREATE TABLE IF NOT EXISTS vectors (content BLOB PRIMARY KEY, vector BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS thumbnails (content BLOB PRIMARY KEY, jpeg BLOB NOT NULL)
"""
_PRESENT = "content IS NOT NULL AND missing_since IS NULL"


@dataclass(frozen=True)
class Entry:
    path: bytes
    size: int
    modified: int
    content: bytes | None = None
    problem: str | None = None
    vector: Vectors | None = None  # None if the store has this content already
    thumbnail: bytes = b""


class DamagedStore(ImpastoError):
    pass


class Store:
    def __init__(self, folder: Path, model: str) -> None:
        self.folder, self._model = folder, model
        self.path = data_folder("libraries") / f"{digest(os.fspath(folder), model)}.sqlite"
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        try:
            self.state()
        except DamagedStore:  # it has been set aside, and holds nothing that the photos don't
            self.state()

    def state(self) -> tuple[str, int]:
        """What tells this file from an earlier one of its name, and how often photos have left or returned."""
        with self._using() as db:
            return db.execute("SELECT identity, removals FROM library").fetchone()

    def stamps(self) -> dict[bytes, tuple[int, int, bool]]:
        """Each known file's size and time, and whether it was missing."""
        with self._using() as db:
            rows = db.execute("SELECT path, size, modified, missing_since IS NOT NULL FROM photos")
            return {row[0]: row[1:] for row in rows}

    def mark(self, missing: list[bytes], returned: list[bytes]) -> None:
        """Missing photos are hidden, not forgotten: their drive may only be unplugged."""
        if missing or returned:
            changes = [(int(time.time()), path) for path in missing] + [(None, path) for path in returned]
            with self._using() as db:
                db.executemany("UPDATE photos SET missing_since = ? WHERE path = ?", changes)
                db.execute("UPDATE library SET removals = removals + 1")

    def put(self, entries: Iterable[Entry]) -> None:
        with self._using() as db:
            for entry in entries:
                if db.execute("DELETE FROM photos WHERE path = ?", (entry.path,)).rowcount:
                    db.execute("UPDATE library SET removals = removals + 1")
                row = entry.path, entry.size, entry.modified, entry.content, entry.problem
                db.execute("INSERT INTO photos (path, size, modified, content, problem) VALUES (?, ?, ?, ?, ?)", row)
                if entry.vector is not None:
                    vector = entry.vector.astype("<f2").tobytes()
                    db.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", (entry.content, vector))
                    db.execute("INSERT OR IGNORE INTO thumbnails VALUES (?, ?)", (entry.content, entry.thumbnail))

    def tidy(self) -> None:
        """Forgets long-missing photos, and the vectors and thumbnails of content that no photo has."""
        with self._using() as db:
            db.execute("DELETE FROM photos WHERE missing_since < ?", (time.time() - _KEEP_MISSING_SECONDS,))
            for table in ("vectors", "thumbnails"):
                db.execute(
                    f"DELETE FROM {table} WHERE content NOT IN (SELECT content FROM photos WHERE content NOTNULL)"
                )

    def vector_of(self, content: bytes) -> Vectors | None:
        with self._using() as db:
            row = db.execute("SELECT vector FROM vectors WHERE content = ?", (content,)).fetchone()
        return row and np.frombuffer(row[0], "<f2").astype(np.float32)

    def vectors_after(self, last_id: int) -> Iterator[tuple[NDArray[np.int64], NDArray[np.float16]]]:
        query = "SELECT id, vector FROM photos JOIN vectors USING (content) WHERE id > ? ORDER BY id LIMIT 8192"
        while True:
            with self._using() as db:
                rows = db.execute(query, (last_id,)).fetchall()
            if not rows:
                return
            ids, vectors = zip(*rows, strict=True)
            last_id = ids[-1]
            yield np.array(ids), np.frombuffer(b"".join(vectors), "<f2").reshape(len(ids), -1)

    def count(self, after: int = -1) -> int:
        with self._using() as db:
            return db.execute(f"SELECT count(*) FROM photos WHERE id > ? AND {_PRESENT}", (after,)).fetchone()[0]

    def present_ids(self) -> NDArray[np.int64]:
        with self._using() as db:
            return np.array([row[0] for row in db.execute(f"SELECT id FROM photos WHERE {_PRESENT}")], np.int64)

    def photo_path(self, photo_id: int) -> Path | None:
        with self._using() as db:
            row = db.execute(f"SELECT path FROM photos WHERE id = ? AND {_PRESENT}", (photo_id,)).fetchone()
        return row and self.folder / os.fsdecode(row[0])

    def thumbnail(self, photo_id: int) -> bytes | None:
        with self._using() as db:
            query = f"SELECT jpeg FROM photos JOIN thumbnails USING (content) WHERE id = ? AND {_PRESENT}"
            row = db.execute(query, (photo_id,)).fetchone()
        return row and row[0]

    def skipped(self) -> list[Skipped]:
        with self._using() as db:
            rows = db.execute("SELECT path, problem FROM photos WHERE problem NOTNULL AND missing_since ISNULL")
            return [Skipped(str(self.folder / os.fsdecode(path)), problem) for path, problem in rows]

    def close(self) -> None:
        """The next use opens it again."""
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    @contextmanager
    def _using(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        with self._lock:
            try:
                with self._connection or self._connect() as db:
                    yield db
            except sqlite3.DatabaseError as error:
                damaged = getattr(error, "sqlite_errorcode", 0) & 0xFF in (
                    sqlite3.SQLITE_CORRUPT,
                    sqlite3.SQLITE_NOTADB,
                )
                self.close()
                if not damaged:
                    raise ImpastoError(f"Can't use the index {self.path}: {error}.") from error
                self.path.replace(self.path.with_suffix(".damaged"))
                for ending in ("-wal", "-shm"):
                    Path(f"{self.path}{ending}").unlink(missing_ok=True)
                raise DamagedStore("The index was damaged and has been set aside; try again to rebuild it.") from error

    def _connect(self) -> sqlite3.Connection:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise ImpastoError(f"Can't write to the data folder {self.path.parent}: {error.strerror}.") from error
        with FileLock(self.path.with_suffix(".open")):  # two processes can't switch a new file to WAL at once
            db = sqlite3.connect(self.path, timeout=60, check_same_thread=False)
            try:
                version = db.execute("PRAGMA user_version").fetchone()[0]
                check_version(version, VERSION, f"The index of {self.folder}")
                db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
                if not version:
                    db.executescript(f"BEGIN; {_SCHEMA}; PRAGMA user_version = {VERSION}")
                    about = os.fsencode(self.folder), self._model, secrets.token_hex(4)
                    db.execute("INSERT INTO library VALUES (?, ?, ?, 0)", about)
                    db.commit()
            except BaseException:
                db.close()
                raise
        self._connection = db
        return db
