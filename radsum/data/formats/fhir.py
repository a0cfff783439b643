"""FHIR's DiagnosticReport and DocumentReference: alone, in a Bundle, or in a bulk export."""

import base64
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from email.message import Message
from itertools import dropwhile
from typing import Any

from ..cells.markup import html_text
from ..cells.status import status_of
from ..columns import Row
from ..limits import NO_TEXT, RowError
from ..sections.headings import opening_role
from ..sections.wording import may_be_finding, names_modality
from ..settings import Column
from .attachments import document_text
from .cda import attached_cells
from .coded import Coded, CodedSection, coded_cells
from .spill import Spill
from .studies import study_cells

Resource = Mapping[str, Any]
Resolve = Callable[[str], Resource | None]

_REPORTS = ("DiagnosticReport", "DocumentReference")
_REFERRED_TO = ("Observation", "Binary")
_IMAGING = re.compile(r"\bRAD\b|(?i:radiolog|imaging)|18748-4|18726-0|LP29684-5")
_NOT_IMAGING = re.compile(
    r"\b(?:LAB|HM|CH|MB|SP|PAT)\b|(?i:laborator|patholog|discharge|progress|consult|operative"
    r"|nursing|history and physical|evaluation)"
)
_PERSONAL = re.compile(r"us-ssn|16\.840\.1\.113883\.4\.1\b|\b(?:SS|SB|DL|PPN)\b")
_PREFERRED = ("text/plain", "html", "rtf", "xml")
_LINKED = "the report's text is in a link, or a resource, that is not in this input"


class _NotYetError(RowError):
    pass


class FhirInput:
    """A bulk export has a report in one file, and its Observations in any other."""

    def __init__(self) -> None:
        self._resources, self._waiting = Spill(), Spill()
        self._count = 0  # Of those that wait.

    def read(self, resource: Resource, file: str, position: str) -> Iterator[Row]:
        """From the first that refers to what is not yet read, reports wait for `finish`."""
        held = list(_entries(resource, position))
        local = {url: each for _, url, each in held if url}
        local |= {_name(each): each for _, _, each in held}
        for _, _, each in held:
            if each.get("resourceType") in _REFERRED_TO:
                self._resources.add(_name(each), each)
        for location, url, each in held:
            if each.get("resourceType") not in _REPORTS:
                yield Row(location, {}, passed_over="FHIR resources of other types")
                continue
            if not self._count:
                with suppress(_NotYetError):
                    yield _row(each, url, location, local.get, is_last_try=False)
                    continue
            near = {name: local[name] for name in _references(each) if name in local}
            self._count += 1
            self._waiting.add(str(self._count), (file, each, url, location, near))

    def finish(self) -> Iterator[tuple[str, Row]]:
        for [(file, resource, url, location, near)] in self._waiting.groups():

            def resolve(name: str, near: Mapping[str, Resource] = near) -> Resource | None:
                return near.get(name) or next(reversed(self._resources.get(name)), None)

            yield file, _row(resource, url, location, resolve, is_last_try=True)

    def close(self) -> None:
        self._resources.close()
        self._waiting.close()


def _entries(
    resource: Resource, position: str, url: str = ""
) -> Iterator[tuple[str, str, Resource]]:
    if resource.get("resourceType") != "Bundle":
        yield position, url, resource
        return
    entries = resource.get("entry")
    for number, entry in enumerate(entries if isinstance(entries, list) else (), 1):
        if isinstance(entry, dict) and isinstance(entry.get("resource"), dict):
            location = f"{position}, entry {number}".removeprefix(", ")
            yield from _entries(entry["resource"], location, str(entry.get("fullUrl") or ""))


def _name(resource: Resource) -> str:
    return f"{resource.get('resourceType')}/{resource.get('id')}"


def _target(reference: str) -> str:
    """Type/id, whatever the server and the version."""
    return "/".join(reference.partition("/_history/")[0].split("/")[-2:])


def _references(value: object) -> Iterator[str]:
    """Every text in a resource, as the reference that it may be."""
    if isinstance(value, str):
        yield _target(value[:2000])
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _references(each)


