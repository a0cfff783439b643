import random
import threading

import pytest

from radsum.server.limits import BusyError
from radsum.server.models.batcher import Batcher


class Held:
    """A batcher whose thread is busy until `release`, so that requests pile up.

    A row is a number, and has as many tokens.
    """

    def __init__(self, batch_tokens, capacity=1000):
        self.batches, self.during_batch = [], lambda: None
        self.batcher = Batcher(batch_tokens, capacity + 1, lambda size: None)
        self._free, busy = threading.Event(), threading.Event()
        self.batcher.submit(lambda rows: [busy.set() or self._free.wait()], [None], [0])
        busy.wait()

    def work(self, rows):
        self.batches.append(list(rows))
        self.during_batch()
        return [100 // row for row in rows]

    def submit(self, *rows):
        return self.batcher.submit(self.work, rows, rows)

    def release(self, *futures):
        self._free.set()
        return [future.exception(5) or future.result() for future in futures]


def test_requests_share_batches_by_tokens():
    held = Held(20)
    futures = held.submit(50, 50), held.submit(10, 10, 10), held.submit(5)
    assert held.release(*futures) == [[2, 2], [10, 10, 10], [20]]
    assert held.batches == [[5, 10], [10, 10], [50], [50]]


def test_a_short_request_overtakes_many_long_ones_that_came_before_it():
    held, late = Held(100), []
    held.during_batch = lambda: late or late.append(held.submit(10))
    held.release(*(held.submit(100) for _ in range(20)))
    assert held.batches[1] == [10]


def test_a_stream_of_short_requests_starves_no_long_one():
    held = Held(10)
    long = held.submit(100)
    held.during_batch = lambda: long.done() or held.submit(10)
    held.release(held.submit(10), long)
    assert 5 < held.batches.index([100]) < 25


def test_every_request_gets_its_own_results_in_order():
    chance, held = random.Random(0), Held(60)
    requests = [chance.choices(range(1, 100), k=chance.randint(1, 9)) for _ in range(50)]
    results = held.release(*(held.submit(*rows) for rows in requests))
    assert results == [[100 // row for row in rows] for rows in requests]
    assert all(sum(batch) <= 60 or len(batch) == 1 for batch in held.batches)


def test_other_work_in_a_batch_is_called_apart():
    held = Held(10)
    other = held.batcher.submit(lambda rows: [-row for row in rows], [2], [2])
    assert held.release(held.submit(1), other, held.submit(4)) == [[100], [-2], [25]]


def test_a_full_queue_refuses_until_it_has_room():
    held = Held(3, capacity=3)
    first = held.submit(1, 2)
    with pytest.raises(BusyError):
        held.submit(4, 5)
    first.cancel()
    assert held.release(held.submit(4, 5)) == [[25, 20]]


def test_a_failing_request_harms_no_other():
    held = Held(10)
    answer, error = held.release(held.submit(1), held.submit(0))
    assert answer == [100]
    assert isinstance(error, ZeroDivisionError)


def test_a_request_that_is_abandoned_midway_is_dropped():
    held = Held(10)
    held.during_batch = held.submit(10, 10, 10).cancel
    assert held.release(held.submit(50)) == [[2]]
    assert held.batches == [[10], [50]]
