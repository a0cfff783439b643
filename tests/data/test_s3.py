import pytest
from report_files import FORMATS, REPORTS, as_bytes, records
from seaweed import s3_server

from radsum.data.locations import files_digest, list_files
from radsum.data.readers import read_reports
from radsum.errors import InputError


@pytest.fixture(scope="module")
def put(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3"), "reports") as client:
        yield lambda key, content: client.put_object(Bucket="reports", Key=key, Body=content)


def test_every_format_reads_from_a_key(put):
    for name, make in FORMATS.items():
        put(f"formats/{name}", as_bytes(make()))
        assert records(list(read_reports(f"s3://reports/formats/{name}"))) == records(REPORTS)


def test_a_prefix_is_read_past_its_first_page_and_not_into_its_neighbour(put):
    for number in range(1005):
        put(f"in/{number}.txt", b"FINDINGS: Clear.")
    put("in-other/1.txt", b"FINDINGS: Clear.")
    assert [r.id for r in read_reports("s3://reports/in")] == [str(n) for n in range(1005)]
    before = files_digest(list_files("s3://reports/in/"))
    put("in/7.txt", b"FINDINGS: Mended.")
    assert files_digest(list_files("s3://reports/in/")) != before


@pytest.mark.usefixtures("put")
def test_a_missing_prefix_or_bucket_is_named():
    for path, cause in (("s3://reports/none", "no files"), ("s3://none/a", "NoSuchBucket")):
        with pytest.raises(InputError, match=f"{path}: .*{cause}"):
            list(read_reports(path))
