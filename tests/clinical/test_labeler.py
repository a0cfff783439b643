import json

import pytest
import torch
from click.testing import CliRunner
from tiny import tiny_bert
from transformers import BertModel

from radsum.cli.reports.label import label
from radsum.errors import InputError
from radsum.evaluation.labelers import LabelerSettings, load_labeler
from radsum.inference.clinical.labeler import RuleLabeler

PTX, FLUID, HEART, NORMAL = "Pneumothorax", "Pleural Effusion", "Cardiomegaly", "No Finding"
YES, NO, MAYBE = "positive", "negative", "uncertain"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No consolidation, large effusion, or pneumothorax.", {FLUID: NO, PTX: NO, NORMAL: YES}),
        ("No pneumothorax large effusion.", {FLUID: NO, PTX: NO}),
        ("No pneumothorax, small left effusion.", {PTX: NO, FLUID: YES, NORMAL: None}),
        ("Effusion or pneumothorax is not seen.", {PTX: NO, FLUID: NO}),
        ("Pneumothorax: none. Effusion: small, right.", {PTX: NO, FLUID: YES}),
        ("NO CHANGE IN THE LEFT PNEUMOTHORAX.", {PTX: YES}),
        ("The pneumothorax has not resolved.", {PTX: YES}),
        (
            "Previously seen left effusion and right pneumothorax have resolved.",
            {PTX: NO, FLUID: NO},
        ),
        (
            "The effusion is unchanged and the pneumothorax is no longer seen.",
            {PTX: NO, FLUID: YES},
        ),
        ("Interval removal of the chest tube.", {"Support Devices": NO}),
        ("A tiny pneumothorax cannot be excluded.", {PTX: MAYBE}),
        ("A pneumothorax may be present.", {PTX: MAYBE}),
        (
            "Opacity may reflect atelectasis or pneumonia.",
            {"Lung Opacity": YES, "Pneumonia": MAYBE},
        ),
        ("No opacity to suggest pneumonia.", {"Lung Opacity": NO, "Pneumonia": NO}),
        ("History of pneumonia.", {"Pneumonia": None, NORMAL: YES}),
        ("Evaluate for pneumonia.", {"Pneumonia": None}),
        ("Nondisplaced fractures may not be visible.", {"Fracture": None}),
        ("Healed rib fractures.", {"Fracture": YES}),
        ("The cardiac silhouette is mildly enlarged.", {HEART: YES}),
        ("The heart is not enlarged.", {HEART: NO}),
        ("Heart size is at the upper limits of normal.", {HEART: NO}),
        ("Heart size is stable.", {HEART: MAYBE}),
        ("The mediastinum is widened.", {"Enlarged Cardiomediastinum": YES}),
        ("Mild pulmonary vascular congestion.", {"Edema": YES}),
        ("Biapical pleural thickening.", {"Pleural Other": YES}),
        ("Right PICC ends in the SVC.", {"Support Devices": YES, NORMAL: YES}),
        ("No bleeding within the right upper lobe mass.", {"Lung Lesion": YES}),
        ("Small pericardial effusion.", {FLUID: None, NORMAL: None}),
        ("A 3 cm liver mass. Knee effusion.", {"Lung Lesion": None, FLUID: None, NORMAL: None}),
        ("I can see no pleural fluid on either side.", {FLUID: NO, NORMAL: YES}),
        ("The cardiothoracic ratio is not increased.", {HEART: NO, NORMAL: YES}),
        ("The effusion has not increased.", {FLUID: YES}),
        ("Acute subdural hematoma.", {NORMAL: None}),
        ("Absence of lung markings consistent with pneumothorax.", {PTX: YES, NORMAL: None}),
        ("Removal of the chest tube is recommended.", {"Support Devices": YES}),
        ("Pleural effusion? No.", {FLUID: NO, NORMAL: YES}),
        ("no pleural effusion\n \nright apical pneumothorax is seen.", {PTX: YES}),
        ("Subcutaneous edema in the chest wall.", {"Edema": None}),
        ("Heart: Normal size.", {HEART: NO}),
        ("The heart is stable and normal.", {HEART: NO}),
        ("Prior sternotomy.", {NORMAL: YES}),
    ],
)
def test_labels(text, expected):
    labels = RuleLabeler().label([text])[0]
    assert {name: labels.get(name) for name in expected} == expected


def test_each_mention_has_its_own_side_size_and_place():
    text = "Old study. Large left effusion and a 1.4 cm nodule in the right lung."
    found = [
        (text[m.start : m.end], m.side, m.sizes, m.severity) for m in RuleLabeler().mentions(text)
    ]
    assert found == [("effusion", "left", (), "severe"), ("nodule", "right", ("14 mm",), None)]


def test_command_keeps_order_and_marks_rows_without_the_section(tmp_path):
    rows = [{"id": "a", "findings": "Left effusion.", "impression": "No edema."}]
    rows.append({"id": "b", "findings": "No effusion."})
    path = tmp_path / "reports.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))

    result = CliRunner().invoke(label, [str(path), "--mentions"])
    first, second = map(json.loads, result.stdout.splitlines())
    assert (first["id"], first["observations"]) == ("a", {FLUID: YES})
    assert (second["id"], second["mentions"][0]["status"]) == ("b", "absent")

    result = CliRunner().invoke(label, [str(path), "--field", "impression"])
    first, second = map(json.loads, result.stdout.splitlines())
    assert first["observations"]["Edema"] == NO
    assert "no impression" in second["error"]
    assert isinstance(result.exception, InputError)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return str(tiny_bert(tmp_path_factory.mktemp("bert")))


def test_chexbert_heads_and_classes_follow_the_published_order(base, tmp_path):
    bert = BertModel.from_pretrained(base)
    weights = {f"module.bert.{name}": value for name, value in bert.state_dict().items()}
    for head in range(14):
        bias = torch.eye(2 if head == 13 else 4)[{1: 1, 8: 2, 9: 3, 13: 1}.get(head, 0)]
        weights[f"module.linear_heads.{head}.bias"] = bias
        weights[f"module.linear_heads.{head}.weight"] = torch.zeros(
            len(bias), bert.config.hidden_size
        )
    path = tmp_path / "chexbert.pth"
    torch.save({"model_state_dict": weights}, path)

    labeler = load_labeler(LabelerSettings(chexbert=str(path), chexbert_base=base))
    expected = {HEART: YES, PTX: NO, FLUID: MAYBE, NORMAL: YES}
    assert labeler.label(["clear", "effusion " * 900]) == [expected] * 2
    assert labeler.name.startswith("chexbert-")


@pytest.mark.parametrize("content", [{"model_state_dict": {}}, {"code": LabelerSettings()}])
def test_chexbert_refuses_other_files_and_pickled_objects(base, tmp_path, content):
    path = tmp_path / "other.pth"
    torch.save(content, path)
    with pytest.raises(InputError, match="not a CheXbert checkpoint"):
        load_labeler(LabelerSettings(chexbert=str(path), chexbert_base=base))


def test_a_sentence_can_borrow_its_finding_from_the_one_before():
    text = "No right effusion. The left is moderate."
    assert RuleLabeler().label([text]) == [{"Pleural Effusion": "positive"}]
    denied, borrowed = RuleLabeler().mentions(text)
    assert (denied.status, denied.side) == ("absent", "right")
    assert (borrowed.status, borrowed.side, borrowed.severity) == ("present", "left", "moderate")
