"""Nearest neighbours by cosine: an exact scan, helped above a size by a saved HNSW graph.

nmslib can neither add nor delete. So the graph covers the vectors that were there when it was
built, later ones are scanned, and deleted ones are filtered out of its answers.
"""

import hashlib
import os
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.errors import ImpastoError
from core.files import replacing
from core.search.vectors import Vectors, best, dot
from core.tensorfile import FileFormat

GRAPH_FROM = 40_000_000  # values: about 52,000 SigLIP vectors, where a scan starts to be felt
_STALE_SHARE = 0.05  # of vectors outside the graph or dead within it, at which it is rebuilt
_LINKS, _BUILD_BREADTH, _SEARCH_BREADTH = 16, 80, 224
_FORMAT = FileFormat("graph", 1)

Ids = NDArray[np.int64]


@dataclass(frozen=True)
class _Graph:
    index: Any
    ids: Ids  # what it holds, ascending


def _new_index() -> Any:
    import nmslib

    return nmslib.init(method="hnsw", space="cosinesimil")


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Neighbours:
    """Unit vectors under ascending ids. An id always means the same vector."""

    def __init__(self, dimensions: int, graph_file: Path, graph_from: int = GRAPH_FROM) -> None:
        self._file, self._graph_from = graph_file, graph_from
        self._room = np.empty((0, dimensions), np.float32)
        self._ids, self._alive = np.empty(0, np.int64), np.empty(0, bool)
        self._graph: _Graph | None = None
        self._outside = np.empty(0, np.intp)  # live rows that the graph does not hold
        self._dead = 0  # of those that it does
        self._lock, self._building = threading.RLock(), threading.Lock()

    @property
    def last_id(self) -> int:
        return int(self._ids[-1]) if len(self._ids) else -1

    @property
    def has_graph(self) -> bool:
        return self._graph is not None

    @property
    def wants_graph(self) -> bool:
        if self._graph:
            return len(self._outside) + self._dead > _STALE_SHARE * len(self._graph.ids)
        return len(self._outside) * self._room.shape[1] > self._graph_from

    def reserve(self, more: int) -> None:
        with self._lock:
            if (needed := len(self._ids) + more) > len(self._room):
                room = np.empty((max(needed, len(self._room) * 5 // 4), self._room.shape[1]), np.float32)
                room[: len(self._ids)] = self._room[: len(self._ids)]
                self._room = room

    def add(self, ids: Ids, vectors: NDArray[Any]) -> None:
        with self._lock:
            self.reserve(len(ids))
            rows = np.arange(len(self._ids), len(self._ids) + len(ids))
            self._room[len(self._ids) : len(self._ids) + len(ids)] = vectors
            self._ids, self._alive = np.append(self._ids, ids), np.append(self._alive, np.ones(len(ids), bool))
            self._outside = np.append(self._outside, rows)

    def keep_only(self, ids: Ids) -> None:
        with self._lock:
            self._alive = np.isin(self._ids, ids)
            self._adopt(self._graph)

    def nearest(self, query: Vectors, k: int) -> tuple[Ids, Vectors, Vectors]:
        """The ids, scores and vectors of the best `k`; fewer only if there are no more."""
        with self._lock:
            ids, alive, graph, outside, room = self._ids, self._alive, self._graph, self._outside, self._room
        k, rows = min(k, int(np.count_nonzero(alive))), None
        if graph and k <= _SEARCH_BREADTH // 2 and len(outside) < len(ids) // 4:
            found = graph.ids[graph.index.knnQuery(query, k=min(_SEARCH_BREADTH, 2 * k + 10))[0]]
            rows = np.searchsorted(ids, found).clip(max=len(ids) - 1)
            rows = rows[(ids[rows] == found) & alive[rows]]
            rows = np.append(rows, outside) if len(rows) >= k else None
        if rows is None:
            scores = np.where(alive, dot(room[: len(ids)], query), -np.inf)
            top = best(scores, k)
            return ids[top], scores[top], room[top]
        scores = dot(room[rows], query)
        top = best(scores, k)
        return ids[rows[top]], scores[top], room[rows[top]]

    def improve_in_background(self) -> None:
        if self.wants_graph and not self._building.locked():
            threading.Thread(target=self.improve, args=(max(1, (os.cpu_count() or 2) // 2),), daemon=True).start()

    def improve(self, threads: int = 0) -> None:
        """Loads or builds the graph, if one would help. Searches go on meanwhile."""
        with self._building:
            if self.wants_graph and not self._graph:
                with suppress(ImpastoError, OSError, RuntimeError):  # none yet, or damaged: it is built again
                    self._adopt(self._load())
            if self.wants_graph:
                self._adopt(self._build(threads))

    def _adopt(self, graph: _Graph | None) -> None:
        with self._lock:
            held = np.isin(self._ids, graph.ids) if graph else np.zeros(len(self._ids), bool)
            self._graph, self._outside = graph, np.flatnonzero(self._alive & ~held)
            self._dead = len(graph.ids) - int((self._alive & held).sum()) if graph else 0

    def _build(self, threads: int) -> _Graph:
        with self._lock:
            ids, room, rows = self._ids, self._room, np.flatnonzero(self._alive)
        index = _new_index()
        for start in range(0, len(rows), 2000):  # nmslib holds the interpreter's lock while it copies
            piece = rows[start : start + 2000]
            index.addDataPointBatch(room[piece], np.arange(start, start + len(piece), dtype=np.int32))
        index.createIndex({"M": _LINKS, "efConstruction": _BUILD_BREADTH, "indexThreadQty": threads or os.cpu_count()})
        index.setQueryTimeParams({"efSearch": _SEARCH_BREADTH})
        with suppress(ImpastoError, RuntimeError), replacing(self._file) as partial:  # unsaved, it still serves
            index.saveIndex(str(partial))
            _FORMAT.write(self._file.with_suffix(".ids"), {"ids": ids[rows]}, {"checksum": _checksum(partial)})
        return _Graph(index, ids[rows])

    def _load(self) -> _Graph | None:
        arrays, details = _FORMAT.read(self._file.with_suffix(".ids"))
        if details["checksum"] != _checksum(self._file):  # nmslib would crash on a damaged file
            return None
        index = _new_index()
        index.loadIndex(str(self._file))
        index.setQueryTimeParams({"efSearch": _SEARCH_BREADTH})  # loading resets it
        return _Graph(index, arrays["ids"])
