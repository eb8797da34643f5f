"""Trains a DeViSE head on a user's own classes."""

import math
import random
from collections.abc import Generator, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from core.errors import ImpastoError
from core.files import StrPath, check_writable, slug
from core.folders import existing_folder
from core.images import Pixels, read_pixels
from core.paths import data_folder
from core.progress import Counter, Progress
from core.search.backbone import Backbone
from core.search.devise import HEAD_FORMAT, class_vectors
from core.search.devise_recipe import DeviseRecipe
from core.search.encoder import READ_EDGE, saved_heads
from core.search.head import Conse, Head
from core.search.indexing import indexing
from core.search.labelled import read_labelled
from core.search.one_cycle import adamw, batches, one_cycle, step
from core.search.store import Store
from core.search.word_sources import name_source, open_words

BATCH, FINE_TUNE_BATCH = 128, 8
UNSEEN_EVERY = 5
_FEWEST_STEPS = 60  # a few epochs over a small folder would be too few steps to learn anything
_RANGE_TEST = np.geomspace(1e-6, 1, 60).tolist()
Rates = tuple[float, ...]  # hit@1, hit@5, hit@10


def hit_rates(found: Tensor, classes: Tensor, words: Tensor, among: Tensor | None = None) -> Rates:
    """How often a photo's own class is among the 1, 5 and 10 nearest, of all classes or of `among`."""
    scores = found @ words.T
    better = scores > scores.gather(1, classes[:, None])
    ranks = (better if among is None else better[:, among]).sum(1)
    return tuple((ranks < k).float().mean().item() for k in (1, 5, 10))


