"""Learns a style within a time, surviving kills."""

import io
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

import torch

from core.errors import ImpastoError
from core.files import StrPath, check_writable, digest, refuse_overwriting, replacing
from core.hardware import best_hardware
from core.images import Source, read_pixels, to_jpeg
from core.paths import SAMPLE_PHOTOS
from core.progress import Progress
from core.style.card import Card
from core.style.checkpoint import Network, read_style, write_style
from core.style.crops import Crops
from core.style.methods import ClassicRecipe, Fast, Method
from core.style.painter import Style, load_style, thumbnail
from core.style.painting import read_painting
from core.style.recipe import CLASSIC_STYLE_SIZE, Recipe
from core.style.shelf import SUFFIX, Shelf

CHECKPOINT_SECONDS = 5.0


class Training:
    """Iterate over it to train, stop whenever you like, then `save`.

    Every input is checked on construction. A run with the same inputs as a killed one resumes it.
    """

    def __init__(
        self,
        painting: StrPath | None,
        photos: StrPath | list[Path] = SAMPLE_PHOTOS,
        recipe: Recipe = Recipe(),
        *,
        name: str | None = None,
        output: StrPath | None = None,
        start: StrPath | None = None,
        overwrite: bool = False,
        shelf: Shelf | None = None,
    ) -> None:
        began, shelf = time.monotonic(), shelf or Shelf()
        self.recipe, self._hardware, self._overwrite = recipe, best_hardware(), overwrite
        network, earlier = read_style(shelf.resolve(start)) if start else (None, Card(""))
        source: Source = painting or earlier.painting
        if not source:
            raise ImpastoError(
                "Training needs a painting" + (", and this style does not hold its own." if start else ".")
            )
        if painting:
            pixels = read_painting(
                source, recipe.style_size or (CLASSIC_STYLE_SIZE if recipe.kind == "classic" else None)
            )
        else:
            pixels = read_painting(source, recipe.style_size) if recipe.style_size else read_pixels(source)
            recipe = replace(recipe, style_weight=recipe.style_weight or earlier.style_weight)
        title = name or (
            Path(output).stem if output else shelf.free_title(Path(painting).stem if painting else earlier.title)
        )
        self.output = self._check_output(Path(output) if output else shelf.place_for(title, overwrite), painting)
        self._card = Card(title.strip(), thumbnail(pixels), to_jpeg(pixels, 95), steps=earlier.steps)

        named = [path.name for path in photos] if isinstance(photos, list) else Path(photos).resolve()
        key = digest(self._card.painting, named, replace(recipe, minutes=None), self.output.resolve(), earlier)
        self._checkpoint = shelf.folder / ".runs" / f"{key}.pt"
        self.crops = Crops(photos, recipe.seed)
        torch.manual_seed(recipe.seed)
        self._method: Method = (Fast if recipe.kind == "fast" else ClassicRecipe)(
            pixels, self.crops, recipe, self._hardware, network
        )
        self.resumed_seconds = self._resume()
        self.seconds = self.resumed_seconds + time.monotonic() - began

    @property
    def steps(self) -> int:
        return self._method.descent.steps

    @property
    def model(self) -> torch.nn.Module:
        """The network that the next step changes."""
        return self._method.descent.model

    def __iter__(self) -> Iterator[Progress]:
        origin, saved = time.monotonic() - self.seconds, self.seconds
        # However short the time, one step is taken, so that what gets saved has been seen to work.
        while (share := self._share()) < 1 or not self.steps:
            with torch.enable_grad():
                loss = self._method.step(min(share, 0.999))
            self.seconds = time.monotonic() - origin
            if self.seconds - saved > CHECKPOINT_SECONDS:
                self._write_checkpoint()
                saved = self.seconds
            yield Progress(
                self.seconds, self.seconds / max(1e-9, min(1, self._share())), "Training", 1, loss, counted=False
            )

    def style(self) -> Style:
        """The style as it would be saved now: a running average of the weights, which beats the latest."""
        return Style(self._network(), self._card, self._hardware)

    def save(self) -> Path:
        output, number = self.output, 1
        while output.exists() and not self._overwrite:  # the name was taken while this run went on
            output = self.output.with_stem(f"{self.output.stem}-{(number := number + 1)}")
        steps, weight = self._card.steps + self.steps, self._method.loss.style_weight.item()
        write_style(output, self._network(), replace(self._card, steps=steps, style_weight=weight))
        self._checkpoint.unlink(missing_ok=True)
        return output

    def _network(self) -> Network:
        return cast(Network, self._method.descent.average)

    def _share(self) -> float:
        return max(self.seconds / self.recipe.seconds, self.steps / self._method.steps)

    def _check_output(self, output: Path, painting: StrPath | None) -> Path:
        if output.suffix != SUFFIX:
            raise ImpastoError(f"Can't write {output.name}: a style's file name ends in {SUFFIX}.")
        if output.exists() and not self._overwrite:
            raise ImpastoError(f"{output} already exists; choose another name, or allow overwriting it.")
        if painting:
            refuse_overwriting(Path(painting), output)
        check_writable(output)
        return output

    def _write_checkpoint(self) -> None:
        content = io.BytesIO()
        torch.save({"descent": self._method.descent.state_dict(), "seconds": self.seconds}, content)
        # A full disk must not end the run: room may be made before the style itself is saved.
        with suppress(ImpastoError), replacing(self._checkpoint) as partial:
            partial.write_bytes(content.getbuffer())

    def _resume(self) -> float:
        try:
            saved = torch.load(self._checkpoint, map_location=self._hardware.device, weights_only=True)
        except Exception:  # none, or one that can't be read: either way the run starts afresh
            return 0.0
        self._method.descent.load_state_dict(saved["descent"])
        self.crops.reseed(self.recipe.seed + self.steps)
        return float(saved["seconds"])


def train_style(
    painting: StrPath | None,
    photos: StrPath | list[Path] = SAMPLE_PHOTOS,
    minutes: float | None = None,
    *,
    name: str | None = None,
    output: StrPath | None = None,
    style_size: int | None = None,
    style_weight: float | None = None,
    seed: int = 0,
) -> Style:
    """Learns a style, saves it under `name` or to `output`, and returns it. `Training` offers the rest."""
    training = Training(
        painting, photos, Recipe("fast", minutes, style_size, style_weight, seed), name=name, output=output
    )
    for _ in training:
        pass
    return load_style(training.save())
