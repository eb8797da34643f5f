"""Zero-shot tags for a photo."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.errors import ImpastoError
from core.files import StrPath
from core.search.encoder import DEFAULT_MODEL, Encoder, load_encoder
from core.search.vectors import Vectors

MAX_LABELS = 200
_OWN_LABEL_LENIENCE = 0.5  # chance matches are rarer among a few labels than among thousands


@dataclass(frozen=True)
class Tag:
    label: str
    score: float


def split_labels(text: str) -> list[str]:
    return [label.strip() for label in text.translate(str.maketrans(";\n\uff0c", ",,,")).split(",") if label.strip()]


def tag_photo(
    photo: StrPath,
    labels: Sequence[str] = (),
    k: int = 8,
    model: StrPath = DEFAULT_MODEL,
    vocabulary: str | None = None,
) -> list[Tag]:
    """At most `k` tags, best first: only those worth showing, so perhaps none."""
    encoder = load_encoder(model)
    return tag_vector(encoder, encoder.embed_photo(photo), labels, k, vocabulary)


def tag_vector(
    encoder: Encoder, photo: Vectors, labels: Sequence[str] = (), k: int = 8, vocabulary: str | None = None
) -> list[Tag]:
    if len(labels) > MAX_LABELS:
        raise ImpastoError(f"There are {len(labels):,} labels; the limit is {MAX_LABELS}.")
    if vocabulary not in (None, *encoder.vocabularies):
        raise ImpastoError(
            f"{encoder.title} has the vocabularies {' and '.join(encoder.vocabularies)}, not {vocabulary!r}."
        )
    if labels:
        scores = [float(vector @ photo) for vector in encoder.embed_labels(labels)]
        found = sorted(zip(labels, scores, strict=True), key=lambda pair: -pair[1])
        floor = _OWN_LABEL_LENIENCE * encoder.text_threshold
    else:
        found = encoder.nearest_labels(photo, vocabulary or encoder.vocabularies[0], 2 * k)
        floor = max(encoder.text_threshold, found[0][1] - encoder.tag_margin)
    distinct = {label.casefold(): Tag(label, score) for label, score in reversed(found) if score >= floor}
    return sorted(distinct.values(), key=lambda tag: -tag.score)[:k]
