"""HL7 CDA documents, such as C-CDA's Diagnostic Imaging Report."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from ..cells.markup import html_text
from ..columns import Row
from ..limits import NO_TEXT, RowError
from ..sections.wording import names_modality
from ..settings import Column
from .attachments import document_text
from .charsets import parse_xml
from .coded import Coded, CodedSection, coded_cells, part_kind
from .studies import study_cells

_ROOT = re.compile(rb"<(?:\w+:)?ClinicalDocument\b")
_SOCIAL_SECURITY = "2.16.840.1.113883.4.1"
_IMAGING = re.compile(r"imaging|radiolog|18748-4|113883\.10\.20\.(?:6|22\.1\.5)\b", re.IGNORECASE)
_NOT_IMAGING = re.compile(r"summar|continuity|progress|consult|operative|care plan", re.IGNORECASE)


def is_cda(content: bytes) -> bool:
    return _ROOT.search(content, 0, 8192) is not None


def attached_cells(content: bytes, charset: str) -> Coded:
    """The text of a document that another format carries, be it CDA or any other."""
    if is_cda(content):
        return _texts(_document(content))
    text = document_text(content, charset)
    return Coded({"text": text} if text.strip() else {}, "")


def read_cda(content: bytes) -> Row:
    root = _document(content)
    kind = [_value(root, "code", "displayName"), root.findtext("title", "")]
    said = " ".join((*kind, _value(root, "code", "code"), *_values(root, "templateId", "root")))
    if _NOT_IMAGING.search(said) and not (_IMAGING.search(said) or names_modality(said)):
        return Row("", {}, passed_over="CDA documents that are not of imaging")
    texts, aside = _texts(root)
    related = _value(root, "relatedDocument", "typeCode")
    if related == "APND" and "addendum" not in texts and "impression" not in texts:
        texts = {"addendum": texts.get("text", "")}
    parent = "relatedDocument/parentDocument"
    names = (
        (f"{parent}/setId", "setId", f"{parent}/id") if related in ("RPLC", "APND") else ("setId",)
    )
    named = next(
        (each for path in (*names, "id") for each in root.findall(path) if _id(each)), None
    )
    study = "documentationOf/serviceEvent"
    days = ((f"{study}/effectiveTime/low", "value"), (f"{study}/effectiveTime", "value"))
    is_signed = (
        root.find("legalAuthenticator") is not None or root.find("authenticator") is not None
    )
    status = _value(root, "statusCode", "code")
    cells: dict[Column, object] = {
        "id": "" if named is None else _id(named),
        "site": "" if named is None else named.get("root"),
        "date": next(filter(None, (_value(root, *each) for each in days)), "")
        or _value(root, "effectiveTime", "value"),
        "revision": _value(root, "versionNumber", "value")
        or _value(root, "effectiveTime", "value"),
        "status": {"active": "preliminary", "nullified": "cancelled"}.get(status, status)
        or ("corrected" if related and is_signed else "final"),
        **_patient(root),
        **study_cells(
            *_values(root, f"{study}/code/translation", "code"),
            _value(root, f"{study}/code", "displayName"),
            *kind,
        ),
    }
    return Row("", cells | texts, "" if any(texts.values()) else NO_TEXT, aside=aside)


def _document(content: bytes) -> Any:
    root = parse_xml(content)
    for each in root.iter():
        each.tag = each.tag.rpartition("}")[2]
    return root


def _texts(root: Any) -> Coded:
    body = root.find("component/nonXMLBody/text")
    try:
        if body is None:
            return coded_cells(_parts(root.findall("component/structuredBody/component/section")))
        text = "".join(body.itertext())
        if body.get("representation") == "B64":
            text = document_text(base64.b64decode(text), "utf-8")
    except (ValueError, RecursionError):
        raise RowError("the CDA document's body is damaged") from None
    return Coded({"text": text}, "")


def _parts(sections: list[Any]) -> Iterator[CodedSection]:
    for section in sections:
        names = [_value(section, "code", "code"), section.findtext("title", "").strip()]
        inner = section.findall("component/section")
        if part_kind(names)[0] in ("findings", "impression", "addendum"):
            yield CodedSection(names, _section_text(section))
        else:
            yield CodedSection(names, _narrative(section))
            yield from _parts(inner)


def _section_text(section: Any) -> str:
    """With its subsections, each under its title."""
    lines = [_narrative(section)]
    for inner in section.findall("component/section"):
        title = inner.findtext("title", "").strip(": \n")
        lines.append(f"{title}: {_section_text(inner)}" if title else _section_text(inner))
    return "\n".join(filter(None, lines))


def _narrative(section: Any) -> str:
    from xml.etree.ElementTree import tostring

    text = section.find("text")
    return "" if text is None else html_text(tostring(text, encoding="unicode"))


def _patient(root: Any) -> dict[Column, object]:
    given = [each for each in root.findall("recordTarget/patientRole/id") if _id(each)]
    number = next((_id(each) for each in given if each.get("root") != _SOCIAL_SECURITY), "")
    parts = root.findall("recordTarget/patientRole/patient/name/*")
    name = " ".join(each.text or "" for each in parts if each.tag in ("given", "family"))
    return {"patient_id": number, "patient_name": _id(given[0]) if given and not number else name}


def _id(element: Any) -> str:
    """A root alone is an id, unless the id is unknown and the root says only whose it would be."""
    return str(
        element.get("extension") or ("" if element.get("nullFlavor") else element.get("root", ""))
    )


def _values(root: Any, path: str, attribute: str) -> list[str]:
    return [each.get(attribute, "") for each in root.findall(path)]


def _value(root: Any, path: str, attribute: str) -> str:
    return next(iter(_values(root, path, attribute)), "")
