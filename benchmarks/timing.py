"""Measuring, and saying whether a figure holds."""

import math
import resource
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np

from core.images import Pixels


def seconds(job: Callable[[], object], repeats: int = 1) -> float:
    """The median time of `job`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def psnr(first: Pixels, second: Pixels) -> float:
    return 10 * math.log10(255**2 / max(1e-10, float(np.mean((first.astype(np.float32) - second) ** 2))))


def peak_gigabytes(of: int = resource.RUSAGE_SELF) -> float:
    return resource.getrusage(of).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def conclude(figure: str, holds: bool) -> None:
    print(figure)
    sys.exit(0 if holds else 1)
