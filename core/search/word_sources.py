"""Where word vectors come from: built in, a fastText .bin or .vec file, or the hub."""

import os
import re
from functools import lru_cache
from pathlib import Path

import numpy as np

from core.downloads import derived, fetch
from core.errors import ImpastoError
from core.files import digest
from core.paths import ASSETS
from core.search.words import Subwords, WordTable, write_table

BUILT_IN = "built-in"
BUILT_IN_WORDS = ASSETS / "words.safetensors"
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")


def name_source(source: str | os.PathLike[str] | None) -> str:
    """A source as it can be recorded and found again from any folder."""
    if source is None or source == BUILT_IN:
        return BUILT_IN
    path = Path(source).expanduser()
    return str(path.resolve()) if path.exists() else os.fspath(source)


def open_words(source: str = BUILT_IN) -> WordTable:
    """Anything but the built-in table is converted once, and mapped from the cache after that."""
    if source == BUILT_IN:
        return _open(BUILT_IN_WORDS)
    path = Path(source)
    if not path.is_file():
        if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", source) or path.suffix in (".bin", ".vec"):
            raise ImpastoError(f"There is no word vector file at {source}.")
        path = fetch(source, "model.bin")
    table = derived(f"words-{digest(path.resolve(), path.stat().st_size, path.stat().st_mtime_ns)}.safetensors")
    try:
        return _open(table)
    except ImpastoError:  # not converted yet, or damaged since
        with path.open("rb") as file:
            binary = file.read(4) == _FASTTEXT_MAGIC
        (_convert_bin if binary else _convert_vec)(path, table)
        return _open(table)


_open = lru_cache(maxsize=4)(WordTable)


def _convert_bin(path: Path, table: Path) -> None:
    import fasttext

    try:
        # fastText would read on past the end of a cut-off file, so its header is checked against its size.
        header = np.fromfile(path, "<i4", 19).tolist()
        dimensions, buckets, entries, count = header[2], header[10], header[16], header[17]
        if path.stat().st_size < 4 * dimensions * (count + buckets + (header[18] or count)) + 10 * entries:
            raise ValueError
        model = fasttext.load_model(str(path))
        words = model.get_words(on_unicode_error="replace")
        settings = model.f.getArgs()
        rows = model.get_input_matrix()[len(words) :]
    except (ValueError, IndexError, RuntimeError, MemoryError) as error:
        raise ImpastoError(f"{path.name} is a cut-off, damaged or quantized fastText model.") from error
    subwords = Subwords(rows, settings.minn, settings.maxn) if settings.maxn and len(rows) else None
    write_table(table, words, np.stack([model.get_word_vector(word) for word in words]), subwords)


def _convert_vec(path: Path, table: Path) -> None:
    words: list[str] = []
    vectors: list[np.ndarray] = []
    promised = 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            word, *values = re.split(r"[ \t]+", line.strip(" \t\n"))
            if not words and len(values) == 1 and word.isdecimal():
                promised = int(word)
                continue
            try:
                vector = np.array(values, np.float32)
                if len(vector) < 2 or len(vector) != len((vectors or [vector])[0]) or not np.isfinite(vector).all():
                    raise ValueError
            except ValueError:
                raise ImpastoError(
                    f"{path.name} is no fastText file: line {number} is not a word and its vector."
                ) from None
            words.append(word)
            vectors.append(vector)
    if len(words) < max(2, promised):
        raise ImpastoError(f"{path.name} is empty or cut off: it holds {len(words):,} words.")
    write_table(table, words, np.stack(vectors))
