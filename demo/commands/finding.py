"""The commands that index, search and tag."""

import json
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from core.errors import ImpastoError
from demo.commands.terminal import follow, say

if TYPE_CHECKING:
    from core.search import Hit, Library

Folder = Annotated[Path, Argument(metavar="DIR")]
Model = Annotated[str, Option(help="siglip, devise, or a trained DeViSE head by name or file.")]
Count = Annotated[int, Option("-k", min=1, help="How many results.")]
Json = Annotated[bool, Option("--json", help="Print one JSON list.")]


def _updated(folder: Path, model: str) -> "Library":
    from core.search import Library
    from core.search.indexing import WAITING

    library = Library(folder, model)
    # If the app is indexing this folder, what it has so far is searched rather than waited for.
    follow(takewhile(lambda step: step.stage != WAITING or not len(library), library.updating()))
    if not len(library):
        raise ImpastoError(f"There are no readable photos in {library.folder}.")
    return library


def _print_hits(hits: "list[Hit]", as_json: bool) -> None:
    if not any(hit.confident for hit in hits):
        say("Nothing matches well; these are the closest.")
    if as_json:
        print(json.dumps([{"path": str(h.path), "score": round(h.score, 4), "confident": h.confident} for h in hits]))
    for hit in () if as_json else hits:
        print(f"{hit.score:6.3f}{' ' if hit.confident else '?'} {hit.path}")


def index(folder: Annotated[Path | None, Argument(metavar="DIR")] = None, model: Model = "siglip") -> None:
    """Index a folder of photos, or bring its index up to date."""
    from core.paths import SAMPLE_PHOTOS
    from core.search import Library
    from demo.wording import count

    library = Library(folder or SAMPLE_PHOTOS, model)
    named = follow(library.updating())
    library.prepare_graph()
    skipped = library.store.skipped()
    for earlier in skipped:
        if earlier not in named:
            say(f"Skipped {earlier.path}: {earlier.reason}")
    print(f"{count(len(library), 'photo')} indexed, {len(skipped):,} skipped")


def search(
    folder: Folder,
    query: Annotated[list[str], Argument(metavar="QUERY", help='Words, or arithmetic such as "sail + boat".')],
    k: Count = 10,
    model: Model = "siglip",
    as_json: Json = False,
) -> None:
    """Find photos by words or word arithmetic. A ? marks a hit that is not confident."""
    from core.search.query import parse

    if unknown := [word for word in query if word.startswith("--")]:
        raise ImpastoError(f"There is no option {unknown[0]}; `impasto search --help` lists them.")
    terms = parse(" ".join(query))  # a bad query is refused before any indexing
    _print_hits(_updated(folder, model).find(terms, k), as_json)


def similar(folder: Folder, photo: Path, k: Count = 10, model: Model = "siglip", as_json: Json = False) -> None:
    """Find the photos most like one photo."""
    from core.images import read_header

    read_header(photo)
    _print_hits(_updated(folder, model).similar(photo, k), as_json)


def tag(
    photo: Path,
    labels: Annotated[str, Option(metavar="A,B,C", help="Your own labels; else a built-in list.")] = "",
    vocabulary: Annotated[str | None, Option(help="SigLIP: everyday or imagenet. DeViSE: imagenet or wordnet.")] = None,
    k: Count = 8,
    model: Model = "siglip",
    as_json: Json = False,
) -> None:
    """Say what a photo shows."""
    from core.search.tags import split_labels, tag_photo

    tags = tag_photo(photo, split_labels(labels), k, model, vocabulary)
    if not tags:
        say("No label fits this photo well.")
    if as_json:
        print(json.dumps([{"label": found.label, "score": round(found.score, 4)} for found in tags]))
    for found in () if as_json else tags:
        print(f"{found.score:6.3f} {found.label}")


def train_devise(
    folder: Annotated[Path, Argument(metavar="LABELLED_DIR", help="A folder of class folders.")],
    vectors: Annotated[
        str | None, Option(metavar="FILE|HUB_ID", help="fastText vectors; else the built-in ones.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="The head's file; else it is saved by name.")] = None,
    epochs: int = 8,
    rate: Annotated[float, Option(help="The peak learning rate.")] = 1e-3,
    find_rate: Annotated[Path | None, Option(metavar="PLOT.svg", help="Only run the range test, and plot it.")] = None,
    fine_tune: Annotated[int, Option(metavar="EPOCHS", help="Then train the whole network; slow on a CPU.")] = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a head of that name.")] = False,
) -> None:
    """Teach DeViSE your own classes."""
    from core.files import replacing
    from core.search import DeviseRecipe, DeviseTraining
    from demo.charts import range_test_chart

    if find_rate and find_rate.suffix.lower() != ".svg":
        raise ImpastoError(f"Can't write {find_rate.name}: end the plot's name in .svg.")
    training = DeviseTraining(
        folder, DeviseRecipe(epochs, rate, fine_tune), vectors, output, overwrite or bool(find_rate)
    )
    for warning in training.warnings:
        say(warning)
    if find_rate:
        follow(training.testing_rates())
        with replacing(find_rate) as partial:
            partial.write_text(range_test_chart(training.rate_losses), encoding="utf-8")
        print(f"Suggested --rate {training.suggested_rate():.1e}; the plot is in {find_rate}")
        return
    follow(training)
    print(*training.report(), training.save(), sep="\n")
