"""The failures that a person can act on."""

import difflib
from collections.abc import Iterable


class ImpastoError(Exception):
    """Its message is one sentence that names the cause, fit to show as it is."""


def did_you_mean(word: str, known: Iterable[str], most: int = 3) -> str:
    """The end of a sentence about an unknown word: near spellings, or just a full stop."""
    near = difflib.get_close_matches(word.lower(), list(known), most)
    return f"; did you mean {' or '.join(map(repr, near))}?" if near else "."


def explain(error: ImpastoError | OSError) -> str:
    """One sentence for our own errors and for the system's (a full disk, a read-only folder)."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else f"{error.strerror}."
    return str(error)
