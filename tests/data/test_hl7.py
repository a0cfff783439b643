"""HL7 v2 messages, as interface engines and their logs write them."""

import base64
from dataclasses import replace

import pytest
from exports_kit import ONE, WHOLE, F, I, convert
from report_files import (
    json_lines,
    mdm,
    pdf,
    write,
)


def message(*segments, status="F", sent="20240611101500", pid="55^^^NGH^MR", charset=""):
    head = (
        f"MSH|^~\\&|RIS|NGH|||{sent}||ORU^R01|1|P|2.5||||||{charset}",
        f"PID|1||{pid}||Quill^Marta",
        f"OBR|1||7|71046^XR CHEST 2 VIEWS|||20240611{'|' * 18}{status}",
    )
    return "\r".join((*head, *segments)) + "\r"


def obx(code, text, kind="TX", status="F"):
    return f"OBX|1|{kind}|{code}||{text}||||||{status}"


def attached(content):
    return f"^AP^PDF^Base64^{base64.b64encode(content).decode()}"


BODY, CONCLUSION = obx("&GDT", F), obx("&IMP", I)
PLAIN = message(BODY, CONCLUSION)
_PDF = attached(pdf(ONE, [WHOLE]))


@pytest.mark.parametrize(
    "feed",
    [
        message(obx("PDF", _PDF, "ED")),
        message(obx("PDF", _PDF[:96], "ED"), obx("PDF", _PDF[:15] + _PDF[96:], "ED")),
        message(obx("RPT", "See the attached report."), obx("PDF", _PDF, "ED")),
        message(BODY, CONCLUSION, obx("PDF", "^AP^PDF^Base64^AAAA", "ED")),
        message(obx("RPT", f"^TEXT^^Hex^{WHOLE.encode().hex()}", "ED")),
        message(obx("RPT", "^TEXT^HTML^A^<p>" + WHOLE.replace("\n", "</p><p>"), "ED")),
        message(BODY, CONCLUSION, obx("TXT^Display^AUSPDI", WHOLE.replace("\n", "~"), "FT")),
        message(
            "OBX|1|TX|&GDT||There is a left eff", "ADD|usion. The heart is normal.", CONCLUSION
        ),
        message(obx("&GDT", F[:25]), f"ADD|{F[26:]}", CONCLUSION),
        message(BODY, f"NTE|1||IMPRESSION: {I}"),
        message("NTE|1||Patient is on oxygen, call Dr. Pike", BODY, CONCLUSION),
        message(BODY, obx("19005-8^^LN", f"J90^{I}^I10", "CE"), obx("DLP^Dose", "12", "NM")),
        message(BODY, CONCLUSION, obx("TN^Tech Comments", "Left effusion, patient moved.")),
        message(obx("CRIT^Flag", "Y", "ST"), BODY, CONCLUSION, obx("X1", "https://pacs/7", "ST")),
        message(obx("1^Clinical History", "Mass."), obx("2^Report", F), obx("3^Conclusion", I)),
        message(obx("71046^CHEST", WHOLE.replace("\n", "\\X0D\\\\X0A\\"))),
        message(BODY, obx("&IMP", "Pneumothorax.", status="W"), CONCLUSION, status="C"),
        message(BODY, CONCLUSION, "OBR|2||8|71100^XR RIBS", "ZDS|1.2.3^RIS"),
        message(BODY, CONCLUSION, status="P") + message(obx("&GDT", "", status="U")),
        message(obx("&GDT", F.replace(". ", ".\n")), CONCLUSION).replace("\r", "\n"),
        f"FHS|^~\\&|RIS\rBHS|^~\\&|RIS\r{PLAIN}BTS|1\rFTS|1\r",
        f"[10:15:00] IN: {PLAIN}\n[10:15:01] OUT: MSH|^~\\&|||||1||ACK|1\rMSA|AA",
        "2024-06-11 10:15:00 got " + PLAIN.replace("\r", "<CR>") + "\n2024-06-11 10:15:02 closed",
        "".join(f"2024-06-11 10:15:00 INFO {line}\n" for line in PLAIN.split("\r")),
        "MSH|^~\\&|||||1||ADT^A08|1\rPID|1||55||Quill^Marta\r" + PLAIN,
        json_lines([{"id": "1", "content": PLAIN}]),
    ],
    ids=lambda feed: "",
)
def test_hl7_in_any_dress_is_the_same_report(feed, texts):
    assert texts("feed.log", feed) == [(F, I)]


def test_hl7_says_which_charset_patient_and_study(read):
    feed = message(
        obx("&GDT", "Łódź: 3 cm mass."), pid="9^^^SSA~V1^^^^VN~55^^^^MR", charset="8859/2"
    )
    [report] = read("a.hl7", feed.encode("iso8859-2"))
    assert (report.findings, report.patient_id) == ("Łódź: 3 cm mass.", "55")
    assert (report.modality, report.body_part) == ("XR", "chest")
    [only_ssn] = read("a.hl7", message(BODY, pid="900123456^^^^SS"))
    assert only_ssn.patient_id.startswith("anon-")


@pytest.mark.parametrize(
    "segments",
    [(), (obx("PDF", "https://pacs/7", "RP"),), (obx("PDF", attached(b"\x89PNG\0"), "ED"),)],
)
def test_a_message_with_no_text_is_named_and_erases_nothing(segments, tmp_path):
    later = message(*segments, sent="20240612000000")
    rows, result = convert(write(tmp_path / "a.hl7", PLAIN + later))
    assert [row["findings"] for row in rows] == [F]
    assert "message 2" in result.stderr
    assert result.exception.exit_code == 2


def test_addenda_add_up_and_make_no_draft_final(texts):
    def addendum(text, day):
        return message(obx("RPT", f"ADDENDUM: {text}"), status="C", sent=f"202406{day}000000")

    feed = addendum("Rib fracture.", 12) + addendum("Also a nodule.", 13)
    assert texts("a.hl7", feed + PLAIN + feed) == [(F, I, "Rib fracture. Also a nodule.")]
    assert texts("a.hl7", message(BODY, CONCLUSION, status="P") + feed) == []


def test_mdm_status_addendum_and_cancellation(texts):
    head = mdm(replace(ONE, id="8"), "T06", parent="7").partition("OBX")[0]
    assert texts("a.hl7", mdm(ONE) + head + obx("RPT", "Rib fracture.")) == [
        (F, I, "Rib fracture.")
    ]
    assert texts("a.hl7", mdm(ONE, completion="DI")) == []
    assert texts("a.hl7", mdm(ONE, completion="DI") + mdm(ONE, "T03").partition("OBX")[0]) == [
        (F, I)
    ]
    assert texts("a.hl7", mdm(ONE) + mdm(ONE, "T11").partition("OBX")[0]) == []
