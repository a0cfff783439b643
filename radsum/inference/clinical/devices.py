"""Whether a tube or line is described as lying where it should not."""

from .tokens import Token

DEVICES = frozenset({"tube", "catheter"})
_NEVER_FOR_FEEDING = frozenset(
    {"bronchus", "lung", "lobe", "trachea", "pleura", "pharynx", "esophagus"}
)
_NEVER_FOR_LINES = frozenset(
    {"artery", "aorta", "carotid", "azygos", "right ventricle", "left atrium", "left ventricle"}
    | {"pleura", "neck", "jugular", "axilla", "ivc", "mediastinum"}
)
_ARRIVES = frozenset(
    {"tip", "terminate", "terminating", "end", "course", "coursing", "extend", "extending", "lie"}
)
_SAFE_ABOVE_CARINA_MM = (20, 70)


def is_misplaced(conditions: set[str], tokens: list[Token]) -> bool:
    """`tokens` are those of the device's clause and of the clauses that describe it."""
    values = [token.value for token in tokens]
    places = {token.value for token in tokens if token.kind == "place"}
    if "tube" in conditions:
        if "enteric" in places:
            reached = places & {"stomach", "duodenum", "bowel", "diaphragm"}
            astray = "bronchus" in places or "not" in values  # "...does not reach the stomach"
            return astray or bool(places & _NEVER_FOR_FEEDING and not reached)
        if places & {"bronchus", "esophagus"}:
            return True
        if "carina" in places:
            low, high = _SAFE_ABOVE_CARINA_MM
            gaps = [float(token.value.split()[0]) for token in tokens if token.kind == "size"]
            if "below" in values:
                return True
            return not low <= gaps[0] <= high if gaps else "above" not in values
        return not places.isdisjoint(("subcutaneous", "soft tissue", "fissure"))
    # A line is named for the vein that it enters, so only the places after its tip count.
    arrival = next((at for at, value in enumerate(values) if value in _ARRIVES), len(values))
    return not _NEVER_FOR_LINES.isdisjoint(values[arrival:]) and "svc" not in places
