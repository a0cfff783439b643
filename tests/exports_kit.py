"""One small report, for the tests that write it in the shapes of hospital systems' exports."""

import json
from dataclasses import replace

from click.testing import CliRunner
from report_files import (
    REPORTS,
)

from radsum.cli.reports.data import data

F, I = "There is a left effusion. The heart is normal.", "Left effusion."  # noqa: E741
WHOLE = f"FINDINGS: {F}\nIMPRESSION: {I}"
ONE = replace(REPORTS[0], id="7", patient_id="55", findings=F, impression=I)


def convert(path, *options):
    result = CliRunner().invoke(data, ["convert", str(path), *options])
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    return [{key: " ".join(value.split()) for key, value in row.items()} for row in rows], result
