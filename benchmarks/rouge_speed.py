"""Time radsum's ROUGE against `rouge-score` on 10,000 pairs of impressions.

Usage: python benchmarks/rouge_speed.py REPORTS.json   (MEDIQA shape)
"""

import json
import random
import sys
import time
from pathlib import Path

from rouge_score.rouge_scorer import RougeScorer

from radsum.evaluation.rouge import rouge

PAIRS = 10_000


def main(path: Path) -> None:
    impressions = [row["impression"] for row in json.loads(path.read_text(encoding="utf-8"))]
    choose = random.Random(0).choice
    pairs = [(choose(impressions), choose(impressions)) for _ in range(PAIRS)]
    scorer = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True)

    started = time.process_time()
    theirs = [tuple(score.fmeasure for score in scorer.score(*pair).values()) for pair in pairs]
    between = time.process_time()
    ours = [rouge(*pair) for pair in pairs]
    slow, fast = between - started, time.process_time() - between

    different = sum(first != second for first, second in zip(ours, theirs, strict=True))
    print(f"rouge-score {slow:.2f} s, radsum {fast:.2f} s of CPU: {slow / fast:.1f} times faster")
    print(f"{different} of {PAIRS:,} pairs differ")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
