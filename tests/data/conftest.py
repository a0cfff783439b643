import pytest
from exports_kit import convert
from report_files import (
    write,
)

from radsum.data.readers import read_reports


@pytest.fixture
def texts(tmp_path):
    def texts(name, content, *options):
        rows, result = convert(write(tmp_path / name, content), *options)
        assert result.exception is None, result.stderr
        assert "Quill" not in result.output
        return [
            (row["findings"], row["impression"], *filter(None, [row.get("addendum")]))
            for row in rows
        ]

    return texts


@pytest.fixture
def read(tmp_path):
    return lambda name, content: list(read_reports(write(tmp_path / name, content)))
