"""A folder of photos that can be searched."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from core.errors import ImpastoError
from core.files import StrPath
from core.folders import existing_folder
from core.paths import SAMPLE_PHOTOS
from core.progress import Progress, Skipped
from core.search.encoder import DEFAULT_MODEL, load_encoder
from core.search.indexing import content_of, indexing
from core.search.neighbours import GRAPH_FROM, Neighbours
from core.search.query import QueryError, Term, parse, show
from core.search.store import Store
from core.search.tags import Tag, tag_vector
from core.search.vectors import Vectors, unit


@dataclass(frozen=True)
class Hit:
    path: Path
    score: float  # the cosine between the photo and the query
    confident: bool
    id: int = field(default=0, repr=False, compare=False)


class Library:
    """Safe to search from any thread or process while another updates it."""

    def __init__(self, folder: StrPath = SAMPLE_PHOTOS, model: StrPath = DEFAULT_MODEL) -> None:
        self.folder, self.encoder = existing_folder(folder), load_encoder(model)
        self.store = Store(self.folder, self.encoder.key)
        self._lock = threading.Lock()
        self._seen: tuple[str, int] | None = None
        self._neighbours: Neighbours
        self._searches = 0

    def __len__(self) -> int:
        return self.store.count()

    def update(self) -> list[Skipped]:
        """Notices new, edited, moved and deleted photos. Returns the files that can't be read."""
        skipped = [step.skipped for step in self.updating() if step.skipped]
        return list(dict.fromkeys(self.store.skipped() + skipped))

    def updating(self) -> Iterator[Progress]:
        return indexing(self.store, self.encoder)

    def warm_up(self) -> None:
        """Loads what the first search would have to wait for."""
        self.encoder.embed_text("photo")
        self._current()

    def prepare_graph(self) -> None:
        """Builds a large library's neighbour graph now, and not in the background of later searches."""
        if len(self) * self.encoder.dimensions > GRAPH_FROM:
            self._current().improve()

    def search(self, query: str, k: int = 10) -> list[Hit]:
        """The best `k` photos for a sentence or for arithmetic, best first."""
        return self.find(parse(query), k)

    def similar(self, photo: StrPath, k: int = 10) -> list[Hit]:
        return self.find([], k, like=Path(photo))

    def tags(self, photo: StrPath, labels: Sequence[str] = (), k: int = 8, vocabulary: str | None = None) -> list[Tag]:
        return tag_vector(self.encoder, self._photo_vector(Path(photo)), labels, k, vocabulary)

    def find(self, terms: list[Term], k: int = 10, like: Path | None = None, copies: bool = True) -> list[Hit]:
        """Photos near a sum of terms and, if given, a photo.

        No photo in the query is among its results; nor, without `copies`, is a file of the same content.
        """
        if k < 1:
            raise ImpastoError(f"The number of results must be at least 1, not {k}.")
        encoder = self.encoder
        photos = [(self._locate(term.text), term.weight) for term in terms if term.is_photo]
        photos += [(like, 1.0)] if like else []
        parts = [(encoder.embed_text(t.text), t.weight, True) for t in terms if not t.is_photo]
        parts += [(self._photo_vector(p), w * encoder.photo_weight, False) for p, w in photos]
        vectors, weights, is_text = (np.array(column, np.float32) for column in zip(*parts, strict=True))
        total = weights @ vectors
        if np.linalg.norm(total) < 1e-3 * np.abs(weights).sum():
            raise QueryError(f"The query cancels itself out: to this model {show(terms)} adds up to nothing.")

        neighbours, own = self._current(), {path.resolve() for path, _ in photos}
        ids, scores, found = neighbours.nearest(unit(total), k + len(own) + 8 * bool(own))
        thresholds = np.where(is_text, encoder.text_thresholds(found, len(self))[:, None], encoder.photo_threshold)
        # Subtracting changes the order, but a hit is a good one only if it shows what was asked for.
        added = weights.clip(min=0)
        # No photo can be near two distant words at once, so their sum is judged as one word.
        length = np.linalg.norm(added @ vectors) / added.sum() if is_text.all() and added.any() else 1
        confident = (found @ vectors.T - length * thresholds) @ added >= 0
        wanted = copies | ~(found[:, None] == vectors).all(2).any(1)
        hits = []
        for n in np.flatnonzero(wanted):
            if (path := self.store.photo_path(int(ids[n]))) and not (own and path.resolve() in own):
                hits.append(Hit(path, float(scores[n]), bool(confident[n]), int(ids[n])))
        self._searches += 1
        if self._searches > 1:  # for a single search, a scan is quicker than even loading the graph
            neighbours.improve_in_background()
        return hits[:k]

    def _locate(self, name: str) -> Path:
        for path in (Path(name).expanduser(), self.folder / name):
            if path.is_file():
                return path
        raise QueryError(f"There is no photo at {name}; if its name holds + or -, put it in quotes.")

    def _photo_vector(self, path: Path) -> Vectors:
        known = self.store.vector_of(content_of(path)) if path.is_file() else None
        return self.encoder.embed_photo(path) if known is None else known

    def _current(self) -> Neighbours:
        """The vectors in memory, caught up with the store."""
        with self._lock:
            state = self.store.state()
            if self._seen is None or self._seen[0] != state[0]:
                self._neighbours = Neighbours(self.encoder.dimensions, self.store.path.with_suffix(f".{state[0]}.hnsw"))
            self._neighbours.reserve(self.store.count(after=self._neighbours.last_id))
            for ids, vectors in self.store.vectors_after(self._neighbours.last_id):
                self._neighbours.add(ids, vectors)
            if state != self._seen:
                self._neighbours.keep_only(self.store.present_ids())
            self._seen = state
            return self._neighbours
