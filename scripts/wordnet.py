"""Reads WordNet 3.0 as Debian's wordnet-base installs it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

WORDNET = Path("/usr/share/wordnet")
VISIBLE_TOPICS = {5, 6, 13, 17, 20}  # animals, artifacts, food, natural objects, plants


@dataclass(frozen=True)
class Synset:
    id: str
    topic: int  # the lexicographer file: 5 is animals, 6 artifacts, and so on
    names: list[str]
    parents: list[str]
    gloss: str


def read_synsets(part: str) -> Iterator[Synset]:
    for line in (WORDNET / f"data.{part}").read_text().splitlines():
        if not line.startswith(" "):
            head, _, gloss = line.partition(" | ")
            offset, topic, _, count, *rest = head.split()
            names = [re.sub(r"\(.*\)", "", name).replace("_", " ") for name in rest[: 2 * int(count, 16) : 2]]
            parents = [part[0] + rest[i + 1] for i, mark in enumerate(rest) if mark in ("@", "@i", "&")]
            yield Synset(part[0] + offset, int(topic), names, parents, gloss.strip())


def noun_senses() -> dict[str, list[str]]:
    """Each noun's synsets, the commonest first."""
    entries = (line.split() for line in (WORDNET / "index.noun").read_text().splitlines() if line[0] != " ")
    return {lemma: [f"n{offset}" for offset in rest[-int(count) :]] for lemma, _, count, *rest in entries}
