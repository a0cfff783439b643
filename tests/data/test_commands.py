import hashlib
import json
import re
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from click.testing import CliRunner
from report_files import FORMATS, REPORTS, delimited, openi, oru, records, tgz, write

from radsum.cli.reports.data import data
from radsum.errors import InputError, RadsumError


def radsum_data(*arguments, stdin=None):
    return CliRunner().invoke(data, arguments, input=stdin)


def printed(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_convert_prints_the_five_fields():
    content = FORMATS["feed.hl7"]().encode("cp1252")
    result = radsum_data("convert", "-", "--encoding", "cp1252", stdin=content)
    assert printed(result) == records(REPORTS)


def test_convert_prints_the_revisions_that_stand_unless_asked_for_all():
    mended = replace(REPORTS[0], impression="Mended.")
    feed = oru(REPORTS[0], "P") + oru(REPORTS[0]) + oru(mended, "C")
    result = radsum_data("convert", "-", stdin=feed)
    assert printed(result) == records([mended])
    assert "1 left out: preliminary" in result.stderr
    every = printed(radsum_data("convert", "-", "--all", stdin=feed))
    assert [row.get("status") for row in every] == ["preliminary", None, "corrected"]


def test_convert_names_each_row_that_it_cannot_read():
    result = radsum_data("convert", "-", stdin='{"findings": "Clear."}\n{"secret\n')
    assert len(printed(result)) == 1
    assert result.stderr == "stdin, line 2: the line is not valid JSON.\n"
    assert isinstance(result.exception, InputError)


@pytest.mark.parametrize(
    "option",
    [
        *("--column finding=a", "--encoding zip", "--heading Befund", "--status done=3"),
        *("--source unknown", "--max-unusable-share nan"),
    ],
)
def test_a_bad_option_is_named(option):
    name, value = option.split()
    assert str(radsum_data("check", "-", name, value).exception).startswith(name)


def test_check_warns_of_too_few_reports_and_makes_no_database(tmp_path, monkeypatch):
    monkeypatch.setenv("RADSUM_HOME", str(tmp_path))
    result = radsum_data("check", "-", stdin=json.dumps(records(REPORTS[:1])))
    assert (result.exit_code, "a run needs more reports" in result.stderr) == (0, True)
    assert "no champion yet" in result.stdout
    assert not (tmp_path / "mlflow.db").exists()


def test_check_shows_how_a_source_was_understood_and_names_nobody(tmp_path, monkeypatch):
    monkeypatch.setenv("RADSUM_HOME", str(tmp_path))
    text = "Secret Name: x\nLungs: Clear.\nOpinion: Normal.\nSigned by Secret Name, MD"
    table = [["id", "ward", "status", "text"], [1, "secret", "final", text], [2, "", "Gelesen", ""]]
    path = write(tmp_path / "a.csv", delimited(table))
    shown = radsum_data("check", path).stdout
    for said in ("ward +ignored", "lungs +findings", "opinion +impression", r"gelesen \(1\)"):
        assert re.search(said, shown)
    assert "no patient id" in shown
    assert "1 of 2 reports have no text" in shown
    result = radsum_data("check", path, "--json").stdout
    assert 0.5 < json.loads(result)["understood"]["reports"]["left_out_share"] < 0.9
    assert "secret" not in (shown + result).lower()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    archive = tgz({f"ecgen-radiology/{report.id}.xml": openi(report) for report in REPORTS})
    write(tmp_path / "served" / "reports.tgz", archive)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", hashlib.sha256(archive).hexdigest()
        server.shutdown()


def test_fetch_checks_the_hash_and_names_the_licence(mirror, tmp_path):
    address, digest = mirror
    target = tmp_path / "out" / "openi.tgz"
    fetch = partial(radsum_data, "fetch", "openi", "--output", str(target), "--url")

    wrong = fetch(f"{address}/reports.tgz").exception
    assert isinstance(wrong, RadsumError)
    assert f"SHA-256 is {digest}" in str(wrong)
    assert "answered 404" in str(fetch(f"{address}/missing").exception)
    assert not target.exists()

    result = fetch(f"{address}/reports.tgz", "--sha256", digest)
    assert result.stdout == f"{target}\n"
    assert "CC BY-NC-ND 4.0" in result.stderr
    assert len(printed(radsum_data("convert", str(target)))) == len(REPORTS)
    assert fetch(f"{address}/missing", "--sha256", digest).exit_code == 0
