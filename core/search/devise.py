"""DeViSE (Frome et al., 2013): photos placed among fastText's word vectors."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np

from core.downloads import derived
from core.errors import ImpastoError
from core.images import Pixels
from core.once import Once
from core.search.backbone import REPOSITORY, Backbone
from core.search.encoder import Encoder
from core.search.neighbours import Neighbours
from core.search.nouns import imagenet_classes, synsets
from core.search.vectors import Vectors, unit
from core.search.word_sources import BUILT_IN, open_words
from core.search.words import WordTable
from core.tensorfile import Arrays, FileFormat

HEAD_FORMAT = FileFormat("DeViSE head", 1)


def class_vectors(words: WordTable) -> Vectors:
    """One for each ImageNet class, from all its names, the first counting twice; zero where none is known."""
    found = [[v for name in names if (v := words.lookup(name)[0]) is not None] for names in imagenet_classes()]
    vectors = unit(np.array([sum(each + each[:1], np.zeros(words.dimensions)) for each in found]))
    known = vectors.any(1, keepdims=True)
    return unit(vectors - known * vectors.mean(0))  # what all classes share would make an unsure photo near everything


def part(arrays: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


class Devise(Encoder):
    repository = REPOSITORY
    # From `python -m benchmarks.confidence --model devise`.
    text_threshold, threshold_growth, photo_threshold = 0.57, 0.02, 0.7
    photo_weight, tag_margin = 1.0, 0.12
    vocabularies = ("imagenet", "wordnet")

    def __init__(self, head: Path | None = None) -> None:
        self._file = head
        self._arrays, details = HEAD_FORMAT.read(head) if head else ({}, {"words": BUILT_IN})
        with HEAD_FORMAT.checking(head or Path()):
            self.words = open_words(details["words"])
            if head and details["words_fingerprint"] != self.words.fingerprint:
                raise ImpastoError(
                    f"{head.name} was trained with other word vectors than are now in {details['words']}."
                )
        self.dimensions = self.words.dimensions
        self.title = f"DeViSE (the head trained on {head.stem})" if head else "DeViSE (ConSE, with no trained head)"
        self.key = (
            f"devise/1/{self.words.fingerprint}/{hashlib.sha256(head.read_bytes()).hexdigest() if head else 'conse'}"
        )
        self._backbone, self._project = Backbone(part(self._arrays, "backbone.")), Once(self._load_projection)
        self._labels = {name: Once(lambda name=name: self._load_labels(name)) for name in self.vocabularies}  # type: ignore[misc]

    def prepare(self, photo: Pixels) -> Pixels:
        return self._backbone.prepare(photo)

    def embed_photos(self, prepared: Pixels) -> Vectors:
        return self._project()(self._backbone.embed_photos(prepared))

    def embed_text(self, text: str) -> Vectors:
        return self.words.vector(text)

    def nearest_labels(self, photo: Vectors, vocabulary: str, k: int) -> list[tuple[str, float]]:
        labels, neighbours = self._labels[vocabulary]()
        ids, scores, _ = neighbours.nearest(photo, k)
        return [(labels[n], score) for n, score in zip(ids.tolist(), scores.tolist(), strict=True)]

    @cached_property
    def _class_vectors(self) -> Vectors:
        return class_vectors(self.words)

    def _load_projection(self) -> Callable[[Vectors], Vectors]:
        import torch

        from core.search.head import Conse, Head

        conse, head = Conse(self._class_vectors), None
        if self._file:
            with HEAD_FORMAT.checking(self._file):
                head = Head(*self._arrays["head.words"].shape).eval()
                head.load_state_dict({name: torch.from_numpy(a) for name, a in part(self._arrays, "head.").items()})

        @torch.inference_mode()
        def project(activations: Vectors) -> Vectors:
            x = torch.from_numpy(activations)
            return (head.gated(x, conse) if head else conse(x)).numpy()

        return project

    def _load_labels(self, vocabulary: str) -> tuple[list[str], Neighbours]:
        stem = f"{vocabulary}-{self.words.fingerprint}"
        if vocabulary == "imagenet":
            labels, vectors = [names[0] for names in imagenet_classes()], self._class_vectors
        else:
            labels, vectors = self._nouns(derived(f"{stem}.safetensors"))
        neighbours = Neighbours(self.dimensions, derived(f"{stem}.hnsw"), graph_from=0)
        neighbours.add(np.arange(len(labels)), vectors)
        neighbours.improve()
        return labels, neighbours

    def _nouns(self, cache: Path) -> tuple[list[str], Vectors]:
        """The usual name of each WordNet noun, where all its words are known."""
        cached = FileFormat("noun list", 1)
        try:
            arrays, details = cached.read(cache)
        except ImpastoError:
            found = {name: self.words.lookup(name) for name in dict.fromkeys(names[0] for names in synsets().values())}
            known = {name: vector for name, (vector, unknown) in found.items() if vector is not None and not unknown}
            arrays, details = {"vectors": np.array(list(known.values()), np.float16)}, {"labels": list(known)}
            cached.write(cache, arrays, details)
        return details["labels"], unit(arrays["vectors"])
