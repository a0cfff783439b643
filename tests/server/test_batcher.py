import threading

import pytest

from radsum.server.batcher import Batcher, QueueFullError


class Held:
    """A batcher whose thread is busy until `release`, so that requests pile up."""

    def __init__(self, **limits):
        self.batches = []
        self.batcher = Batcher(self.work, **limits)
        self._free = threading.Event()
        self.batcher.submit_alone(self._free.wait, 0)

    def work(self, rows):
        self.batches.append(list(rows))
        return [100 // row for row in rows]

    def release(self, futures):
        self._free.set()
        return [future.exception(5) or future.result() for future in futures]


def test_waiting_requests_share_a_batch_and_none_is_split():
    held = Held(batch=3, capacity=10)
    futures = [held.batcher.submit(rows) for rows in ([1], [], [2, 4, 5], [10])]
    assert held.release(futures) == [[100], [], [50, 25, 20], [10]]
    assert held.batches == [[1, 2, 4, 5], [10]]


def test_a_full_queue_refuses_until_it_has_room():
    held = Held(batch=3, capacity=3)
    first = held.batcher.submit([1, 2])
    with pytest.raises(QueueFullError):
        held.batcher.submit([4, 5])
    held.release([first, held.batcher.submit([10])])
    assert held.batcher.submit([4, 5]).result(5) == [25, 20]


def test_a_failing_or_abandoned_request_harms_no_other():
    held = Held(batch=10, capacity=10)
    good, bad, abandoned = (held.batcher.submit(rows) for rows in ([1], [0], [2]))
    abandoned.cancel()
    answer, error = held.release([good, bad])
    assert answer == [100]
    assert isinstance(error, ZeroDivisionError)
    assert held.batcher.submit_alone(lambda: held.batcher.pending, 0).result(5) == 0
