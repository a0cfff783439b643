import gzip
import io
import tarfile

import pytest
from report_files import REPORTS, openi, write, zipped

from radsum.data.limits import MAX_DOCUMENT_BYTES, MAX_FILE_BYTES, MAX_REPORT_CHARACTERS
from radsum.data.readers import read_reports
from radsum.errors import InputError


def test_a_report_past_the_limit_is_one_bad_row(tmp_path):
    table = f"findings,id\n{'a' * MAX_REPORT_CHARACTERS},1\nClear.,2\n"
    long, short = read_reports(write(tmp_path / "a.csv", table))
    assert "100,000 characters" in long.reason
    assert short.findings == "Clear."


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as sparse:
        sparse.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="32 GiB"):
        next(read_reports(str(tmp_path / "a.csv")))


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"a.jsonl": content})])
def test_expansion_past_the_limit_is_refused(pack, tmp_path):
    content = b'{"findings": "Clear."}\n' + (b" " * 65535 + b"\n") * (MAX_DOCUMENT_BYTES >> 16)
    with pytest.raises(InputError, match="200 times"):
        list(read_reports(write(tmp_path / "packed", pack(content))))


def test_deep_nesting_is_refused(tmp_path):
    content = b"FINDINGS: Clear."
    for _ in range(4):
        content = gzip.compress(content)
    with pytest.raises(InputError, match="nested"):
        list(read_reports(write(tmp_path / "a.gz", content)))


def test_an_archive_neither_follows_links_nor_writes_files(tmp_path):
    outside = write(tmp_path / "outside.txt", "FINDINGS: Private.")
    path = tmp_path / "in" / "a.tar"
    path.parent.mkdir()
    with tarfile.open(path, "w") as archive:
        link = tarfile.TarInfo("link.txt")
        link.type, link.linkname = tarfile.SYMTYPE, outside
        archive.addfile(link)
        upward = tarfile.TarInfo("../escaped.txt")
        upward.size = 6
        archive.addfile(upward, io.BytesIO(b"Clear."))
    assert [report.findings for report in read_reports(str(path))] == ["Clear."]
    assert not (tmp_path / "escaped.txt").exists()


def test_xml_entities_are_refused(tmp_path):
    outside = write(tmp_path / "outside.txt", "Private.")
    declared = f'?><!DOCTYPE eCitation [<!ENTITY e SYSTEM "file://{outside}">]>'
    xml = openi(REPORTS[0]).replace("?>", declared).replace("XXXX", "&e;")
    with pytest.raises(InputError, match="entities"):
        list(read_reports(write(tmp_path / "a.xml", xml)))


def test_a_zips_members_are_read_in_the_order_of_a_folders_files(tmp_path):
    weeks = {f"week{n}.jsonl": f'{{"id": "{n}", "findings": "Clear."}}'.encode() for n in (10, 9)}
    (tmp_path / "weeks.zip").write_bytes(zipped(weeks))
    assert [each.id for each in read_reports(str(tmp_path / "weeks.zip"))] == ["9", "10"]
