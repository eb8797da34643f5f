"""Builds assets/words.safetensors and assets/nouns.json.xz: `python -m scripts.build_words`.

Needs Debian's wordnet-base and dict-gcide.
"""

import gzip
import json
import lzma
import os
import random
import re
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import fasttext
import numpy as np
from timm.data import ImageNetInfo

from core.search.nouns import NOUNS_FILE
from core.search.vectors import Vectors, unit
from core.search.word_sources import BUILT_IN_WORDS
from core.search.words import FILLERS, split_words, write_table
from scripts.wordnet import VISIBLE_TOPICS, Synset, noun_senses, read_synsets

GCIDE = Path("/usr/share/dictd/gcide.dict.dz")
DIMENSIONS, MOST_WORDS = 96, 86_000  # what fits in 10 MB


def joined(name: str) -> str:
    return "_".join(word for word in split_words(name) if word not in FILLERS)


def wordnet_lines(synsets: dict[str, Synset], phrases: set[str]) -> Iterator[list[str]]:
    """A sense's names, two levels of what it is a kind of, and its definition, with the names amid them."""
    chance = random.Random(0)

    def spelled(synset: Synset, most: int) -> list[str]:
        names = synset.names[:most]
        return [joined(name) for name in names if joined(name) in phrases] + split_words(" ".join(names))

    for synset in synsets.values():
        parents = [synsets[parent] for parent in synset.parents[:2]]
        ancestors = parents + [synsets[grand] for parent in parents for grand in parent.parents[:1]]
        above = [word for ancestor in ancestors for word in spelled(ancestor, 2)]
        gloss = [word for word in split_words(synset.gloss.split('"')[0]) if word not in FILLERS]
        for _ in range(2):
            names = spelled(synset, 6)
            chance.shuffle(names)
            yield above[::-1] + names + gloss


def gcide_lines() -> Iterator[list[str]]:
    text = gzip.decompress(GCIDE.read_bytes()).decode(errors="ignore")
    for entry in re.split(r"\n(?=\S)", text):
        bare = re.sub(r"\\[^\\]*\\|\[[^\]]*\]|\([^)]*\)|--[A-Z].*|\b\w{1,2}\.", " ", entry)
        yield [word for word in split_words(bare) if word not in FILLERS and word.isalpha()]


def retrofit(words: list[str], vectors: Vectors, synsets: dict[str, Synset]) -> Vectors:
    """Moves each noun halfway to its WordNet senses, whose vectors come from their names, glosses and ancestors.

    A dictionary is a small corpus: without this, "dog" and "puppy" are barely related.
    """
    vectors, rows = unit(unit(vectors) - unit(vectors).mean(0)), {word: row for row, word in enumerate(words)}

    def total(parts: list[Vectors]) -> Vectors:
        return unit(sum(parts, np.zeros(DIMENSIONS)))

    def phrase(name: str) -> Vectors:
        parts = [joined(name)] if joined(name) in rows else joined(name).split("_")
        return total([vectors[rows[word]] for word in parts if word in rows])

    @cache
    def sense(key: str) -> Vectors:
        synset = synsets[key]
        told = [rows[word] for word in split_words(synset.gloss.split('"')[0]) if word in rows]
        gloss = total([vectors[row] * min(1, row / 1500) for row in told])  # the commonest words say little
        own = unit(total([phrase(name) for name in synset.names + synset.names[:1]]) + 0.7 * gloss)
        return unit(own + 0.7 * total([sense(parent) for parent in synset.parents]))

    pulls = {
        word: total(
            [sense(key) * (1 + (synsets[key].topic in VISIBLE_TOPICS)) / n**1.5 for n, key in enumerate(keys[:5], 1)]
        )
        for lemma, keys in noun_senses().items()
        if (word := "_".join(split_words(lemma))) in rows
    }
    return vectors + np.stack(
        [pulls.get(word, pulls.get(word.removesuffix("s"), np.zeros(DIMENSIONS))) for word in words]
    )


def main() -> None:
    synsets = {s.id: s for part in ("noun", "verb", "adj") for s in read_synsets(part)}
    nouns = {key: synset.names for key, synset in synsets.items() if key[0] == "n"}
    imagenet = ImageNetInfo().label_names()
    NOUNS_FILE.write_bytes(lzma.compress(json.dumps({"synsets": nouns, "imagenet": imagenet}).encode()))

    phrases = {phrase for key in imagenet for name in nouns[key] if "_" in (phrase := joined(name))}
    lines = [*wordnet_lines(synsets, phrases), *gcide_lines()]
    random.Random(0).shuffle(lines)
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder) / "corpus.txt"
        corpus.write_text("\n".join(map(" ".join, lines)))
        threads = int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)
        model = fasttext.train_unsupervised(
            str(corpus),
            dim=DIMENSIONS,
            epoch=4,
            ws=7,
            lr=0.08,
            minCount=2,
            minn=5,
            maxn=6,
            bucket=500_000,
            thread=threads,
        )

    required = phrases | {word for names in nouns.values() for name in names for word in split_words(name)}
    ranks = {word: rank for rank, word in enumerate(model.words)}
    extra = [word for word in model.words if word not in required and word.isalpha()][: MOST_WORDS - len(required)]
    words = sorted([*required, *extra], key=lambda word: (ranks.get(word, len(ranks)), word))
    write_table(
        BUILT_IN_WORDS, words, retrofit(words, np.stack([model.get_word_vector(word) for word in words]), synsets)
    )
    print(f"{len(words)} words, {len(required)} of them from WordNet's nouns")


if __name__ == "__main__":
    main()
