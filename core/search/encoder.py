"""The one interface that libraries, queries and tags stand on, and the models behind it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from core.downloads import downloading
from core.errors import ImpastoError, did_you_mean
from core.files import StrPath
from core.images import Pixels, Source, read_pixels
from core.paths import data_folder
from core.progress import Progress
from core.search.vectors import Vectors

DEFAULT_MODEL = "siglip"
READ_EDGE = 336  # photos are decoded no larger; a 12-megapixel JPEG then takes its cheapest path


class PhotoEmbedder(ABC):
    key: str  # changes whenever the vectors would, so that no store mixes two kinds
    dimensions: int
    repository: str

    def downloading(self) -> Iterator[Progress]:
        """Fetches the weights if they are not cached. Using the model would too, but with no progress."""
        return downloading(self.repository, "model.safetensors")

    @abstractmethod
    def prepare(self, photo: Pixels) -> Pixels:
        """The photo at the size that the model takes."""

    @abstractmethod
    def embed_photos(self, prepared: Pixels) -> Vectors:
        """A stack of prepared photos."""

    def embed_photo(self, source: Source) -> Vectors:
        return self.embed_photos(self.prepare(read_pixels(source, READ_EDGE))[None])[0]


class Encoder(PhotoEmbedder):
    """Maps photos and text to unit vectors in one space. Its weights load on first use."""

    title: str
    text_threshold: float  # the cosine from which a photo is a confident match for text, among 100 photos
    threshold_growth: float  # for each tenfold of that number
    photo_threshold: float  # and for another photo
    photo_weight: float  # makes a photo count as much as a word in a sum
    tag_margin: float  # a tag this far below the best is not worth showing
    vocabularies: tuple[str, ...]  # the built-in label lists, the default first

    def text_thresholds(self, photos: Vectors, among: int) -> Vectors:
        """One for each of some photos of a library. The larger it is, the better the best chance match in it."""
        growth = self.threshold_growth * math.log10(min(max(among, 5), 500) / 100)
        return np.full(len(photos), self.text_threshold + growth, np.float32)

    @abstractmethod
    def embed_text(self, text: str) -> Vectors: ...

    def embed_labels(self, labels: Sequence[str]) -> list[Vectors]:
        return [self.embed_text(label) for label in labels]

    @abstractmethod
    def nearest_labels(self, photo: Vectors, vocabulary: str, k: int) -> list[tuple[str, float]]: ...


def saved_heads() -> dict[str, Path]:
    return {path.stem: path for path in sorted(data_folder("heads").glob("[!.]*.safetensors"))}


def load_encoder(model: StrPath = DEFAULT_MODEL) -> Encoder:
    """`siglip`, `devise`, the name of a saved DeViSE head, or a head's file."""
    if (name := str(model).strip().lower()) in ("siglip", "devise"):
        return _built_in(name)
    path = saved_heads().get(str(model)) or Path(model).expanduser()
    if not path.is_file():
        hint = did_you_mean(name, ["siglip", "devise", *saved_heads()], most=1)
        raise ImpastoError(f"The model {str(model)!r} is not siglip, devise or a head's file{hint}")
    return _trained(path.resolve(), path.stat().st_mtime_ns)


@cache
def _built_in(name: str) -> Encoder:
    from core.search.devise import Devise
    from core.search.siglip import Siglip

    return Siglip() if name == "siglip" else Devise()


@lru_cache(maxsize=4)
def _trained(path: Path, _modified: int) -> Encoder:
    from core.search.devise import Devise

    return Devise(path)
