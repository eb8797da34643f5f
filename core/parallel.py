"""Runs several pictures through a model at once, each on its share of the cores.

That beats giving each picture all the cores in turn: no core waits at the end of a layer for one
that is busy decoding, encoding or running the browser.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

In = TypeVar("In")
Out = TypeVar("Out")


def lanes(count: int) -> ThreadPoolExecutor:
    def take_share() -> None:
        import torch
        from threadpoolctl import threadpool_limits

        # Unlike torch's own setting, this one binds only the calling thread.
        threadpool_limits(max(1, torch.get_num_threads() // count), "openmp")

    return ThreadPoolExecutor(count, initializer=take_share)


def map_in_lanes(work: Callable[[In], Out], items: Iterable[In], count: int) -> Iterator[Out]:
    """Like `map`, in order, and only a few results ahead, which bounds memory."""
    pool = lanes(count)
    pending: deque[Future[Out]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * count - 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
