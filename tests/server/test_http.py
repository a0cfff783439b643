import html
import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from servers import serving
from sites import MARKER, Site, marked_reports, write_reports

from radsum.data.dataset import report_fields
from radsum.server.limits import MAX_BODY_BYTES, MAX_REPORTS
from radsum.server.messages import Results

FINDINGS = "Large right pneumothorax."
ONE = {"reports": [{"id": "a", "findings": FINDINGS}]}
JSON = {"content-type": "application/json"}


def test_the_server_gives_the_commands_rows(server, retrained, tmp_path):
    reports = [*marked_reports("structured", 6, seed=2), *marked_reports("narrative", 6, seed=2)]
    printed = retrained.radsum("summarize", write_reports(tmp_path / "new.jsonl", reports)).stdout
    rows, records = list(map(json.loads, printed.splitlines())), list(map(report_fields, reports))
    rows = [
        row | {"findings": report.findings} if "impression" in row else row
        for row, report in zip(rows, reports, strict=True)
    ]
    assert server.post("/summarize", {"reports": records}).json() == {"results": rows}
    alone = [server.post("/summarize", {"reports": [record]}).json() for record in records]
    assert alone == [{"results": [row]} for row in rows]


def test_both_queues_may_use_the_model_at_once(server):
    records = [report_fields(report) for report in marked_reports("narrative", 24, seed=4)]
    bodies = [{"reports": records}, *({"reports": [record]} for record in records)]
    with ThreadPoolExecutor(4) as pool:
        together, *alone = pool.map(lambda body: server.post("/summarize", body).json(), bodies)
    assert together["results"] == [reply["results"][0] for reply in alone]


def test_spans_point_into_the_findings_that_the_reply_holds(server):
    text = (
        f"HISTORY: Fall.\nFINDINGS:  Since   XXXX no change.\n\n{FINDINGS}\nADDENDUM: Rib fracture."
    )
    (row,) = server.post("/summarize", {"reports": [{"text": text}]}).json()["results"]
    spans = [span for item in row["evidence"] for span in item["findings"]]
    assert len(spans) >= 2
    for span in (*spans, *row["review"]):
        assert row["findings"][span["start"] : span["end"]] == span["text"]


def test_the_references_examples_work(server):
    page = html.unescape(server.get("/docs").text)
    assert "<code>Authorization: Bearer TOKEN</code>" in server.get("/docs").text
    commands = re.findall(r'<pre class="command">(.*?)</pre>', page, re.DOTALL)
    assert len(commands) == 3
    for command in commands:
        _, url, *options = shlex.split(command.replace("\\\n", ""))
        headers = dict(header.split(": ") for header in options[1:-2:2])
        reply = server.post(url.removeprefix(server.url), data=options[-1], headers=headers)
        assert "pneumothorax" in reply.text or "effusion" in reply.text
        assert reply.status_code == 200
    (reply,) = re.findall("<pre>(.*?)</pre>", page, re.DOTALL)
    (row,) = Results.model_validate_json(reply).results
    assert row.keys() == server.post("/summarize", ONE).json()["results"][0].keys()


def test_a_whole_text_is_cut_into_sections_and_an_empty_report_gets_an_error(server):
    text = f"FINDINGS: {FINDINGS}\nIMPRESSION: Left rib fracture."
    reports = [{"id": "a", "text": text}, {"findings": " "}]
    whole, empty = server.post("/summarize", {"reports": reports}).json()["results"]
    assert [whole] == server.post("/summarize", ONE).json()["results"]
    assert empty == {"id": "2", "error": "report 2: no findings", "model_version": 1}


