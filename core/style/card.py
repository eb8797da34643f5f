"""What a style file says about itself, readable without loading a network."""

from dataclasses import dataclass
from pathlib import Path

from core.tensorfile import FileFormat

FORMAT = FileFormat("style", 1)


@dataclass(frozen=True)
class Card:
    title: str
    thumbnail: bytes = b""  # JPEG
    painting: bytes = b""  # JPEG, at the size that was learned, for training further
    style_weight: float | None = None
    steps: int = 0


def read_card(path: Path) -> Card:
    arrays, details = FORMAT.read(path, only=["thumbnail", "painting"])
    with FORMAT.checking(path):
        weight = details["style_weight"] and float(details["style_weight"])
        pictures = arrays["thumbnail"].tobytes(), arrays["painting"].tobytes()
        return Card(str(details["title"]), *pictures, weight, int(details["steps"]))
