"""What the synthetic reports can find, as each of the two house styles words it."""

from typing import NamedTuple


class Wording(NamedTuple):
    findings: tuple[str, ...]
    impression: str


class Condition(NamedTuple):
    organs: tuple[str, ...]  # It is told under the first; the others are then not called normal.
    reasons: tuple[str, ...]
    acute: bool
    structured: Wording
    narrative: Wording


# In the order of urgency, which is the order of an impression.
CONDITIONS = (
    Condition(
        ("pleura",),
        ("pleuritic pain", "sudden breathlessness", "recent biopsy"),
        True,
        Wording(
            ("{size} {side} pneumothorax, visceral line displaced {mm} mm",
             "{side} pneumothorax, {size}, with {mm} mm separation"),
            "{size} {side} pneumothorax",
        ),
        Wording(
            ("a {size} pneumothorax lies on the {side}, {mm} mm deep",
             "the {side} lung edge is drawn in by a {size} pneumothorax"),
            "there is a {size} {side}-sided pneumothorax",
        ),
    ),
    Condition(
        ("lungs", "heart"),
        ("orthopnea", "leg swelling", "fluid overload"),
        True,
        Wording(
            ("{degree} pulmonary edema with septal thickening",
             "perihilar haze and septal lines, {degree} pulmonary edema pattern"),
            "{degree} pulmonary edema",
        ),
        Wording(
            ("upper lobe diversion and septal lines indicate {degree} pulmonary oedema",
             "{degree} interstitial oedema spreads out from both hila"),
            "appearances are those of {degree} pulmonary oedema",
        ),
    ),
    Condition(
        ("lungs",),
        ("fever", "productive cough", "sepsis"),
        True,
        Wording(
            ("{side} {level} lobe consolidation with air bronchograms",
             "confluent {side} {level} lobe consolidation"),
            "{side} {level} lobe consolidation, suspicious for pneumonia",
        ),
        Wording(
            ("dense consolidation fills part of the {side} {level} zone",
             "patchy consolidation has developed in the {side} {level} zone"),
            "{side} {level} zone consolidation, in keeping with pneumonia",
        ),
    ),
    Condition(
        ("lungs",),
        ("weight loss", "blood in the sputum"),
        True,
        Wording(
            ("{cm} cm spiculated mass, {side} {level} lobe",
             "lobulated {side} {level} lobe mass, {cm} cm"),
            "{cm} cm {side} {level} lobe mass, CT recommended",
        ),
        Wording(
            ("an irregular {cm} cm mass occupies the {side} {level} zone",),
            "a {cm} cm {side} {level} zone mass needs urgent CT",
        ),
    ),
    Condition(
        ("pleura",),
        ("breathlessness", "reduced breath sounds"),
        True,
        Wording(
            ("{size} {side} pleural effusion with meniscus",
             "{size} layering {side} pleural effusion"),
            "{size} {side} pleural effusion",
        ),
        Wording(
            ("a {size} pleural effusion blunts the {side} costophrenic recess",
             "a {size} effusion has collected at the {side} base"),
            "there is a {size} {side}-sided pleural effusion",
        ),
    ),
    Condition(
        ("bones",),
        ("a fall", "chest wall injury"),
        True,
        Wording(
            ("acute {displaced} fracture, {side} {rib} rib",),
            "acute {displaced} {side} {rib} rib fracture",
        ),
        Wording(
            ("the {side} {rib} rib shows a recent {displaced} fracture",),
            "there is a {displaced} fracture of the {side} {rib} rib",
        ),
    ),
    Condition(
        ("lungs",),
        ("smoking history", "persistent cough"),
        True,
        Wording(
            ("{nodule} mm noncalcified nodule, {side} {level} lobe",),
            "{nodule} mm {side} {level} lobe nodule, CT recommended",
        ),
        Wording(
            ("a rounded {nodule} mm nodule projects over the {side} {level} zone",),
            "a {nodule} mm {side} {level} zone nodule merits CT",
        ),
    ),
    Condition(
        ("lungs",),
        ("low oxygen saturation", "recent surgery"),
        True,
        Wording(
            ("bandlike {side} basilar atelectasis", "platelike atelectasis, {side} base"),
            "{side} basilar atelectasis",
        ),
        Wording(
            ("a band of atelectasis crosses the {side} base",),
            "there is atelectasis at the {side} base",
        ),
    ),
    Condition(
        ("heart",),
        ("hypertension", "a new murmur"),
        False,
        Wording(
            ("{degree} cardiomegaly", "{degree} cardiomegaly, globular configuration"),
            "{degree} cardiomegaly",
        ),
        Wording(
            ("the cardiac shadow shows {degree} enlargement",
             "{degree} cardiomegaly is apparent, even allowing for projection"),
            "there is {degree} cardiomegaly",
        ),
    ),
    Condition(
        ("devices",),
        ("line placement",),
        False,
        Wording(("{side} {line}, tip in the {vein}",), "{side} {line} ends in the {vein}"),
        Wording(
            ("a {side} {line} has been sited with its tip in the {vein}",),
            "the {side} {line} reaches the {vein}",
        ),
    ),
    Condition(
        ("devices",),
        ("intubation",),
        False,
        Wording(
            ("endotracheal tube, tip {cm} cm above carina",),
            "endotracheal tube {cm} cm above carina",
        ),
        Wording(
            ("an endotracheal tube has been sited {cm} cm above the carina",),
            "the endotracheal tube lies {cm} cm above the carina",
        ),
    ),
    Condition(
        ("devices",),
        ("palpitations", "a device check"),
        False,
        Wording(("{side} pectoral pacemaker, leads continuous",), "{side} pacemaker in place"),
        Wording(
            ("a {side}-sided pacemaker is in situ with its leads well seated",),
            "the {side}-sided pacemaker is well sited",
        ),
    ),
)  # fmt: skip