@pytest.mark.parametrize(
    "options",
    [
        {"body": {"dataframe_records": ONE["reports"]}},
        {"body": {"dataframe_split": {"columns": ["id", "findings"], "data": [["a", FINDINGS]]}}},
        {"body": {"instances": ONE["reports"], "params": {}}},
        {"body": {"inputs": ONE["reports"]}},
        {"body": {"inputs": {"id": ["a"], "findings": [FINDINGS]}}},
        {"data": f"id,findings\na,{FINDINGS}\n", "headers": {"content-type": "text/csv"}},
    ],
)
def test_invocations_speaks_mlflows_protocol(server, options):
    expected = server.post("/summarize", ONE).json()["results"]
    assert server.post("/invocations", **options).json() == {"predictions": expected}


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/summarize", f'{{"reports": ["{MARKER}', "JSON"),
        ("/summarize", {"reports": [{"findings": [MARKER]}]}, "reports.0.findings"),
        ("/summarize", {"reports": [{"id": MARKER}]}, "needs findings or text"),
        ("/summarize", {"reports": [{"findings": FINDINGS, "text": MARKER}]}, "not both"),
        ("/summarize", {"reports": [], MARKER: 1}, "not permitted"),
        ("/summarize", {"reports": [{"study_id": "\ud800", "findings": MARKER}]}, "Unicode"),
        ("/invocations", {"inputs": {MARKER: [1, 2], "findings": []}}, "one length"),
        ("/invocations", {"inputs": [{"findings": {MARKER: 1}}]}, "0.findings"),
        ("/invocations", {MARKER: 1}, "exactly one of"),
        ("/inspect", {"text": f"IMPRESSION: {MARKER}"}, "no findings"),
    ],
)
def test_a_bad_request_is_refused_without_its_text(server, path, body, cause):
    reply = server.post(
        path, data=body if isinstance(body, str) else json.dumps(body), headers=JSON
    )
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]
    assert MARKER not in reply.text


def test_a_missing_content_type_is_named(server):
    reply = server.post("/summarize", data=json.dumps(ONE))
    assert (reply.status_code, "Content-Type" in reply.json()["detail"]) == (422, True)


def test_an_oversized_request_is_refused(server):
    too_many = {"reports": ONE["reports"] * (MAX_REPORTS + 1)}
    assert server.post("/summarize", too_many).status_code == 413
    assert server.post("/invocations", {"instances": too_many["reports"]}).status_code == 413
    body = b" " * (MAX_BODY_BYTES + 1)
    for data in (body, iter([body])):  # The second is sent in chunks, with no length.
        assert server.post("/summarize", data=data, headers=JSON).status_code == 413


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:1", 200), ("Radsum.example", 200), ("other.example", 400)],
)
def test_the_host_is_checked(server, host, status):
    assert server.get("/ready", headers={"host": host}).status_code == status


def test_metrics_count_routes_and_repairs_but_hold_no_text(server):
    (row,) = server.post("/summarize", ONE).json()["results"]
    server.get(f"/{MARKER}?findings={MARKER}")
    metrics = server.get("/metrics").text
    assert f'radsum_drafts_total{{model_version="1",source="{row["source"]}"}}' in metrics
    assert 'radsum_request_seconds_count{path="/summarize",status="200"}' in metrics
    assert 'radsum_repaired_drafts_total{model_version="1"}' in metrics
    assert "radsum_champion_version 1.0" in metrics
    assert MARKER not in metrics


def test_schemathesis_finds_no_server_error(server, tmp_path):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    options = [f"--checks={checks}", "--phases=fuzzing", "--max-examples=25", "--seed=0"]
    done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_another_address_needs_a_token(tmp_path):
    assert "RADSUM_TOKEN" in Site(tmp_path, {}).radsum("serve", "--host=0.0.0.0", code=2).stderr


def test_a_token_guards_all_but_the_probes_and_no_champion_is_not_ready(tmp_path):
    site, token = Site(tmp_path, {}), "a-token-for-this-test"
    site.env["RADSUM_TOKEN"] = token
    with serving(site) as empty:
        assert [empty.get(path).status_code for path in ("/health", "/ready")] == [200, 503]
        for path in ("/", "/metrics", "/versions", "/page/page.js"):
            assert empty.get(path).status_code == 401
        for wrong in (f"Bearer {token}x", "Basic !", "Bearer \xe9"):
            assert (
                empty.post("/summarize", ONE, headers={"authorization": wrong}).status_code == 401
            )
        bearer = {"authorization": f"Bearer {token}"}
        assert empty.post("/summarize", ONE, headers=bearer).status_code == 503
        assert empty.get("/", auth=("anyone", token)).status_code == 200
