"""One thread runs the model. Requests that arrive while it works make up its next batch."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Generic, TypeVar

Row = TypeVar("Row")
Result = TypeVar("Result")
Other = TypeVar("Other")


class QueueFullError(Exception):
    pass


class Batcher(Generic[Row, Result]):
    """`work` gives one result a row. A request is never split, so one version answers it."""

    def __init__(
        self, work: Callable[[Sequence[Row]], Sequence[Result]], *, batch: int, capacity: int
    ) -> None:
        self.pending = 0  # Rows that wait or are being worked on.
        self._work, self._batch, self._capacity = work, batch, capacity
        self._waiting: deque[tuple[Sequence[Row], Future[list[Result]]]] = deque()
        self._lock = threading.Lock()
        self._thread = ThreadPoolExecutor(1)

    def submit(self, rows: Sequence[Row]) -> Future[list[Result]]:
        self._reserve(len(rows))
        future: Future[list[Result]] = Future()
        future.add_done_callback(lambda _: self._reserve(-len(rows)))
        self._waiting.append((rows, future))
        self._thread.submit(self._run_next_batch)
        return future

    def submit_alone(self, work: Callable[[], Other], weight: int) -> Future[Other]:
        """Other work for the model's thread, which counts as `weight` rows."""
        self._reserve(weight)
        future = self._thread.submit(work)
        future.add_done_callback(lambda _: self._reserve(-weight))
        return future

    def _reserve(self, rows: int) -> None:
        with self._lock:
            if self.pending + rows > self._capacity:
                raise QueueFullError
            self.pending += rows

    def _run_next_batch(self) -> None:
        requests, size = [], 0
        while self._waiting and size < self._batch:
            rows, future = self._waiting.popleft()
            if future.set_running_or_notify_cancel():
                requests.append((rows, future))
                size += len(rows)
        if requests:
            self._answer(requests)

    def _answer(self, requests: Sequence[tuple[Sequence[Row], Future[list[Result]]]]) -> None:
        try:
            results = iter(self._work([row for rows, _ in requests for row in rows]))
        except Exception as error:
            if len(requests) == 1:
                requests[0][1].set_exception(error)
                return
            for request in requests:  # One request's fault must not fail the others.
                self._answer([request])
        else:
            for rows, future in requests:
                future.set_result(list(islice(results, len(rows))))
