"""Runs the suites. Great Expectations' results quote cells, so only row numbers are returned."""

import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...errors import InputError, RadsumError
from ...report import Report
from ..intake import Fact, Intake
from .expectations import INCOMPLETE, report_frame, report_suite, split_suite


@dataclass(frozen=True, slots=True)
class _Failure:
    name: str
    critical: bool
    rows: Sequence[int] | None  # None for an expectation of the batch as a whole.


class Validator:
    def __init__(self, team_file: str | None) -> None:
        import great_expectations as gx
        from great_expectations.data_context.types.base import ProgressBarsConfig

        # The library logs a failing metric's exception, which may quote a cell.
        logger = logging.getLogger("great_expectations")
        logger.handlers, logger.propagate = [logging.NullHandler()], False
        context = gx.get_context(mode="ephemeral")
        context.variables.progress_bars = ProgressBarsConfig(globally=False)
        asset = context.data_sources.add_pandas("radsum").add_dataframe_asset("reports")
        self._batches = asset.add_batch_definition_whole_dataframe("batch")
        self._reports = gx.ExpectationSuite("reports", expectations=report_suite(team_file))
        self._splits = gx.ExpectationSuite("splits", expectations=split_suite())

    @property
    def names(self) -> list[str]:
        suites = (self._reports, self._splits)
        return [each.description for suite in suites for each in suite.expectations]

    def inspect(
        self, reports: Sequence[Report], facts: Sequence[Fact], *, is_test_set: bool
    ) -> list[tuple[str, bool]]:
        """Marks the rows that fail. Returns the whole-batch failures, and if each is critical.

        A supplied test set is a benchmark: it loses only the reports that can't be scored.
        """
        batch_failures = []
        for failure in self._failures(self._reports, report_frame(reports)):
            if failure.rows is None:
                batch_failures.append((failure.name, failure.critical))
                continue
            fatal = not is_test_set or failure.name in INCOMPLETE
            for fact in (facts[row] for row in failure.rows if not facts[row].reason):
                if failure.critical and fatal:
                    fact.set_aside(failure.name, unusable=failure.name not in INCOMPLETE)
                else:
                    fact.doubts += (failure.name,)
                    fact.unusable |= failure.critical
        return batch_failures

    def confirm_splits(self, sources: Mapping[str, Sequence[Intake]]) -> None:
        """Checks independently that the kept reports are unique and the splits are disjoint."""
        import pandas

        frame = pandas.DataFrame(
            (
                (hash((name, fact.key or id(fact))), fact.patient, fact.identity, fact.part)
                for name, intakes in sources.items()
                for intake in intakes
                for fact in intake.kept()
            ),
            columns=["report", "patient", "identity", "part"],
        )
        if frame.empty:
            return
        by_patient = frame.groupby("patient")["part"].transform("nunique")
        by_report = frame.groupby("identity")["part"].transform("nunique")
        frame["splits"] = by_report.clip(lower=by_patient.where(frame["patient"] != 0, 1))
        for failure in self._failures(self._splits, frame):
            raise RadsumError(f"The splits fail their own check: {failure.name}.")

    def _failures(self, suite: Any, frame: Any) -> Iterator[_Failure]:
        batch = self._batches.get_batch(batch_parameters={"dataframe": frame})
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            results = batch.validate(
                suite, result_format={"result_format": "COMPLETE", "partial_unexpected_count": 0}
            ).results
        order = self.names
        for each in sorted(results, key=lambda r: order.index(r.expectation_config.description)):
            config = each.expectation_config
            if not each.success and not each.result and _raised(each.exception_info):
                raise InputError(f"The expectation '{config.description}' can't be evaluated.")
            if not each.success:
                critical = config.severity.value == "critical"
                yield _Failure(
                    config.description, critical, each.result.get("unexpected_index_list")
                )


def _raised(info: Mapping[str, Any]) -> bool:
    return bool(info.get("raised_exception", bool(info)))
