"""How much an abnormality matters, judged from its own sentence. Nothing here is learned."""

import re
from typing import NamedTuple

from ..clinical.devices import DEVICES
from ..clinical.mentions import NOTHING, Mention

PRESSING = frozenset({"new", "recurred", "worse", "acute"})
# Serious when fresh, but radiologists may pass over one that is healed or calcified.
_CAN_SETTLE = frozenset({"fracture", "nodule", "injury", "adenopathy", "pneumonia", "tuberculosis"})
# Still reported when unchanged, but then compatible with "no acute finding".
_CAN_BE_QUIET = frozenset({"nodule", "fracture", "foreign body", "broken"})
_NEVER_QUIET = frozenset({"pneumothorax", "hemorrhage", "clot", "dissect", "free air", "effusion"})
_SHADOWS = frozenset({"opacity", "density", "thickening"})
_BENIGN = frozenset({"granuloma", "calcification", "artifact"})
_EXPLAINS_SHADOW = _BENIGN | {"scarring", "atelectasis", "crowding", "fibrosis", "hernia"}
_ALARMS = frozenset({"pneumonia", "consolidation", "edema", "aspiration"})
_NAMES_DISEASE = re.compile("infiltrat|disease|process", re.I)  # Unlike a bare "opacity".
_SUSPICIOUS = frozenset({"spiculat", "tumor", "metastasis", "cavity", "mass"})
# These words mean little without a place, so the profile counts each place apart.
_GENERAL = frozenset({"enlargement", "widening", "dilation", "thickening", "fluid", "gas"})
# However marked these are, the source's radiologists decide whether they are reported.
_WEAR = frozenset({"degeneration", "atherosclerosis", "tortuosity", "granuloma", "osteopenia"})
_OUTSIDE_ORGANS = frozenset({"soft tissue", "subcutaneous"})
_LARGEST_GRANULOMA_MM = 10


class Weight(NamedTuple):
    serious: bool
    urgent: bool
    qualifies: bool
    key: str


def weigh(mention: Mention, wording: str, nearby: list[Mention]) -> Weight:
    """`nearby` are the other abnormalities that its sentence asserts."""
    change = mention.context.get("change", NOTHING)
    pressing = bool(mention.detail("change") & PRESSING) and change != {"old"}
    healed = "old" in change and not change & PRESSING
    settled = (
        mention.condition in _CAN_SETTLE
        and not pressing
        and (healed or _is_calcified(mention, nearby))
    )
    qualifies = not mention.named and any(_is_adjective_of(mention, other) for other in nearby)
    if qualifies and any(
        _is_attached(mention, other) for other in nearby if other.tier == "serious"
    ):
        return Weight(True, False, False, mention.condition)  # "Displaced", "obstructing"
    if mention.tier == "serious":
        stable = mention.condition in _CAN_BE_QUIET and "stable" in change
        embedded = mention.condition == "foreign body" and bool(
            mention.detail("place") & _OUTSIDE_ORGANS
        )
        quiet = (
            (healed or stable or embedded)
            and not pressing
            and mention.condition not in _NEVER_QUIET
        )
        serious, urgent = not settled, not (settled or quiet)
    else:
        serious = not qualifies and (pressing or _is_sizeable(mention))
        urgent = pressing or (not qualifies and _may_be_acute(mention, wording, nearby))
    return Weight(serious, urgent, qualifies, _key(mention, settled, urgent))


def _is_calcified(mention: Mention, nearby: list[Mention]) -> bool:
    return (
        mention.condition in ("nodule", "adenopathy")
        and any(other.condition in _BENIGN and other.status == "present" for other in nearby)
        and not any(other.condition in _SUSPICIOUS for other in nearby)
        and not mention.detail("quality") & {"noncalcified", "partial", "indeterminate"}
        and all(float(size.split()[0]) < _LARGEST_GRANULOMA_MM for size in mention.detail("size"))
    )


def _is_adjective_of(word: Mention, other: Mention) -> bool:
    if not other.named or other.clause != word.clause:
        return False
    return other.tier != "incidental" or _is_attached(word, other)


def _is_attached(word: Mention, other: Mention) -> bool:
    return 0 < other.start - word.end < 3


def _is_sizeable(mention: Mention) -> bool:
    grade = mention.detail("grade")
    if mention.tier == "incidental":
        notable = mention.condition not in _WEAR
        return notable and "severe" in grade and "stable" not in mention.detail("change")
    measured = "size" in mention.details and mention.condition not in DEVICES
    return measured or bool(grade & {"moderate", "severe"})


def _may_be_acute(mention: Mention, wording: str, nearby: list[Mention]) -> bool:
    severe = "severe" in mention.detail("grade")
    if mention.condition == "atelectasis":
        return severe or (
            "lobe" in mention.detail("place")
            and not mention.details.keys() & {"grade", "quality"}
            and mention.status == "present"
        )
    if mention.tier not in ("acute", "unknown"):
        return False
    others = {other.condition for other in nearby}
    if mention.condition in _SHADOWS:
        alarming = others & _ALARMS or _NAMES_DISEASE.search(wording)
        explained = bool(others & _EXPLAINS_SHADOW) and not alarming
    else:
        explained = mention.tier == "unknown" and any(
            other.tier == "incidental" and other.condition != "surgery" for other in nearby
        )
    # Shadows all over the lungs are no less acute for being unchanged since yesterday.
    quiet = {"old"} if "diffuse" in mention.detail("quality") else {"old", "stable"}
    return severe or not (explained or mention.context.get("change", NOTHING) & quiet)


def _key(mention: Mention, settled: bool, urgent: bool) -> str:
    parts = [mention.condition]
    if "borderline" in mention.detail("grade"):
        parts.append("borderline")
    elif settled:
        parts.append("settled")
    elif not urgent and "stable" in mention.context.get("change", NOTHING):
        parts.append("stable")
    if mention.condition in _GENERAL:
        parts += sorted(mention.detail("place"))
    return " ".join(parts)
