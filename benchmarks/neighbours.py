"""The neighbour search on synthetic vectors, beside an exact scan: `python -m benchmarks.neighbours`."""

import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import typer

from benchmarks.samples import synthetic_vectors
from benchmarks.timing import conclude, seconds
from core.search.neighbours import Neighbours


def main(count: int = 300_000) -> None:
    vectors = synthetic_vectors(count + 100)
    queries, vectors = vectors[:100], vectors[100:]
    with tempfile.TemporaryDirectory() as folder:
        neighbours = Neighbours(768, Path(folder, "graph.hnsw"), graph_from=0)
        neighbours.add(np.arange(count), vectors)

        def milliseconds() -> float:
            return 1e3 * statistics.median(seconds(partial(neighbours.nearest, query, 10)) for query in queries)

        exact, scan = [set(neighbours.nearest(query, 10)[0]) for query in queries], milliseconds()
        started, waits = time.monotonic(), []
        neighbours.improve_in_background()
        while not neighbours.has_graph:
            waits.append(seconds(lambda: neighbours.nearest(queries[0], 10)))
            time.sleep(1)
        print(
            f"exact scan {scan:.1f} ms; build {time.monotonic() - started:.0f} s,"
            f" slowest search meanwhile {1e3 * max(waits):.0f} ms"
        )
        recall = np.mean([len(e & set(neighbours.nearest(q, 10)[0])) / 10 for e, q in zip(exact, queries, strict=True)])
        took = milliseconds()
    conclude(f"{count:,} synthetic vectors: {took:.2f} ms, recall@10 {recall:.3f}", took < 3 and float(recall) >= 0.98)


if __name__ == "__main__":
    typer.run(main)
