"""What the tasks share in reading rows."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from torch import Tensor

from ..batching.rows import Rows

Forward = Callable[[Any], tuple[Tensor, Tensor]]
Example = tuple[Any, Sequence[int]]  # A row, and the seed of whatever is random about it.

# Past this many rows nearly every token is in use, and finding out costs more than it saves.
_MOST_ROWS_TO_TRIM = 100_000
_VALIDATION_BATCH = 16


def tokens_in_use(
    data: Sequence[Rows], tokenize: Callable[[Any], Sequence[list[int]]], specials: int
) -> set[int] | None:
    if sum(map(len, data)) > _MOST_ROWS_TO_TRIM:
        return None
    # Control tokens come first; keeping all of them keeps the padding row where it was.
    used = set(range(specials + 1))
    for rows in data:
        for index in range(len(rows)):
            used.update(*tokenize(rows[index]))
    return used


def validation_batches(rows: Rows) -> Iterator[list[Example]]:
    order = sorted(range(len(rows)), key=rows.size)
    for start in range(0, len(order), _VALIDATION_BATCH):
        yield [(rows[index], [index]) for index in order[start : start + _VALIDATION_BATCH]]
