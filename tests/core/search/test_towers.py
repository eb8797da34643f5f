import numpy as np
import pytest
import torch
from tokenizers import Tokenizer
from transformers import SiglipModel

from core.downloads import fetch
from core.hardware import PLAIN
from core.images import read_pixels, resize
from core.paths import SAMPLE_PHOTOS
from core.search import load_encoder
from core.search.siglip import REPOSITORY, TAGS_FILE, TAGS_FORMAT
from core.search.towers import LAYERS, ImageTower, TextTower
from core.search.vectors import unit


@pytest.fixture(scope="module")
def reference():
    return SiglipModel.from_pretrained(REPOSITORY).eval().requires_grad_(False)


def test_the_image_tower_matches_transformers(reference):
    photos = np.stack([resize(read_pixels(SAMPLE_PHOTOS / f"{name}.jpg"), 224, 224) for name in ("dog", "bus")])
    expected = unit(reference.vision_model(torch.tensor(photos).permute(0, 3, 1, 2) / 127.5 - 1).pooler_output.numpy())
    assert (ImageTower(PLAIN, [0] * LAYERS)(photos) * expected).sum(1).min() > 0.9999
    assert (load_encoder().embed_photos(photos) * expected).sum(1).min() > 0.97


def test_the_text_tower_matches_transformers(reference):
    ids = Tokenizer.from_file(str(fetch(REPOSITORY, "tokenizer.json"))).encode("Two dogs, in the snow!").ids
    expected = reference.text_model(torch.tensor([ids + [1] * (64 - len(ids))])).pooler_output.numpy()
    found = TextTower(PLAIN)(["Two dogs, in the snow!", "a very long story " * 40])
    assert found[0] @ unit(expected)[0] > 0.9999


def test_the_shipped_tag_vectors_are_the_models():
    arrays, details = TAGS_FORMAT.read(TAGS_FILE)
    assert unit(arrays["vectors"][-1]) @ load_encoder().plain_vectors(details["labels"][-1:])[0] > 0.99
