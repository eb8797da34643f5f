"""Unit vectors, and storing them in a byte a value."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]  # one vector, or one a row


def unit(vectors: NDArray[Any]) -> Vectors:
    floats = np.asarray(vectors, np.float32)
    return floats / np.maximum(np.linalg.norm(floats, axis=-1, keepdims=True), np.float32(1e-12))


def to_bytes(vectors: NDArray[Any]) -> NDArray[np.int8]:
    """Each row's direction, scaled so that its largest value is 127."""
    return (vectors * (127 / np.maximum(np.abs(vectors).max(-1, keepdims=True), 1e-12))).round().astype(np.int8)


def best(scores: NDArray[Any], k: int) -> NDArray[np.intp]:
    """The positions of the `k` highest scores, highest first."""
    top = np.argpartition(-scores, k)[:k] if k < len(scores) else np.arange(len(scores))
    return top[np.lexsort((top, -scores[top]))]


def dot(rows: Vectors, query: Vectors) -> Vectors:
    # einsum stays on one thread. BLAS's threads would spin on after it, and slow the text model down.
    return np.einsum("nd,d->n", rows, query)
