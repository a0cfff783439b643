"""Runs beside moto. Prints, as JSON, what Terraform made there and what each role can do.

It leaves the roles enforced, a source in the reports bucket, and the workspace and ledger empty.
"""

import json
import os
import re
import sys
import urllib.request

import boto3
from botocore.exceptions import ClientError
from duties import live_through, succeeds
from sites import marked_reports

from radsum.data.dataset import report_fields
from radsum.registry.records import PACKAGE
from radsum.storage import workspace

BUCKETS = ("reports", "workspace", "artifacts", "ledger")
KEYS = (
    "reports/a",
    "workspace/blobs/a",
    "workspace/outputs/a",
    "workspace/lineage/key",
    "workspace/drafts/a",
    "artifacts/a",
    "ledger/ledger/a",
)
VARIABLES = {
    "AccessKeyId": "AWS_ACCESS_KEY_ID",
    "SecretAccessKey": "AWS_SECRET_ACCESS_KEY",
    "SessionToken": "AWS_SESSION_TOKEN",
}


def describe(s3, name):
    bucket = {"Bucket": f"radsum-{name}"}
    encryption = s3.get_bucket_encryption(**bucket)["ServerSideEncryptionConfiguration"]
    return {
        "public_access": s3.get_public_access_block(**bucket)["PublicAccessBlockConfiguration"],
        "versioning": s3.get_bucket_versioning(**bucket)["Status"],
        "encryption": encryption["Rules"][0]["ApplyServerSideEncryptionByDefault"],
        "policy": json.loads(s3.get_bucket_policy(**bucket)["Policy"])["Statement"],
    }


def enforce_roles(enforced):
    """moto checks no permission for this many more requests."""
    count = b"0" if enforced else b"inf"
    url = f"{os.environ['AWS_ENDPOINT_URL']}/moto-api/reset-auth"
    urllib.request.urlopen(urllib.request.Request(url, count, {"content-type": "text/plain"}))


def allowed(call, path):
    bucket, _, key = path.partition("/")
    try:
        call(Bucket=f"radsum-{bucket}", Key=key)
    except ClientError as error:
        return error.response["ResponseMetadata"]["HTTPStatusCode"] != 403
    return True


def named_prefixes():
    """Found in the source, so that a new one can't be left out of the roles unnoticed."""
    files = (PACKAGE / "storage/workspace.py", *PACKAGE.glob("registry/**/*.py"))
    source = "".join(file.read_text() for file in files)
    return set(re.findall(r'^[A-Z_]+ = "([\w/-]+/)"', source, re.MULTILINE))


def main(roles):
    s3, sts = boto3.client("s3"), boto3.client("sts")
    found = {"buckets": {name: describe(s3, name) for name in BUCKETS}}
    for name in BUCKETS:
        # moto ignores a statement's condition, so "deny without TLS" would deny everything.
        s3.delete_bucket_policy(Bucket=f"radsum-{name}")
    lines = "\n".join(json.dumps(report_fields(each)) for each in marked_reports("narrative", 120))
    s3.put_object(Bucket="radsum-reports", Key="main/week1.jsonl", Body=lines)
    found["keys"] = {}
    for duty, arn in roles.items():
        keys = sts.assume_role(RoleArn=arn, RoleSessionName=duty)["Credentials"]
        found["keys"][duty] = {name: keys[name] for name in VARIABLES}

    def become(duty):
        os.environ.update({VARIABLES[name]: value for name, value in found["keys"][duty].items()})
        workspace._in_s3.cache_clear()

    enforce_roles(True)
    become("train")
    found["reports_read"] = succeeds("data", "convert", "s3://radsum-reports/main").count("\n")
    live_through(become)

    enforce_roles(False)
    entry = s3.head_object(Bucket="radsum-ledger", Key="ledger/00000001.json")
    blob = s3.head_object(Bucket="radsum-workspace", Key="lineage/key-print")
    found["locks"] = [each.get("ObjectLockMode") for each in (entry, blob)]

    enforce_roles(True)
    found["may"], found["writers"] = {}, {prefix: [] for prefix in named_prefixes()}
    for duty in roles:
        become(duty)
        client = boto3.Session().client("s3")
        calls = {
            "read": client.get_object,
            "write": client.put_object,
            "delete": client.delete_object,
        }
        found["may"][duty] = {
            access: [path for path in KEYS if allowed(call, path)] for access, call in calls.items()
        }
        for prefix, writers in found["writers"].items():
            if allowed(client.put_object, f"workspace/{prefix}a"):
                writers.append(duty)

    enforce_roles(False)
    for bucket in ("radsum-workspace", "radsum-ledger"):
        for each in s3.list_objects_v2(Bucket=bucket)["Contents"]:
            s3.delete_object(Bucket=bucket, Key=each["Key"])
    enforce_roles(True)
    print(json.dumps(found))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
