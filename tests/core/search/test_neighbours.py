import numpy as np
import pytest

from core.search.neighbours import Neighbours
from core.search.vectors import unit

VECTORS = unit(np.random.default_rng(0).normal(size=(2100, 12)))


def filled(path, count):
    neighbours = Neighbours(12, path / "graph.hnsw", graph_from=1000)
    neighbours.add(np.arange(count) * 2, VECTORS[:count])
    return neighbours


def recall(neighbours, rows):
    exact = [set(2 * rows[np.argsort(-VECTORS[rows] @ query)[:10]]) for query in VECTORS[::21]]
    found = [set(neighbours.nearest(query, 10)[0]) for query in VECTORS[::21]]
    assert all(len(ids) == 10 and ids <= set(2 * rows) for ids in found)
    return np.mean([len(a & b) / 10 for a, b in zip(exact, found, strict=True)])


@pytest.mark.parametrize("graph", [False, True])
def test_results_stay_right_after_additions_and_deletions(tmp_path, graph):
    neighbours = filled(tmp_path, 2000)
    if graph:
        neighbours.improve()
    assert neighbours.has_graph == graph
    neighbours.add(np.arange(2000, 2100) * 2, VECTORS[2000:])
    assert neighbours.nearest(VECTORS[2050], 1)[0].tolist() == [4100]
    for rows in (np.arange(2100), np.arange(50, 2100), np.arange(0, 2100, 40)):
        neighbours.keep_only(2 * rows)
        assert recall(neighbours, rows) >= 0.98


def test_a_saved_graph_is_reused_and_a_damaged_one_rebuilt(tmp_path):
    filled(tmp_path, 2000).improve()
    path = tmp_path / "graph.hnsw"
    saved = path.stat().st_mtime_ns
    for damaged in (False, True):
        if damaged:
            path.write_bytes(path.read_bytes()[:999])
        (again := filled(tmp_path, 2050)).improve()
        assert again.has_graph and recall(again, np.arange(2050)) >= 0.98
        assert (path.stat().st_mtime_ns == saved) != damaged
