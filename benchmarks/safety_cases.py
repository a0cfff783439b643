"""Runs the champion on the gate's safety cases and on the 50 further ones in the tests.

python -m benchmarks.safety_cases
"""

from pathlib import Path

import radsum
from radsum.promotion.gate.cases import Case, faults, safety_cases

MORE = Path(__file__).parent.parent / "tests/check/more_cases.jsonl"

if __name__ == "__main__":
    model = radsum.load()
    for cases in (
        safety_cases("all"),
        [*map(Case.model_validate_json, MORE.read_text().splitlines())],
    ):
        failed = 0
        for case, row in zip(cases, model.summarize(case.report for case in cases), strict=True):
            if found := faults(case, row.get("impression")):
                failed += 1
                print(f"{case.id}: {row.get('impression')} {found}")
        print(f"{len(cases) - failed} of {len(cases)} pass")
