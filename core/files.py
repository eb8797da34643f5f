"""Writing files so that a crash or a full disk loses nothing, and naming them safely."""

import hashlib
import os
import re
import secrets
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.errors import ImpastoError

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a hidden file beside `path`, which takes its place only if the block ends well."""
    partial = path.with_name(f".impasto-{secrets.token_hex(6)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()
        yield partial
        partial.replace(path)
    except OSError as error:
        raise ImpastoError(f"Can't write {path}: {error.strerror or error}.") from error
    finally:
        if os.path.lexists(partial):
            partial.unlink()


def check_writable(path: Path) -> None:
    """Fails before long work, where saving its result would fail after it."""
    if path.is_dir():
        raise ImpastoError(f"Can't write {path}: it is a folder.")
    probe = path.with_name(f".impasto-{secrets.token_hex(6)}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise ImpastoError(f"Can't write {path}: {error.strerror}.") from error


def refuse_overwriting(source: Path, output: Path) -> None:
    if source.exists() and output.exists() and output.samefile(source):
        raise ImpastoError(f"{output} is the input itself, which Impasto never overwrites; choose another output.")


def check_version(found: int, known: int, what: object) -> None:
    if found > known:
        raise ImpastoError(f"{what} was made by a newer Impasto (format {found}); upgrade Impasto to open it.")


def slug(text: str) -> str:
    """Any text as one harmless file name: letters and digits of any script, joined by hyphens."""
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in unicodedata.normalize("NFKC", text))
    return re.sub(r" +", "-", kept.lower().strip()[:56].strip())


def digest(*parts: object) -> str:
    """A short name that stands for `parts`."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def printable(text: StrPath) -> str:
    """A file name may hold bytes that are no text, which no page or terminal accepts."""
    return os.fspath(text).encode(errors="replace").decode()
