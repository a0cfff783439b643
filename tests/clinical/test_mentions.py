"""Synthetic, model-labelled sentences."""

import random

import pytest

from radsum.inference.clinical.mentions import find_mentions, regions, split_passages


def mention(sentence, finding):
    return [each for each in find_mentions(sentence) if each.finding == finding][-1]


@pytest.mark.parametrize(
    "sentence",
    [
        "No consolidation, suspicious opacity, large effusion, or pneumothorax is seen.",
        "No acute, displaced fractures are demonstrated.",
        "The lungs are free of metastases.",
        "No opacity is seen in the lungs to suggest a pneumonia.",
        "No lesion with restricted diffusion.",
        "Absence of hydronephrosis and calculi.",
        "The appendix is not inflamed.",
        "The previously seen subdural hematoma has completely resolved.",
        "Effusion and pneumothorax are not seen.",
        "Pneumothorax: no",
        "Pneumothorax: N.",
        "Effusion/pneumothorax - none.",
        "Pneumothorax (-)",
        "Pleural effusion? No.",
        "-ve for fracture",
        "Neg for PE.",
        "Clear w/o consolidation.",
        "Physiological free fluid.",
        "History: pneumonia.",
        "Evaluate for fracture.",
    ],
)
def test_a_plain_denial_asserts_nothing(sentence):
    assert {each.asserted for each in find_mentions(sentence)} == {False}


@pytest.mark.parametrize(
    "sentence",
    [
        "No change in the pneumothorax.",
        "No reduction in size of pneumothorax.",
        "Pneumothorax is not excluded.",
        "Pneumothorax cannot be unequivocally ruled out.",
        "No abnormality other than a pneumothorax.",
        "The lung is not free of pneumothorax.",
        "The pneumothorax has partially resolved.",
        "The pneumothorax has not cleared.",
        "The pneumothorax may have resolved.",
        "No evidence that the pneumothorax has resolved.",
        "Resolution of the pneumothorax should be confirmed.",
        "The pneumothorax was absent on the prior study.",
        "The pneumothorax is not seen on the lateral view.",
        "Pneumothorax since removal of the chest tube.",
        "Since the negative CT of yesterday a pneumothorax has developed.",
        "No effusion, small left pneumothorax.",
        "No effusion and there is a pneumothorax.",
        "no effusion heart normal pneumothorax no fracture",
        "No fluid within the pneumothorax.",
        "Small pneumothorax, effusion is not seen.",
        "Pneumothorax on the left, none on the right.",
        "No pneumothorax except at the left apex.",
        "No pneumothorax on the right; a small one on the left.",
        "The pneumothorax has resolved on the right but not on the left.",
        "Absence of lung markings consistent with pneumothorax.",
        "Recommend CT of the pneumothorax.",
    ],
)
def test_any_other_denial_leaves_the_finding_asserted(sentence):
    assert mention(sentence, "pneumothorax").asserted


@pytest.mark.parametrize(
    ("sentence", "statuses"),
    [
        ("Opacity is likely atelectasis.", ["present", "uncertain"]),
        ("Opacity may be due to pneumonia.", ["present", "uncertain"]),
        ("Pneumonia is likely.", ["uncertain"]),
        ("Atelectasis or scar.", ["uncertain", "uncertain"]),
        ("Opacity, XXXX atelectasis.", ["present", "uncertain"]),
        ("Suspicious nodule.", ["present"]),
        ("There is free air.", ["present"]),
    ],
)
def test_a_hedge_reaches_only_its_own_finding(sentence, statuses):
    assert [each.status for each in find_mentions(sentence)] == statuses


def test_each_finding_has_its_own_modifiers():
    sentence = "Moderate left effusion and new right upper lobe consolidation measuring 3 cm."
    one, other = find_mentions(sentence)
    assert (one.sides, one.zones, one.grades, one.sizes) == ({"left"}, set(), {"moderate"}, set())
    assert (other.sides, other.zones, other.grades) == ({"right"}, {"upper"}, set())
    assert (other.sizes, other.changes, one.changes) == ({"30 mm"}, {"new"}, set())


@pytest.mark.parametrize(
    ("sentence", "finding", "field", "expected"),
    [
        ("Left kidney: 2 cm cyst.", "cyst", "sides", {"left"}),
        ("Kidneys, left: no mass; 2 cm cyst.", "cyst", "anatomy", {"kidney"}),
        ("Right kidney: normal; left kidney: cyst.", "cyst", "sides", {"left"}),
        ("L4-5: Severe stenosis.", "stenosis", "levels", {"L4", "L5"}),
        ("Left basal opacity, likely atelectasis.", "atelectasis", "zones", {"base"}),
        ("Left nodule, right and left effusions.", "effusion", "sides", {"left", "right"}),
        ("Left nodule, right and left effusions.", "nodule", "sides", {"left"}),
        ("Left effusion and cardiomegaly.", "cardiomegaly", "sides", set()),
        ("The liver is normal in size and contains a mass.", "mass", "anatomy", {"liver"}),
        ("In the left lung, there is a nodule, measuring 8 mm.", "nodule", "sizes", {"8 mm"}),
        ("Old left rib fractures and an acute right fracture.", "fracture", "changes", {"acute"}),
        ("Calcified granuloma and a noncalcified nodule.", "nodule", "qualities", {"noncalcified"}),
    ],
)
def test_binding(sentence, finding, field, expected):
    assert getattr(mention(sentence, finding), field) == expected


@pytest.mark.parametrize("sentence", ["The heart is enlarged.", "Heart: large.", "Cardiomegaly."])
def test_a_general_word_takes_its_name_from_the_organ(sentence):
    (found,) = find_mentions(sentence)
    assert (found.finding, regions(found.anatomy)) == ("cardiomegaly", {"chest"})


def test_an_answer_stays_with_its_question():
    text = "Effusion? No. The heart is normal."
    assert [text[start:end] for start, end in split_passages(text)] == [text[:13], text[14:]]


def test_any_row_of_words_can_be_read():
    words = "no not none or and with but , ; : ? . the is seen left large heart mass resolved may"
    generator = random.Random(0)
    for _ in range(2000):
        sentence = " ".join(generator.choices(words.split(), k=generator.randint(0, 12)))
        for each in find_mentions(sentence):
            assert sentence[each.start : each.end] in ("mass", "large")
