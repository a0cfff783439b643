"""Cuts a document into the windows that pretraining reads."""

from collections.abc import Iterator

from ...inference.backends.inputs import tidy
from ...inference.clinical.sentences import split_sentences


def windows(document: str, size: int, stride: int | None = None) -> Iterator[list[str]]:
    """Lists of sentences: whole lines, at most `size` words, each with at least one new line.

    A window starts `stride` words after the one before it, or else where that one ends.
    """
    lines = list(_lines(document, size))
    lengths = [len(line) for line in lines]
    start = end = held = 0
    while end < len(lines):
        while held + lengths[end] > size:
            held, start = held - lengths[start], start + 1
        while end < len(lines) and held + lengths[end] <= size:
            held, end = held + lengths[end], end + 1
        texts = (tidy(" ".join(line)) for line in lines[start:end])
        yield [text[first:last] for text in texts for first, last in split_sentences(text)]
        floor = held - (stride or size)
        while start < end and held > floor:
            held, start = held - lengths[start], start + 1


def _lines(document: str, size: int) -> Iterator[list[str]]:
    for line in document.splitlines():
        parts = line.split()
        for start in range(0, len(parts), size):
            yield parts[start : start + size]
