"""Batches requests on one thread, with fair queuing weighted by token count."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, TypeVar

from ..limits import BusyError

Row = TypeVar("Row")
Result = TypeVar("Result")


@dataclass(eq=False, repr=False)
class _Request:
    work: Callable[[Sequence[Any]], Sequence[Any]]
    rows: Sequence[Any]
    tokens: Sequence[int]
    finish_times: list[float]  # Each row's virtual finish time.
    next_row: int = 0
    results: list[Any] = field(default_factory=list)
    future: Future[list[Any]] = field(default_factory=Future)


_Batch = list[tuple[_Request, Any]]  # Each row with its request.


class Batcher:
    """Fills each batch in order of finish time, up to `batch_tokens` but with at least one row."""

    def __init__(self, batch_tokens: int, capacity: int, on_batch: Callable[[int], None]) -> None:
        self._batch_tokens, self._capacity, self._on_batch = batch_tokens, capacity, on_batch
        self._requests: list[_Request] = []
        self._virtual_time = 0.0  # The tokens that an always-waiting request would have received.
        self._lock = threading.RLock()
        self._thread = ThreadPoolExecutor(1)

    @property
    def pending(self) -> int:
        """The rows of the requests that have not been answered."""
        with self._lock:
            return sum(len(request.rows) for request in self._requests)

    def submit(
        self,
        work: Callable[[Sequence[Row]], Sequence[Result]],
        rows: Sequence[Row],
        tokens: Sequence[int],
    ) -> Future[list[Result]]:
        """`work` returns one result per row. Requests with equal `work` are batched together.

        Cancelling the future drops the rows that are not yet in a batch.
        """
        with self._lock:
            if self.pending + len(rows) > self._capacity:
                raise BusyError
            request = _Request(
                work, rows, tokens, [self._virtual_time + n for n in accumulate(tokens)]
            )
            self._requests.append(request)
        request.future.add_done_callback(self._forget)
        self._thread.submit(self._run)
        return request.future

    def _forget(self, future: Future[list[Any]]) -> None:
        with self._lock:
            self._requests = [each for each in self._requests if each.future is not future]

    def _run(self) -> None:
        while batch := self._next_batch():
            self._on_batch(len(batch))
            for part in _grouped(batch, lambda request: request.work):
                _answer(part)

    def _next_batch(self) -> _Batch:
        batch: _Batch = []
        budget = self._batch_tokens
        with self._lock:
            while waiting := [each for each in self._requests if each.next_row < len(each.rows)]:
                request = min(waiting, key=lambda each: each.finish_times[each.next_row])
                tokens = request.tokens[request.next_row]
                if batch and tokens > budget:
                    break
                batch.append((request, request.rows[request.next_row]))
                request.next_row += 1
                budget -= tokens
                self._virtual_time += tokens / len(waiting)
        return batch


def _answer(batch: _Batch) -> None:
    first = batch[0][0]
    try:
        answered = list(zip(batch, first.work([row for _, row in batch]), strict=True))
    except Exception as error:
        parts = _grouped(batch, lambda request: request)
        if len(parts) > 1:  # One request's fault must not fail the others.
            for part in parts:
                _answer(part)
        else:
            with suppress(InvalidStateError):  # It was cancelled meanwhile.
                first.future.set_exception(error)
        return
    for (request, _), result in answered:
        request.results.append(result)
        if len(request.results) == len(request.rows):
            with suppress(InvalidStateError):
                request.future.set_result(request.results)


def _grouped(batch: _Batch, key: Callable[[_Request], object]) -> list[_Batch]:
    groups = defaultdict(list)
    for request, row in batch:
        groups[key(request)].append((request, row))
    return list(groups.values())
