"""A folder of class folders, with or without train/ and valid/."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.errors import ImpastoError
from core.folders import is_picture, walk
from core.search.nouns import synsets
from core.search.vectors import Vectors
from core.search.words import WordTable, split_words

_TRAINING, _HELD_OUT = {"train", "training"}, {"valid", "val", "validation", "test"}
_HOLD_EVERY = 5


@dataclass(frozen=True)
class Labelled:
    labels: list[str]  # in the order of their folders' names
    vectors: Vectors
    photos: dict[Path, tuple[int, bool]]  # each photo's class, and whether it is held out
    warnings: list[str]


def _label(name: str) -> str:
    if (found := re.match(r"n\d{8}(?!\d)", name)) and found.group() in synsets():
        name = synsets()[found.group()][0]
    words = split_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return " ".join(words[1:] if len(words) > 1 and words[0].isdecimal() else words)  # as in 001.ak47


def read_labelled(folder: Path, words: WordTable) -> Labelled:
    files = [Path(entry.path) for entry in walk(folder) if is_picture(entry.name)]
    split = any(file.relative_to(folder).parts[0].lower() in _TRAINING for file in files)
    found: dict[str, list[tuple[Path, bool]]] = defaultdict(list)
    loose = 0
    for file in files:
        parts = file.relative_to(folder).parts
        if len(parts) < 2 + split or (split and parts[0].lower() not in _TRAINING | _HELD_OUT):
            loose += 1
        else:
            found[parts[split]].append((file, split and parts[0].lower() in _HELD_OUT))
    warnings = [f"Left out {loose:,} photos that are in no class folder."] if loose else []
    chosen_by_user = any(held for members in found.values() for _, held in members)

    vectors: dict[str, Vectors] = {}
    photos = {}
    for name in sorted(found):
        vector, unknown = words.lookup(label := _label(name))
        if vector is None:
            warnings.append(f"Left out the class {name!r}: no word of its name is in the vocabulary.")
            continue
        if unknown:
            warnings.append(f"The class {name!r} is learned without the unknown word {unknown[0]!r}.")
        vectors.setdefault(label, vector)
        number = list(vectors).index(label)
        for count, (file, held) in enumerate(found[name], 1):
            photos[file] = number, held if chosen_by_user else count % _HOLD_EVERY == 0
    if len(vectors) < 2:
        raise ImpastoError(
            " ".join([f"{folder} needs two or more class folders of photos, named by words.", *warnings[:3]])
        )
    return Labelled(list(vectors), np.stack(list(vectors.values())), photos, warnings)
