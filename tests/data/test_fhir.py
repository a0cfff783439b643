"""FHIR resources: bulk exports, related documents and generated narratives."""

import base64
import json

from exports_kit import ONE, WHOLE, F, I
from report_files import (
    bundle,
    diagnostic_report,
    document_reference,
    json_lines,
    write,
)

from radsum.data.readers import read_reports


def test_a_bulk_export_is_read_across_its_files(tmp_path):
    bare = diagnostic_report(ONE, presentedForm=None)
    linked = [{"contentType": "text/html", "url": "https://ehr.example/fhir/Binary/b/_history/1"}]
    files = {
        "Binary": [{"id": "b", "data": base64.b64encode(f"<pre>{WHOLE}</pre>".encode()).decode()}],
        "DiagnosticReport": [
            bare | {"result": [{"reference": "Observation/o"}], "conclusion": I},
            bare | {"id": "8", "presentedForm": linked, "code": {"text": "CT abdomen and pelvis"}},
            bare | {"id": "9", "category": [{"coding": [{"code": "LAB"}]}], "code": {"text": "Na"}},
        ],
        "DocumentReference": [document_reference(ONE, type={"text": "Discharge summary"})],
        "Observation": [{"id": "o", "code": {"text": "Findings"}, "valueString": F}],
    }
    for kind, resources in files.items():
        write(
            tmp_path / f"{kind}.ndjson", json_lines({**r, "resourceType": kind} for r in resources)
        )
    first, second = read_reports(str(tmp_path))
    assert (first.findings, first.impression) == (second.findings, second.impression) == (F, I)
    assert (first.id, second.modality, second.body_part) == ("7", "CT", "abdomen,pelvis")


def test_fhir_documents_that_replace_or_add(texts):
    def related(code, text, **more):
        content = [{"attachment": {"data": base64.b64encode(text.encode()).decode()}}]
        link = [{"code": code, "target": {"reference": "DocumentReference/7"}}]
        return document_reference(ONE, id="8", relatesTo=link, content=content, **more)

    first = document_reference(ONE)
    assert texts("a.json", bundle([first, related("appends", "Mass.")])) == [(F, I, "Mass.")]
    assert texts("a.json", bundle([first, related("replaces", "Clear.")])) == [("Clear.", "")]
    assert texts("a.json", bundle([first | {"docStatus": "preliminary"}])) == []


def test_a_generated_narrative_is_read_only_from_its_report_on(texts):
    def narrated(body):
        div = f"<div><h1>Report for Marta Quill</h1><p>Born 1961</p>{body}</div>"
        return json.dumps(
            diagnostic_report(ONE, presentedForm=None, conclusion=I, text={"div": div})
        )

    assert texts("a.json", narrated(f"<p>{F}</p>")) == [(F, I)]
    assert texts("a.json", narrated("")) == [("", I)]
