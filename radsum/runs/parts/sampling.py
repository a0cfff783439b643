"""Chooses the reports that a training reads: all of them, or the new ones and a replayed sample."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import chain
from math import ceil
from random import Random

from ...data.dataset import Split, load_split
from ...report import Report
from ...storage.workspace import Workspace


def reports_in(workspace: Workspace, splits: Iterable[Split]) -> Iterable[Report]:
    return chain.from_iterable(load_split(workspace, split) for split in splits)


def count_of(splits: Iterable[Split]) -> int:
    return sum(split.count for split in splits)


def sample_of(
    workspace: Workspace, splits: Sequence[Split], most: int, seed: int
) -> Iterator[Report]:
    """At most that many of the splits' reports, chosen at random, in their stored order."""
    count = count_of(splits)
    return _at(workspace, splits, set(Random(seed).sample(range(count), min(most, count))))


def split_digests(role: str, splits: Iterable[Split]) -> dict[str, str]:
    return {f"{role}_{index}": split.digest for index, split in enumerate(splits)}


def content_key(report: Report) -> int:
    """Equal for two reports that teach the same. It holds only within one process."""
    return hash((report.findings, report.background, report.impression, report.draft))


@dataclass(frozen=True)
class Sampler:
    """In a warm start `learned` has the earlier model's reports, and `replayed` is below 1."""

    workspace: Workspace
    seed: int
    learned: Set[int] = frozenset()
    replayed: float = 1  # The share of what was learned that is read again.

    def reports(self, splits: Sequence[Split], most: int | None = None) -> Iterator[Report]:
        """`most` limits a training from scratch. A warm start is thinned in the same proportion."""
        count = count_of(splits)
        most = count if most is None else min(most, count)
        if not self.learned or not count:
            return sample_of(self.workspace, splits, most, self.seed)
        new: list[int] = []
        old: list[int] = []
        for index, report in enumerate(reports_in(self.workspace, splits)):
            (old if content_key(report) in self.learned else new).append(index)
        random = Random(self.seed)
        chosen = random.sample(new, ceil(len(new) * most / count))
        chosen += random.sample(old, min(len(old), ceil(self.replayed * most)))
        return _at(self.workspace, splits, set(chosen))


def _at(workspace: Workspace, splits: Sequence[Split], indices: Set[int]) -> Iterator[Report]:
    return (each for index, each in enumerate(reports_in(workspace, splits)) if index in indices)
