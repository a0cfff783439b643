"""Scores the rule labeler against CheXbert's labels, with uncertain counted as positive.

usage: python -m benchmarks.labeler chexbert_labels.csv [development|set-aside]
"""

import csv
import hashlib
import sys
import time
from pathlib import Path

import numpy as np

from radsum.inference.clinical.labeler import RuleLabeler
from radsum.inference.clinical.observations import NO_FINDING, OBSERVATIONS, binary

SET_ASIDE = 519


def main(path: str, part: str = "development") -> None:
    with Path(path).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    rows.sort(key=lambda row: hashlib.sha256(f"holdout:{row['study_id']}".encode()).hexdigest())
    rows = {"set-aside": rows[:SET_ASIDE], "development": rows[SET_ASIDE:]}[part]
    started = time.process_time()
    labels = RuleLabeler().label([row["text"] for row in rows])
    seconds = time.process_time() - started
    ours = np.array([binary(each) for each in labels])
    theirs = np.array([[row[o] in ("positive", "uncertain") for o in OBSERVATIONS] for row in rows])

    def show(name: str, columns: list[int]) -> None:
        one, other = ours[:, columns], theirs[:, columns]
        f1 = 2 * (one & other).sum() / max(one.sum() + other.sum(), 1)
        print(f"{name:32}{f1:.3f}  ({other.sum()} positive)")

    for column, name in enumerate(OBSERVATIONS):
        show(name, [column])
    show("micro-F1", list(range(len(OBSERVATIONS))))
    show("micro-F1 without No Finding", [i for i, o in enumerate(OBSERVATIONS) if o != NO_FINDING])
    print(f"{len(rows)} reports, {len(rows) / seconds:,.0f} a second")


if __name__ == "__main__":
    main(*sys.argv[1:])
