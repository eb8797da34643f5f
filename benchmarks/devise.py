"""DeViSE on a folder of class folders, with every fifth class unseen: `python -m benchmarks.devise DIR`."""

import random
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from torch import Tensor

from benchmarks.timing import conclude, seconds
from core.search import DeviseTraining, load_encoder
from core.search.devise_training import UNSEEN_EVERY, hit_rates
from core.search.head import Head

SEEN_TARGET, UNSEEN_TARGET = 0.90, 0.69


def fitted(training: DeviseTraining, chosen: Tensor) -> Head:
    steps = training.fitting(chosen, "")
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


@torch.no_grad()
def main(
    folder: Path,
    first: Annotated[int, typer.Option(min=0, max=UNSEEN_EVERY - 1, help="The first unseen class, from 0.")] = 0,
    siglip: Annotated[int, typer.Option(help="Score SigLIP too, on this many photos of each group.")] = 0,
) -> None:
    training = DeviseTraining(folder)
    print(f"Reading the photos took {seconds(lambda: list(training.reading())):.0f} s")
    classes, activations, unseen = training.classes, training.activations.float(), training.unseen.roll(first)
    head = fitted(training, ~training.held & ~unseen[classes])
    groups = [((training.held & ~unseen[classes]).nonzero()[:, 0], None), (unseen[classes].nonzero()[:, 0], unseen)]
    models: dict[str, Callable[[Tensor], Tensor]] = {
        "plain head": head,
        "ConSE": training.conse,
        "gated head": lambda x: head.gated(x, training.conse),
    }
    results = {
        name: [hit_rates(model(activations[rows]), classes[rows], training.words, among)[0] for rows, among in groups]
        for name, model in models.items()
    }
    if siglip:
        encoder, results["SigLIP"] = load_encoder(), []
        words = torch.from_numpy(np.stack(encoder.embed_labels(training.data.labels)))
        for rows, among in groups:
            sample = random.Random(0).sample(rows.tolist(), min(siglip, len(rows)))
            found = torch.from_numpy(np.stack([encoder.embed_photo(training.paths[row]) for row in sample]))
            results["SigLIP"].append(hit_rates(found, classes[sample], words, among)[0])
    for name, (seen, new) in results.items():
        print(f"{name:>10}: hit@1 {seen:.3f} on seen classes, of {len(unseen)}; {new:.3f} on unseen, of {unseen.sum()}")
    seen, new = results["gated head"]
    conclude(f"one model: {seen:.3f} seen, {new:.3f} unseen", seen >= SEEN_TARGET and new >= UNSEEN_TARGET)


if __name__ == "__main__":
    typer.run(main)
