"""WordNet's nouns, and the 1,000 of them that are ImageNet's classes."""

import json
import lzma
from functools import cache
from typing import Any

from core.paths import ASSETS

NOUNS_FILE = ASSETS / "nouns.json.xz"


@cache
def _nouns() -> dict[str, Any]:
    return json.loads(lzma.decompress(NOUNS_FILE.read_bytes()))


def synsets() -> dict[str, list[str]]:
    """From an id such as n01440764 to its names, the usual one first."""
    return _nouns()["synsets"]


def imagenet_classes() -> list[list[str]]:
    """The names of each class, in the order of a classifier's outputs."""
    return [synsets()[synset] for synset in _nouns()["imagenet"]]