class DeviseTraining:
    """Iterate over it to train, then `report` and `save`. Activations are kept on disk between runs."""

    def __init__(
        self,
        folder: StrPath,
        recipe: DeviseRecipe = DeviseRecipe(),
        vectors: StrPath | None = None,
        output: StrPath | None = None,
        overwrite: bool = False,
    ) -> None:
        self.folder, self.recipe, self._source = existing_folder(folder), recipe, name_source(vectors)
        self.output = Path(output) if output else self._free_place(overwrite)
        if self.output.exists() and not overwrite:
            raise ImpastoError(f"{self.output} already exists; choose another name, or allow overwriting it.")
        check_writable(self.output)
        self._table = open_words(self._source)
        self.data = read_labelled(self.folder, self._table)
        self.warnings, self.words = self.data.warnings, torch.from_numpy(self.data.vectors)
        self.unseen = torch.arange(len(self.words)) % UNSEEN_EVERY == 0
        self.results: dict[str, Rates] = {}
        self.rate_losses: list[tuple[float, float]] = []
        self._backbone, self._tuned = Backbone(), False

    def __iter__(self) -> Iterator[Progress]:
        yield from self.reading()
        if len(self.words) >= 2 * UNSEEN_EVERY:
            # The saved head must know every class, so a trial head shows what happens to the others.
            trial = yield from self.fitting(~self.held & ~self.unseen[self.classes], "Trial without every fifth class")
            self._measure("Held-out classes (trial head)", trial, self.unseen[self.classes], self.unseen)
        self.head = yield from self.fitting(~self.held, "Training the head")
        if self.recipe.fine_tune_epochs:
            yield from self._fine_tuning()
        self._measure("Held-out photos", self.head, self.held)

    def reading(self) -> Iterator[Progress]:
        store = Store(self.folder, self._backbone.key)
        yield from self._backbone.downloading()
        yield from indexing(store, self._backbone)
        self.paths, rows = [], []
        for ids, vectors in store.vectors_after(-1):
            for photo_id, vector in zip(ids.tolist(), vectors, strict=True):
                if (path := store.photo_path(photo_id)) in self.data.photos:
                    self.paths.append(path)
                    rows.append(vector)
        if sum(not self.data.photos[path][1] for path in self.paths) < 4:
            raise ImpastoError(f"{self.folder} has fewer than four readable photos to train on.")
        self.activations = torch.from_numpy(np.stack(rows))  # float16, which halves the memory
        self.classes, self.held = (
            torch.tensor(column) for column in zip(*map(self.data.photos.__getitem__, self.paths), strict=True)
        )
        self.conse = Conse(class_vectors(self._table))

    def fitting(self, chosen: Tensor, stage: str) -> Generator[Progress, None, Head]:
        rows, head = chosen.nonzero()[:, 0], self._new_head()
        counter = Counter(max(_FEWEST_STEPS, self.recipe.epochs * math.ceil(len(rows) / BATCH)), stage)
        groups = [{"params": head.parameters(), "lr": self.recipe.rate}]
        for loss in one_cycle(
            groups,
            lambda b: head(self.activations[b].float()),
            self.words[self.classes],
            rows,
            BATCH,
            int(counter.total),
        ):
            yield counter.advance(loss=loss)
        head.eval().calibrate(self.activations[rows].float(), self.classes[rows])
        return head

    def testing_rates(self) -> Iterator[Progress]:
        """The range test: one step at each of a series of rising rates."""
        yield from self.reading()
        head, counter = self._new_head(), Counter(len(_RANGE_TEST), "Testing learning rates")
        optimizer, targets, rows = (
            adamw([{"params": head.parameters()}]),
            self.words[self.classes],
            (~self.held).nonzero()[:, 0],
        )
        self.rate_losses = []
        for rate, batch in zip(_RANGE_TEST, batches(rows, BATCH, len(_RANGE_TEST)), strict=True):
            optimizer.param_groups[0]["lr"] = rate
            if not math.isfinite(loss := step(optimizer, lambda b: head(self.activations[b].float()), targets, batch)):
                return
            self.rate_losses.append((rate, loss))
            yield counter.advance(loss=loss)

    def suggested_rate(self) -> float:
        """A tenth of the rate at which the smoothed loss is lowest."""
        rates, losses = np.array(self.rate_losses).T
        return float(rates[2 + np.convolve(losses, np.ones(5), "valid").argmin()] / 10)

    def report(self) -> list[str]:
        lines = [
            f"{name}: hit@1 {one:.2f}, hit@5 {five:.2f}, hit@10 {ten:.2f}"
            for name, (one, five, ten) in self.results.items()
        ]
        few = [] if len(self.words) >= 2 * UNSEEN_EVERY else ["Held-out classes are measured from ten classes up."]
        return [
            f"{len(self.words):,} classes, {len(self.paths):,} photos, {int(self.held.sum()):,} held out.",
            *lines[::-1],
            *few,
        ]

    def save(self) -> Path:
        arrays = {f"head.{name}": tensor.numpy() for name, tensor in self.head.state_dict().items()}
        if self._tuned:
            body = self._backbone.network().body
            arrays |= {f"backbone.{name}": tensor.cpu().half().numpy() for name, tensor in body.state_dict().items()}
        details = {"words": self._source, "words_fingerprint": self._table.fingerprint, "classes": self.data.labels}
        HEAD_FORMAT.write(self.output, arrays, details)
        return self.output

    def _new_head(self) -> Head:
        torch.manual_seed(0)
        head = Head(*self.words.shape)
        head.words.copy_(self.words)
        return head

    @torch.no_grad()
    def _measure(self, name: str, head: Head, chosen: Tensor, among: Tensor | None = None) -> None:
        if chosen.any():
            found = head.gated(self.activations[chosen].float(), self.conse)
            self.results[name] = hit_rates(found, self.classes[chosen], self.words, among)

    def _fine_tuning(self) -> Iterator[Progress]:
        network, head, rate, chance = self._backbone.network(), self.head, self.recipe.rate, random.Random(0)
        network.use_float32()

        def photos(rows: Tensor, varied: bool) -> Pixels:
            pictures = (read_pixels(self.paths[row], READ_EDGE) for row in rows.tolist())
            return np.stack([self._backbone.prepare(_flip_and_crop(p, chance) if varied else p) for p in pictures])

        late = list(network.body.layer3.parameters()) + list(network.body.layer4.parameters())
        early = [p for name, p in network.body.named_parameters() if not name.startswith(("layer3", "layer4"))]
        groups = [
            {"params": p, "lr": rate * share} for p, share in ((early, 1e-3), (late, 1e-2), (head.parameters(), 1))
        ]
        rows = (~self.held).nonzero()[:, 0]
        counter = Counter(self.recipe.fine_tune_epochs * math.ceil(len(rows) / FINE_TUNE_BATCH), "Fine-tuning")
        for loss in one_cycle(
            groups,
            lambda b: head(network(photos(b, True)).cpu()),
            self.words[self.classes],
            rows,
            FINE_TUNE_BATCH,
            int(counter.total),
        ):
            yield counter.advance(loss=loss)
        counter = Counter(len(self.paths), "Reading the photos with the tuned network")
        for batch in torch.arange(len(self.paths)).split(FINE_TUNE_BATCH):
            self.activations[batch] = torch.from_numpy(network.activations(photos(batch, False))).half()
            yield counter.advance(len(batch))
        head.calibrate(self.activations[rows].float(), self.classes[rows])
        self._tuned = True

    def _free_place(self, overwrite: bool) -> Path:
        name, taken = slug(self.folder.name) or "head", {"siglip", "devise", *(() if overwrite else saved_heads())}
        free = next(
            n for count in range(1, len(taken) + 2) if (n := f"{name}-{count}" if count > 1 else name) not in taken
        )
        return data_folder("heads") / f"{free}.safetensors"


def _flip_and_crop(photo: Pixels, chance: random.Random) -> Pixels:
    height, width = (max(1, round(length * chance.uniform(0.75, 1))) for length in photo.shape[:2])
    top, left = chance.randint(0, photo.shape[0] - height), chance.randint(0, photo.shape[1] - width)
    return np.ascontiguousarray(photo[top : top + height, left : left + width][:, :: chance.choice((1, -1))])
