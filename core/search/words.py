"""A table of word vectors, mapped from disk: words, phrases, plurals and subwords."""

import bisect
import hashlib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.errors import ImpastoError, did_you_mean
from core.search.vectors import Vectors, best, dot, to_bytes, unit
from core.tensorfile import FileFormat

FORMAT = FileFormat("word table", 1)
FILLERS = {
    *("a", "an", "the", "of", "and", "or", "in", "on", "at", "to", "with", "for", "is", "are", "its", "some"),
    *("photo", "picture", "image"),
}
_COMMON = 200_000  # words offered as neighbours and spellings; the rest of a huge model is mostly noise
_CHUNK = 50_000
_ENDINGS = (("ies", "y"), ("ves", "f"), ("ves", "fe"), ("men", "man"), ("s", ""), ("es", ""))


class UnknownWord(ImpastoError):
    pass


@dataclass(frozen=True)
class Subwords:
    rows: NDArray[np.float32]  # fastText's buckets of character n-grams
    shortest: int
    longest: int


def split_words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    return re.findall(r"[^\W_]+", re.sub(r"'s\b", "", plain))


def write_table(path: Path, words: Sequence[str], vectors: NDArray[Any], subwords: Subwords | None = None) -> None:
    """Vectors are centred on their mean, which all words share and which says nothing about any."""
    mean = unit(vectors[:_COMMON]).mean(0)
    encoded = [word.encode(errors="replace") for word in words]
    arrays = {
        "vectors": np.concatenate(
            [to_bytes(unit(vectors[i : i + _CHUNK]) - mean) for i in range(0, len(words), _CHUNK)]
        ),
        "mean": mean,
        "text": np.frombuffer(b"".join(encoded), np.uint8),
        "starts": np.cumsum([0, *map(len, encoded)], dtype=np.uint32),
        "order": np.array(sorted(range(len(encoded)), key=encoded.__getitem__), np.uint32),
    }
    details: dict[str, Any] = {"fingerprint": hashlib.sha256(arrays["vectors"][:_COMMON].tobytes()).hexdigest()[:16]}
    if subwords:
        arrays["subwords"] = subwords.rows.astype(np.float16)
        details["subword_lengths"] = [subwords.shortest, subwords.longest]
    FORMAT.write(path, arrays, details)


class WordTable:
    def __init__(self, path: Path) -> None:
        self._arrays, self._details = FORMAT.map(path)
        self.fingerprint: str = self._details["fingerprint"]
        self.dimensions: int = self._arrays["vectors"].shape[1]

    def vector(self, text: str) -> Vectors:
        """A word or a phrase. Every word of it must be known, or made of known subwords."""
        found, unknown = self.lookup(text)
        if unknown:
            near = [w for w in self.common_words if abs(len(w) - len(unknown[0])) <= 2 and w[0] == unknown[0][0]]
            raise UnknownWord(f"The word {unknown[0]!r} is not in the vocabulary{did_you_mean(unknown[0], near)}")
        if found is None:
            raise UnknownWord(f"There is no word in {text!r}.")
        return found

    def lookup(self, text: str) -> tuple[Vectors | None, list[str]]:
        """The mean of the words that are known, and those that are not."""
        words = split_words(text)
        words = [word for word in words if word not in FILLERS] or words
        for joint in ("_", "-") if len(words) > 1 else ():
            if (whole := self._listed(joint.join(words))) is not None:
                return whole, []
        found = {word: self._word(word) for word in words}
        known = [vector for vector in found.values() if vector is not None]
        return unit(np.mean(known, axis=0)) if known else None, [word for word in found if found[word] is None]

    def nearest(self, vector: Vectors, k: int) -> list[tuple[str, float]]:
        scores = dot(self._common_vectors, vector)
        return [(self.common_words[row].replace("_", " "), float(scores[row])) for row in best(scores, k)]

    def nearest_to_sum(self, terms: Sequence[tuple[str, float]], k: int) -> list[tuple[str, float]]:
        """The words nearest to a weighted sum of phrases, apart from those phrases."""
        total = unit(np.sum([weight * self.vector(text) for text, weight in terms], axis=0))
        given = {" ".join(split_words(text)) for text, _ in terms}
        return [found for found in self.nearest(total, k + len(given)) if found[0].lower() not in given][:k]

    def closeness(self, first: str, second: str) -> float:
        return float(self.vector(first) @ self.vector(second))

    @cached_property
    def common_words(self) -> list[str]:
        starts = self._arrays["starts"][: _COMMON + 1].tolist()
        text = self._arrays["text"][: starts[-1]].tobytes()
        return [text[start:end].decode() for start, end in pairwise(starts)]

    @cached_property
    def _common_vectors(self) -> Vectors:
        return unit(self._arrays["vectors"][:_COMMON])

    def _word(self, word: str) -> Vectors | None:
        bare = "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
        for spelling in dict.fromkeys((word, bare)):
            if (found := self._listed(spelling)) is not None:
                return found
        if "subwords" not in self._arrays:
            return None
        rows = self._arrays["subwords"]
        buckets = [_hash(gram) % len(rows) for gram in _ngrams(word, *self._details["subword_lengths"])]
        return unit(unit(rows[buckets].astype(np.float32).mean(0)) - self._arrays["mean"]) if buckets else None

    def _listed(self, word: str) -> Vectors | None:
        singulars = [word.removesuffix(end) + stem for end, stem in _ENDINGS if word.endswith(end) and len(word) > 3]
        for form in (word, *singulars, word.capitalize(), word.upper()):
            if (row := self._row(form)) is not None:
                return unit(self._arrays["vectors"][row])
        return None

    def _row(self, word: str) -> int | None:
        text, starts, order = (self._arrays[name] for name in ("text", "starts", "order"))

        def spelled(row: int) -> bytes:
            return text[starts[row] : starts[row + 1]].tobytes()

        wanted = word.encode(errors="replace")
        place = bisect.bisect_left(order, wanted, key=spelled)
        return int(order[place]) if place < len(order) and spelled(order[place]) == wanted else None


def _ngrams(word: str, shortest: int, longest: int) -> Iterator[str]:
    marked = f"<{word}>"
    for length in range(shortest, longest + 1):
        for start in range(len(marked) - length + 1):
            if (gram := marked[start : start + length]) not in ("<", ">"):
                yield gram


def _hash(gram: str) -> int:
    """FNV-1a as fastText has it, with each byte taken as signed."""
    value = 2166136261
    for byte in gram.encode(errors="replace"):
        value = (value ^ (byte | 0xFFFFFF00 if byte > 127 else byte)) * 16777619 % 2**32
    return value