def _row(resource: Resource, url: str, location: str, find: Resolve, *, is_last_try: bool) -> Row:
    def resolve(reference: str) -> Resource | None:
        if reference.startswith("#"):
            contained = resource.get("contained", ())
            return next((each for each in contained if each.get("id") == reference[1:]), None)
        return find(_target(reference))

    try:
        kinds = " ".join(_names(resource, "category", "class", "type", "code"))
        if _NOT_IMAGING.search(kinds) and not (_IMAGING.search(kinds) or names_modality(kinds)):
            return Row(location, {}, passed_over="FHIR reports that are not of imaging")
        cells = _facts(resource, url, resolve)
        try:
            texts, aside = _texts(resource, resolve, is_last_try=is_last_try)
        except RowError:
            if status_of(str(cells["status"] or ""), {}) in ("final", "corrected"):
                raise
            texts, aside = {}, ""
        if _related(resource, "appends") and texts.keys() == {"text"}:
            texts = {"addendum": texts["text"]}
        return Row(location, cells | texts, aside=aside)
    except RowError as error:
        if isinstance(error, _NotYetError) and not is_last_try:
            raise
        problem = str(error)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        problem = f"it is not a valid FHIR {resource['resourceType']}"
    return Row(location, {"id": resource.get("id")}, problem)


def _facts(resource: Resource, url: str, resolve: Resolve) -> dict[Column, object]:
    """Every cell but the text. DSTU2 to R5 differ in shape, so each element is read leniently."""
    earlier = _related(resource, "replaces") or _related(resource, "appends")
    identifiers = (each.get("value") for each in _listed(resource.get("identifier")))
    context: Resource = next(iter(_listed(resource.get("context"))), {})
    period = resource.get("effectivePeriod") or context.get("period") or {}
    issued = resource.get("issued") or resource.get("date") or resource.get("indexed")
    status = resource.get("status")
    if status == "current":
        status = next(iter(_names(resource, "docStatus")), "final")
    authors = [
        each.get("actor", each).get("reference", "")
        for name in ("resultsInterpreter", "performer", "author")
        for each in _listed(resource.get(name))
    ]
    return {
        "id": earlier or resource.get("id") or next(identifiers, ""),
        "site": url.partition(resource["resourceType"])[0].partition("urn:")[0]
        + resource["resourceType"],
        "date": resource.get("effectiveDateTime") or period.get("start") or issued,
        "status": "amended" if earlier and status == "final" else status,
        "revision": issued or resource.get("meta", {}).get("lastUpdated"),
        "drafted_by": next((each for each in authors if each.startswith("Device/")), ""),
        "radiologist": next((each for each in authors if each.startswith("Practitioner")), ""),
        **_patient(resource.get("subject") or {}, resolve),
        **study_cells(*_names(resource, "modality", "code", "type", "category", "bodySite")),
    }


def _related(resource: Resource, how: str) -> str:
    """The id of the document that this one replaces or adds to."""
    links = (each for each in resource.get("relatesTo", ()) if how in _names(each, "code"))
    return next((_target(each["target"]["reference"]).rpartition("/")[2] for each in links), "")


def _patient(subject: Resource, resolve: Resolve) -> dict[Column, object]:
    reference = subject.get("reference", "")
    patient = resolve(reference) or {}
    name = subject.get("display", "")
    if "?" in reference:  # Patient?identifier=system|value
        number = re.split("[=|]", reference)[-1]
        return {"patient_id": number, "other_patient_id": reference.rpartition("/")[2]}
    if reference and not reference.startswith("#"):
        number = patient.get("id") or _target(reference).rpartition("/")[2]
        return {"patient_id": number, "patient_name": name}
    # A contained patient's id, such as "pat", is the same in every report.
    given = _listed(patient.get("identifier") or subject.get("identifier"))
    said = {each.get("value"): [each.get("system", ""), *_names(each, "type")] for each in given}
    usable = [value for value, names in said.items() if not _PERSONAL.search(" ".join(names))]
    number = next((value for value in usable if "MR" in said[value]), next(iter(usable), ""))
    for each in patient.get("name", ())[:1]:
        name = " ".join(_listed(each.get("family")) + _listed(each.get("given")))
    return {"patient_id": number, "patient_name": name if number else next(iter(said), name)}


