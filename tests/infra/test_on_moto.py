"""Storage and roles, applied to moto, with radsum working in them under each role's credentials."""

import json
import os
import sys
from pathlib import Path

import pytest
import yaml
from sites import LENIENT, RADSUM

TESTS = Path(__file__).parents[1]
# As on a cluster, only the last step has the promote role.
ROLE_OF_STEP = """
if tr '\\0' ' ' < /proc/$PPID/cmdline | grep -q -- '--function_to_execute promote'
then cat "$1/promote"; else cat "$1/train"; fi
"""


@pytest.fixture(scope="module")
def aws(island, applying_to_moto):
    assert applying_to_moto.wait(300) == 0, applying_to_moto.log.read_text()
    made = island.outputs("on_moto")
    paths = {"PYTHONPATH": f"{TESTS.parent}:{TESTS}", "RADSUM_HOME": str(island.folder / "home")}
    env = made["environment"] | paths
    used = island.run(sys.executable, "on_moto/use.py", json.dumps(made["roles"]), env=env)
    return made | json.loads(used)


def test_every_bucket_is_private_versioned_encrypted_and_tls_only(aws):
    for name, bucket in aws["buckets"].items():
        assert list(bucket["public_access"].values()) == [True] * 4
        assert bucket["versioning"] == "Enabled"
        assert bucket["encryption"] == {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": aws["key"]}
        assert {each["Effect"] for each in bucket["policy"]} == {"Deny"}
        assert bucket["policy"][0] | {"Resource": set(bucket["policy"][0]["Resource"])} == {
            "Sid": "TlsOnly",
            "Effect": "Deny",
            "Principal": "*",
            "Action": "s3:*",
            "Resource": {f"arn:aws:s3:::radsum-{name}", f"arn:aws:s3:::radsum-{name}/*"},
            "Condition": {"Bool": {"aws:SecureTransport": "false"}},
        }


def test_the_ledger_is_locked_and_the_workspace_is_not(aws):
    assert aws["locks"] == ["COMPLIANCE", None]
    denied = {each["Sid"]: each for each in aws["buckets"]["ledger"]["policy"]}
    assert denied["NoOverwrite"]["Condition"] == {"Null": {"s3:if-none-match": "true"}}
    assert set(denied["NoDelete"]["Action"]) == {"s3:DeleteObject", "s3:DeleteObjectVersion"}


def test_training_reads_the_reports(aws):
    assert aws["reports_read"] == 120


def test_no_role_can_do_more_than_its_duty(aws):
    reports, weights, ledger = "reports/a", "artifacts/a", "ledger/ledger/a"
    text, cache, key = "workspace/blobs/a", "workspace/outputs/a", "workspace/lineage/key"
    drafts = "workspace/drafts/a"
    assert aws["may"] == {
        "train": {
            "read": [reports, text, cache, key, drafts, ledger],
            "write": [text, cache, key],
            "delete": [],
        },
        "promote": {
            "read": [text, cache, key, drafts, ledger],
            "write": [cache, drafts, ledger],
            "delete": [text, cache, drafts],
        },
        "serve": {"read": [key, ledger], "write": [drafts], "delete": []},
        "audit": {"read": [text, key, drafts, ledger], "write": [], "delete": []},
        "mlflow": {"read": [weights], "write": [weights], "delete": [weights]},
    }


def test_each_prefix_that_radsum_names_has_its_writers(aws):
    assert aws["writers"] == {
        **{f"{name}/": ["promote", "train"] for name in ("outputs", "steps", "used")},
        **{f"{name}/": ["train"] for name in ("blobs", "checkpoints", "running")},
        **{f"lineage/{name}/": ["train"] for name in ("members", "corpora-v1")},
        "drafts/": ["promote", "serve"],
        "lineage/excluded/": [],  # Only releases up to 0.3.0 wrote it.
        "collecting/": ["promote"],
        "ledger/": [],  # It has a bucket of its own.
        "partial/": [],  # Only in a folder.
    }


@pytest.mark.skipif(
    not os.environ.get("RADSUM_TEST_FULL_SIZE"), reason="set RADSUM_TEST_FULL_SIZE=1"
)
def test_the_whole_dag_runs_under_the_roles(island, aws, tiny_config, tmp_path):
    for duty, keys in aws["keys"].items():
        (tmp_path / duty).write_text(json.dumps(keys | {"Version": 1}))
    (tmp_path / "role.sh").write_text(ROLE_OF_STEP)
    (tmp_path / "aws").write_text(
        f"[default]\ncredential_process = sh {tmp_path}/role.sh {tmp_path}"
    )
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(tiny_config | {"promotion": LENIENT}))
    env = aws["environment"] | {
        "RADSUM_HOME": str(tmp_path / "home"),
        "AWS_CONFIG_FILE": str(tmp_path / "aws"),
        "AWS_ACCESS_KEY_ID": "",
    }
    run = ("run", "config.yaml", "--source=main=s3://radsum-reports/main/", "--json")
    result = json.loads(island.run(RADSUM, *run, cwd=tmp_path, env=env))
    assert result["outcome"]["decision"] == "promoted"
