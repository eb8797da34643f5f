"""Paints one file: a photo, an animation or a video."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from core import images
from core.errors import ImpastoError
from core.files import StrPath, check_writable, refuse_overwriting
from core.folders import is_video
from core.images import Picture, Pixels
from core.parallel import map_in_lanes
from core.progress import Counter, Progress
from core.style.controls import Controls
from core.style.painter import Painter
from core.style.steady import Steady

MAX_ANIMATION_MEGAPIXELS = 400  # all frames together: animation encoders hold them in memory


def paint_picture(style: Painter, picture: Picture, controls: Controls, steady: Steady | None = None) -> Picture:
    pixels = picture.pixels
    if picture.alpha is not None and picture.alpha.any():
        # Editors leave anything under clear pixels, and it must not colour the strokes beside them.
        clear = picture.alpha == 0
        pixels = np.where(clear[..., None], pixels[~clear].mean(0).astype(np.uint8), pixels)
    return replace(picture, pixels=style.paint(pixels, controls, steady))


def stylize_file(style: Painter, source: StrPath, output: StrPath, controls: Controls = Controls()) -> None:
    for _ in painting_file(style, Path(source), Path(output), controls):
        pass


def painting_file(style: Painter, source: Path, output: Path, controls: Controls) -> Iterator[Progress]:
    """Nothing appears under the output's name until it is whole."""
    refuse_overwriting(source, output)
    if not source.exists():
        raise ImpastoError(f"There is no file or folder at {source}.")
    if is_video(source) or (is_video(output) and images.read_header(source).frames > 1):
        yield from _painting_video(style, source, output, controls)
        return
    animated = images.can_animate(output) and (header := images.read_header(source)).frames > 1
    if not animated:
        images.write_picture(paint_picture(style, images.read_picture(source), controls), output)
        return
    if header.frames * header.megapixels > MAX_ANIMATION_MEGAPIXELS:
        raise ImpastoError(
            f"{source.name} is over the limit of {MAX_ANIMATION_MEGAPIXELS} megapixels in all frames; write it as .mp4."
        )
    check_writable(output)
    frames, counter, steady = [], Counter(header.frames, "Painting frames"), Steady()
    for frame in images.read_frames(source):
        frames.append(paint_picture(style, frame, controls, steady))
        yield counter.advance()
    images.write_frames(frames, output, header.plays)


def _painting_video(style: Painter, source: Path, output: Path, controls: Controls) -> Iterator[Progress]:
    from core.video import OUTPUT_SUFFIXES, open_clip

    def paint_frames(frames: Iterator[Pixels]) -> Iterator[Pixels]:
        drafts, steady = map_in_lanes(partial(style.draft, controls=controls), frames, lanes), Steady()
        return (draft.finish(steady) for draft in drafts)

    with open_clip(source) as clip:
        lanes = controls.lanes(*clip.size)
        if output.suffix.lower() in OUTPUT_SUFFIXES:
            counter = Counter(clip.frames, "Painting frames")
            for _ in clip.convert(output, paint_frames):
                yield counter.advance()
        elif (
            images.can_write(output)
            and output.suffix.lower() != ".gif"
            and (first := next(clip.pictures(), None)) is not None
        ):
            images.write_picture(Picture(style.paint(first, controls)), output)
        else:
            raise ImpastoError(f"Can't write {output.name}: a video is written as .mp4.")