def _texts(resource: Resource, resolve: Resolve, *, is_last_try: bool) -> Coded:
    """From an attachment, else from the Observations, else from the narrative."""
    attachments = resource.get("presentedForm") or [
        each["attachment"] for each in resource.get("content", ())
    ]
    readers: tuple[Callable[[], Coded], ...] = (
        lambda: _attached(attachments, resolve),
        lambda: coded_cells(_observed(resource.get("result", ()), resolve)),
        lambda: _narrative(resource.get("text", {}).get("div", "")),
    )
    conclusion = resource.get("conclusion") or ""
    concluded: dict[Column, object] = {"impression": conclusion} if conclusion.strip() else {}
    failure = None
    for read in readers:
        try:
            cells, aside = read()
        except RowError as error:
            if isinstance(error, _NotYetError) and not is_last_try:
                raise
            failure = failure or error
        else:
            if cells:
                return Coded(cells | concluded, aside)
    is_whole = "findings" in map(opening_role, conclusion.splitlines())
    if not is_whole and (failure or not concluded):
        raise failure or RowError(NO_TEXT)
    return Coded(concluded, "")


def _attached(attachments: Iterable[Resource], resolve: Resolve) -> Coded:
    """Attachments of different types are the same report, and those of one type are its parts."""
    contents: dict[str, list[tuple[bytes, str]]] = {}
    is_linked = False
    for attachment in attachments:
        held = attachment if attachment.get("data") else resolve(attachment.get("url", "")) or {}
        header = Message()
        header["Content-Type"] = held.get("contentType") or attachment.get("contentType") or ""
        if not (data := held.get("data") or held.get("content")):
            is_linked |= "url" in attachment
        elif header.get_content_maintype() not in ("image", "audio", "video"):
            content = base64.b64decode(data), header.get_content_charset("utf-8")
            contents.setdefault(header.get_content_type(), []).append(content)
    if not contents:
        if is_linked:
            raise _NotYetError(_LINKED)
        return Coded({}, "")
    best = next((each for want in _PREFERRED for each in contents if want in each), min(contents))
    if len(contents[best]) == 1:
        return attached_cells(*contents[best][0])
    return Coded({"text": "\n".join(document_text(*each) for each in contents[best])}, "")


def _observed(
    results: Iterable[Resource], resolve: Resolve, depth: int = 0
) -> Iterator[CodedSection]:
    for result in results:
        if not (observation := resolve(result.get("reference", ""))):
            raise _NotYetError(_LINKED)
        if observation.get("status") in ("entered-in-error", "cancelled"):
            continue
        for each in (observation, *observation.get("component", ())):
            coded = each.get("valueCodeableConcept", {})
            if text := each.get("valueString") or each.get("valueMarkdown") or coded.get("text"):
                yield CodedSection([*_names(each, "code"), result.get("display", "")], text)
        if not depth:
            yield from _observed(observation.get("hasMember", ()), resolve, 1)


def _narrative(div: str) -> Coded:
    """A server writes one of names and dates. The report begins at a finding or a heading."""
    lines = html_text(div).splitlines()
    text = "\n".join(
        dropwhile(lambda line: not (may_be_finding(line) or opening_role(line)), lines)
    )
    is_report = any(map(may_be_finding, lines)) and not text.lower().startswith("conclusion")
    return Coded({"text": text} if is_report else {}, "")


def _names(resource: Resource, *elements: str) -> list[str]:
    """The codes and texts of these elements, be each a code, a concept or a list of concepts."""
    names = []
    for concept in (each for name in elements for each in _listed(resource.get(name))):
        if isinstance(concept, str):
            names.append(concept)
            continue
        codings = concept.get("coding", ())
        names += [each.get(key, "") for each in codings for key in ("code", "display")]
        names.append(concept.get("text", ""))
    return [name for name in names if name]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []
