"""FHIR DiagnosticReport resources, alone or in a Bundle. Other resources are passed over."""

import re
from collections.abc import Iterator, Mapping
from email.message import Message
from html.parser import HTMLParser
from typing import Any

from ..columns import Row
from ..settings import Column
from .coded import coded_header

# Only what is read is validated, so that R4 and R5 and a server's extras all pass.
_ELEMENTS = ("identifier", "subject", "result", "conclusion", "presentedForm", "performer")
_BREAKS = frozenset(("br", "p", "div", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6", "pre"))
Resources = Mapping[str, Mapping[str, Any]]


class _NoTextError(Exception):
    pass


def read_resource(resource: Mapping[str, Any], position: str) -> Iterator[Row]:
    if resource["resourceType"] == "DiagnosticReport":
        yield _row(resource, {}, position)
    elif resource["resourceType"] == "Bundle":
        entries = resource.get("entry")
        held = [
            (number, str(entry.get("fullUrl")), entry["resource"])
            for number, entry in enumerate(entries if isinstance(entries, list) else (), 1)
            if isinstance(entry, dict) and isinstance(entry.get("resource"), dict)
        ]
        others = {url: each for _, url, each in held}
        others |= {f"{each.get('resourceType')}/{each.get('id')}": each for _, _, each in held}
        for number, _, each in held:
            if each.get("resourceType") == "DiagnosticReport":
                yield _row(each, others, f"{position}, entry {number}".removeprefix(", "))


def _row(resource: Mapping[str, Any], others: Resources, position: str) -> Row:
    try:
        return Row(position, _cells(resource, others))
    except _NoTextError:
        problem = "the report is attached as a PDF or a link, not as text"
    except (ValueError, TypeError, LookupError, AttributeError, AssertionError):
        problem = "it is not a valid FHIR DiagnosticReport, or its text is in another charset"
    return Row(position, {"id": resource.get("id")}, problem)


def _cells(resource: Mapping[str, Any], others: Resources) -> dict[Column, object]:
    from fhir.resources.R4B.diagnosticreport import DiagnosticReport

    known = {name: resource[name] for name in _ELEMENTS if resource.get(name)}
    report: Any = DiagnosticReport.model_validate({"status": "final", "code": {}, **known})
    contained = {f"#{each.get('id')}": each for each in resource.get("contained", ())}
    results = (
        contained.get(each.reference) or others.get(each.reference) for each in report.result or ()
    )
    text = (
        _attached_text(report.presentedForm or ())
        or "\n".join(_observation_text(each) for each in results if each)
        or _html_text(resource.get("text", {}).get("div", ""))
    )
    if report.presentedForm and not text.strip():
        raise _NoTextError
    authors = (each.reference or "" for each in report.performer or ())
    return {
        "id": resource.get("id") or next((each.value for each in report.identifier or ()), ""),
        "patient_id": _patient(report.subject, others),
        "text": text,
        "impression": report.conclusion,
        "date": resource.get("effectiveDateTime")
        or resource.get("effectivePeriod", {}).get("start")
        or resource.get("issued"),
        "status": resource.get("status"),
        "revision": resource.get("issued") or resource.get("meta", {}).get("lastUpdated"),
        "drafted_by": next((each for each in authors if each.startswith("Device/")), ""),
    }


def _patient(subject: Any, others: Resources) -> object:
    if subject is None:
        return ""
    if not subject.reference:
        return subject.identifier and subject.identifier.value
    named = re.sub(r"/_history/.*", "", subject.reference).rpartition("/")[2]
    return others.get(subject.reference, {}).get("id") or named


def _attached_text(attachments: Any) -> str:
    texts: dict[str, list[str]] = {}
    for attachment in attachments:
        header = Message()
        header["Content-Type"] = attachment.contentType or "text/plain"
        if attachment.data and header.get_content_maintype() == "text":
            text = attachment.data.decode(header.get_content_charset("utf-8-sig"))
            texts.setdefault(header.get_content_subtype(), []).append(text)
    return "\n".join(texts.get("plain", ())) or _html_text("\n".join(texts.get("html", ())))


def _observation_text(observation: Mapping[str, Any]) -> str:
    code = observation.get("code", {})
    names = [each.get(key, "") for each in code.get("coding", ()) for key in ("code", "display")]
    header = coded_header([*names, code.get("text", "")]) or "FINDINGS"
    return f"{header}:\n{observation['valueString']}" if "valueString" in observation else ""


class _HtmlText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        self.pieces.append("\n" if tag in _BREAKS else " " if tag in ("td", "th") else "")

    def handle_data(self, data: str) -> None:
        if not self.cdata_elem:  # Inside <style> or <script>.
            self.pieces.append(data)


def _html_text(html: str) -> str:
    parser = _HtmlText()
    parser.feed(html)
    parser.close()
    return "".join(parser.pieces)
