"""ResNet-50, from a photo to 4,096 pooled activations."""

from typing import TYPE_CHECKING

from core.images import Pixels, resize
from core.once import Once
from core.search.encoder import PhotoEmbedder
from core.search.vectors import Vectors
from core.tensorfile import Arrays

if TYPE_CHECKING:
    from core.search.resnet import Resnet

REPOSITORY = "timm/resnet50.a1_in1k"
POOLED = 2048  # channels: their maxima come first, then their means
EDGE = 224


class Backbone(PhotoEmbedder):
    """Loads torch and the network only when a photo comes."""

    key, dimensions, repository = f"{REPOSITORY}/1", 2 * POOLED, REPOSITORY

    def __init__(self, tuned: Arrays | None = None) -> None:
        def load() -> "Resnet":
            from core.search.resnet import Resnet

            return Resnet(tuned)

        self.network = Once(load)

    def prepare(self, photo: Pixels) -> Pixels:
        return resize(photo, EDGE, EDGE)

    def embed_photos(self, prepared: Pixels) -> Vectors:
        return self.network().activations(prepared)
