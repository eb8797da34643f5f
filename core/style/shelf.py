"""The styles that can be asked for by name: the built-in ones, and a folder of the user's."""

import os
from dataclasses import replace
from pathlib import Path

from core.errors import ImpastoError, did_you_mean
from core.files import StrPath, slug
from core.paths import ASSETS, SAMPLE_PHOTOS, data_folder

BUILT_IN_STYLES = ASSETS / "styles"
DEFAULT_STYLE = "starry-night"
SUFFIX = ".safetensors"
_WINDOWS_DEVICES = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))}


class Shelf:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or data_folder("styles")

    def paths(self) -> dict[str, Path]:
        """By name: the default first, then the other built-in styles, then the user's."""
        built_in = sorted(BUILT_IN_STYLES.glob(f"*{SUFFIX}"), key=lambda path: (path.stem != DEFAULT_STYLE, path))
        return {path.stem: path for path in (*built_in, *sorted(self.folder.glob(f"[!.]*{SUFFIX}")))}

    def find(self, name: str) -> Path:
        """A name is only ever looked up, never joined to a path."""
        paths = self.paths()
        if found := paths.get(name) or paths.get(slug(name)):
            return found
        hint = did_you_mean(slug(name), paths, most=1)
        raise ImpastoError(
            f"There is no style named {name!r}{hint if hint != '.' else '; `impasto styles` lists them.'}"
        )

    def resolve(self, style: StrPath) -> Path:
        """A name, or a path to a file."""
        path = Path(os.path.expanduser(style))
        if isinstance(style, str) and style in self.paths():
            return self.find(style)
        if os.path.isfile(path):
            return path
        if not isinstance(style, str) or len(path.parts) > 1 or path.suffix in (SUFFIX, ".pth", ".pt"):
            raise ImpastoError(f"There is no style file at {path}.")
        return self.find(style)

    def place_for(self, title: str, overwrite: bool = False) -> Path:
        """Where a style of this title would be saved."""
        name = slug(title)
        if not name or name in _WINDOWS_DEVICES:
            raise ImpastoError(f"{title!r} can't be a style's name; use some letters or digits.")
        taken = self.paths().get(name)
        if taken and not (overwrite and taken.parent == self.folder):
            raise ImpastoError(f"There is already a style named {name!r}; choose another name.")
        return self.folder / f"{name}{SUFFIX}"

    def free_title(self, title: str) -> str:
        """For a title that nobody chose, such as a file's name: itself, or itself with a number."""
        title, paths = title.replace("_", " ")[:48] if slug(title) else "My style", self.paths()
        return next(t for n in range(1, len(paths) + 2) if slug(t := f"{title} {n}" if n > 1 else title) not in paths)

    def add(self, file: StrPath, title: str | None = None) -> str:
        """Imports a style or a classic checkpoint, and returns its name."""
        from core.images import read_pixels
        from core.style.checkpoint import read_style, write_style
        from core.style.painter import load_style, thumbnail

        network, card = read_style(Path(file))
        picture = card.thumbnail or thumbnail(
            load_style(Path(file))(read_pixels(SAMPLE_PHOTOS / "chateau_de_chenonceau.jpg"))
        )
        card = replace(card, title=title or self.free_title(card.title), thumbnail=picture)
        write_style(path := self.place_for(card.title), network, card)
        return path.stem

    def rename(self, name: str, title: str) -> str:
        from core.style.checkpoint import read_style, write_style

        old = self._own(name)
        new = self.place_for(title, overwrite=slug(title) == old.stem)
        network, card = read_style(old)
        write_style(new, network, replace(card, title=title.strip()))
        if not new.samefile(old):
            old.unlink()
        return new.stem

    def delete(self, name: str) -> None:
        self._own(name).unlink()

    def _own(self, name: str) -> Path:
        path = self.find(name)
        if path.parent != self.folder:
            raise ImpastoError(f"{path.stem!r} is built in, so it can't be renamed or deleted.")
        return path
