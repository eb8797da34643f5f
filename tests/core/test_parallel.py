import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import torch

from core.parallel import map_in_lanes


def test_results_keep_their_order_and_little_is_read_ahead():
    numbers = count()
    results = map_in_lanes(lambda n: time.sleep(0.02 * (n % 2 == 0)) or n, numbers, 2)
    assert list(islice(results, 6)) == [0, 1, 2, 3, 4, 5] and next(numbers) <= 10


def test_lanes_share_the_cores_and_leave_other_threads_theirs():
    cores = torch.get_num_threads()
    assert set(map_in_lanes(lambda _: torch.get_num_threads(), range(4), 2)) == {max(1, cores // 2)}
    assert torch.get_num_threads() == ThreadPoolExecutor(1).submit(torch.get_num_threads).result() == cores
