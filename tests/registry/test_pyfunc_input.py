import pytest
from mlflow.utils.proto_json_utils import parse_tf_serving_input

from radsum.registry.pyfunc_model import rows_of

ROWS = [{"id": "01", "findings": "Clear."}, {"id": "02", "findings": "Small effusion."}]
COLUMNS = {name: [row[name] for row in ROWS] for name in ROWS[0]}


@pytest.mark.parametrize("body", [{"inputs": ROWS}, {"instances": ROWS}, {"inputs": COLUMNS}])
def test_every_shape_from_mlflows_scoring_server_gives_the_rows(body):
    rows = rows_of(parse_tf_serving_input(body))
    assert rows == ROWS
    assert all(isinstance(row["findings"], str) for row in rows)


def test_one_mapping_is_one_row():
    assert rows_of(ROWS[0]) == ROWS[:1]
