"""The commands that paint and that learn styles."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from core.errors import ImpastoError
from demo.commands.terminal import follow, say

_STYLE = "A style's name, a style file, or a classic .pth checkpoint."


def styles(
    add: Annotated[Path | None, Option(metavar="FILE", help="Import a style file or classic checkpoint.")] = None,
    rename: Annotated[tuple[str, str] | None, Option(metavar="OLD NEW", help="Rename one of your styles.")] = None,
    delete: Annotated[str | None, Option(metavar="NAME", help="Delete one of your styles.")] = None,
) -> None:
    """List the styles, or manage your own."""
    from core.style.card import read_card
    from core.style.shelf import Shelf

    shelf = Shelf()
    if add:
        print(shelf.add(add))
    if rename:
        print(shelf.rename(*rename))
    if delete:
        shelf.delete(delete)
    if add or rename or delete:
        return
    for name, path in shelf.paths().items():
        try:
            print(f"{name:<20} {read_card(path).title}{'  (yours)' if path.parent == shelf.folder else ''}")
        except ImpastoError as error:
            say(str(error))


def stylize(
    source: Annotated[Path, Argument(metavar="PHOTO|FOLDER|VIDEO")],
    output: Annotated[Path, Option("--output", "-o", help="A file, whose ending sets the format, or a folder.")],
    style: Annotated[str, Option("--style", "-s", help=_STYLE)] = "starry-night",
    strength: Annotated[float, Option(help="From 0, the photo, to 1, all paint.")] = 1.0,
    brush: Annotated[
        str, Option(help="finest, fine, medium, broad, broadest, or a size where medium is 1.")
    ] = "medium",
    keep_colors: Annotated[bool, Option("--keep-colors", "--keep-colours", help="Keep the photo's colours.")] = False,
    blend: Annotated[str | None, Option(metavar="STYLE", help="A second style to mix in.")] = None,
    blend_share: Annotated[float, Option(help="How much of the second style, from 0 to 1.")] = 0.5,
    all_styles: Annotated[bool, Option("--all-styles", help="Paint one file in every style, into a folder.")] = False,
) -> None:
    """Paint a photo, a folder or a video."""
    import core.style
    from core.folders import is_video
    from core.images import read_header
    from core.style.naming import output_name
    from demo.wording import count

    if source.is_file() and not is_video(source):
        read_header(source)  # refuses a bad file before torch takes seconds to load
    controls, shelf = core.style.Controls(strength, brush, keep_colors), core.style.Shelf()
    chosen = {output / f"{name}{Path(output_name(source.name)).suffix}": path for name, path in shelf.paths().items()}
    if not all_styles:
        chosen = {
            output / output_name(source.name) if output.is_dir() and source.is_file() else output: shelf.resolve(style)
        }
    failed = []
    for target, path in chosen.items():
        painter: core.style.Painter = core.style.load_style(path)
        painter = painter.blend(core.style.load_style(blend), blend_share) if blend else painter
        if target != output and target.exists():  # nobody named this file, so it may be somebody's photo
            raise ImpastoError(f"{target} already exists; name it with -o to replace it, or choose another folder.")
        paint = core.style.painting_folder if source.is_dir() else core.style.painting_file
        failed += follow(paint(painter, source, target, controls))
        print(target)
    if failed:
        say(f"{count(len(failed), 'file')} could not be painted.")
        raise Exit(1)


def train(
    painting: Annotated[Path | None, Argument(help="The picture whose style is learned.")] = None,
    photos: Annotated[Path | None, Option(metavar="DIR", help="Photos to practise on; else the samples.")] = None,
    minutes: Annotated[float | None, Option(help="The time to take; 2 if left out.")] = None,
    style_size: Annotated[int | None, Option(metavar="PX", help="The painting's short edge: the stroke size.")] = None,
    style_weight: Annotated[
        float | None, Option(help="1e10 is the classic balance; else it suits the painting.")
    ] = None,
    name: Annotated[str | None, Option(help="The style's name; else the painting's.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write a .safetensors file here instead.")] = None,
    start: Annotated[str | None, Option("--from", metavar="STYLE", help="Train this style further.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace your style or file of that name.")] = False,
    seed: int = 0,
    recipe: Annotated[str, Option(help="fast, or classic: Johnson's network and recipe.")] = "fast",
    epochs: Annotated[int, Option(help="For the classic recipe.")] = 2,
    batch_size: Annotated[int, Option(help="For the classic recipe.")] = 4,
    image_size: Annotated[int, Option(help="For the classic recipe.")] = 256,
) -> None:
    """Learn a new style. Ctrl-C keeps what it has learned; a killed run resumes when run again."""
    import core.style
    from core.paths import SAMPLE_PHOTOS
    from demo.wording import count, duration

    settings = core.style.Recipe(recipe, minutes, style_size, style_weight, seed, epochs, batch_size, image_size)
    training = core.style.Training(
        painting, photos or SAMPLE_PHOTOS, settings, name=name, output=output, start=start, overwrite=overwrite
    )
    if training.resumed_seconds:
        say(f"Resuming an interrupted run after {duration(training.resumed_seconds)}.")
    try:
        follow(training)
    except KeyboardInterrupt:
        say("Stopped; keeping what was learned so far.")
    path = training.save()
    say(f"Trained {count(training.steps, 'step')} in {duration(training.seconds)}; {training.crops.summary()}.")
    print(path)


def export(
    style: Annotated[str, Argument(help=_STYLE)],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.onnx")],
) -> None:
    """Write a style as ONNX, for any height and width."""
    from core.style import export_onnx

    export_onnx(style, output)
    print(output)
