"""SigLIP (Zhai et al., 2023), the default search model."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from core.images import Pixels, resize
from core.once import Once
from core.paths import ASSETS
from core.search.encoder import Encoder
from core.search.vectors import Vectors, best, dot, unit
from core.tensorfile import FileFormat

if TYPE_CHECKING:
    from core.search.towers import ImageTower, TextTower

REPOSITORY = "google/siglip-base-patch16-224"
TAGS_FILE, TAGS_FORMAT = ASSETS / "tags.safetensors", FileFormat("tag list", 1)
_BATCH = 8
_IMAGENET = 1000  # its classes come first in the tag list
_GENERIC_SHARE = 0.3
_RIVAL, _USUAL_RIVAL = 8, 0.114  # a photo's eighth best tag, and its score where the threshold is as stated


def prompt(text: str) -> str:
    """The model learned from captions, and places a bare word or two better when they read like one."""
    words = text.replace("_", " ").split()
    if not 0 < len(words) <= 2:
        return " ".join(words)
    article = "" if words[0].lower() in ("a", "an", "the") else "a "
    return f"a photo of {article}{' '.join(words)}"


def _image_tower() -> "ImageTower":
    from core.hardware import best_hardware
    from core.search.towers import ImageTower

    return ImageTower(best_hardware())


def _text_tower() -> "TextTower":
    from core.hardware import best_hardware
    from core.search.towers import TextTower

    return TextTower(best_hardware())


class _Tags:
    def __init__(self) -> None:
        arrays, details = TAGS_FORMAT.read(TAGS_FILE)
        vectors = unit(arrays["vectors"])
        self._generic = _GENERIC_SHARE * vectors[_IMAGENET:].mean(0)
        self.labels, self.vectors = details["labels"], self.specific(vectors)

    def specific(self, texts: Vectors) -> Vectors:
        """Takes off some of what all text shares, or a photo that is near any text would top many searches."""
        return unit(texts - self._generic)


class Siglip(Encoder):
    key, title, dimensions = "siglip-base-patch16-224/1", "SigLIP", 768
    repository = REPOSITORY
    # From `python -m benchmarks.confidence`.
    text_threshold, threshold_growth, photo_threshold = 0.11, 0.011, 0.74
    photo_weight, tag_margin = 0.3, 0.035
    vocabularies = ("everyday", "imagenet")

    def __init__(self) -> None:
        self._images, self._texts, self._tags = Once(_image_tower), Once(_text_tower), Once(_Tags)
        self._remembered = lru_cache(maxsize=1024)(lambda text: self._tags().specific(self._texts()([text]))[0])

    def prepare(self, photo: Pixels) -> Pixels:
        return resize(photo, 224, 224)  # squashed, as in its training

    def embed_photos(self, prepared: Pixels) -> Vectors:
        return self._images()(prepared)

    def text_thresholds(self, photos: Vectors, among: int) -> Vectors:
        """A close-up of one thing scores high with many words, and a busy scene low even with the right one."""
        tags = self._tags().vectors
        rivals = np.array([np.partition(dot(tags, photo), -_RIVAL)[-_RIVAL] for photo in photos], np.float32)
        return super().text_thresholds(photos, among) + (rivals - _USUAL_RIVAL) / 2

    def embed_text(self, text: str) -> Vectors:
        return self._remembered(prompt(text))

    def embed_labels(self, labels: Sequence[str]) -> list[Vectors]:
        return list(self._tags().specific(self.plain_vectors(labels)))

    def plain_vectors(self, labels: Sequence[str]) -> Vectors:
        """As the model gives them, and as the tag list stores them."""
        prompts = [prompt(label) for label in labels]
        return np.concatenate([self._texts()(prompts[i : i + _BATCH]) for i in range(0, len(prompts), _BATCH)])

    def nearest_labels(self, photo: Vectors, vocabulary: str, k: int) -> list[tuple[str, float]]:
        tags = self._tags()
        scores = dot(tags.vectors[: _IMAGENET if vocabulary == "imagenet" else None], photo)
        return [(tags.labels[row], float(scores[row])) for row in best(scores, k)]
