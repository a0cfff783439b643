"""Decides what each clause asserts, from its own cues and then from its neighbours'."""

from itertools import pairwise, takewhile

from .clauses import ASSERTED, CONTENT, SHOWS, Clause, Status, cut_clauses
from .lists import spread_cues
from .partial_denials import read_partial_denials
from .reversals import read_reversals
from .tokens import Token

_FORWARD: dict[str, Status] = {
    "no": "absent",
    "gone": "resolved",
    "history": "historical",
    "advice": "hypothetical",
    "maybe": "uncertain",
}
_BACKWARD: dict[str, Status] = {"none": "absent", "resolved": "resolved", "doubt": "uncertain"}
# Normal when said of an organ, but "sharp cutoff" and "symmetric honeycombing" are not.
_SHAPES = frozenset(
    {"sharp", "symmetric", "symmetrical", "smooth", "homogeneous", "uniform", "clear", "patent"}
)
_VESSELS = frozenset({"artery", "vein", "basilar artery", "carotid", "mca", "aca", "pca", "svc"})
_PERFUSED = _VESSELS | {"kidney", "spleen", "bowel", "colon", "testis", "ovary", "pancreas"}
_ALWAYS_SEEN = (
    frozenset({"ligament", "meniscus", "tendon", "cistern", "gallbladder", "fetal"}) | _VESSELS
)
_BARE = frozenset({"no", "there", "verb", "place", "filler"})
_AUXILIARIES = frozenset({"do", "doe", "did", "can", "could"})
_UNABLE = frozenset({"fail", "failed", "cannot", "no"})  # The last is "no longer".
_SIGNS_OF_HEALTH = frozenset(
    {"pregnancy", "gestation", "gestational", "movement", "reach", "pass", "aeration"}
    | {"excursion", "sliding", "continuity", "union", "csf"}
)
_HOLD_AIR = frozenset({"lung", "rectum"})


def read_clauses(tokens: list[Token]) -> list[Clause]:
    read_reversals(tokens)
    clauses = cut_clauses(tokens)
    for clause in clauses:
        _read_own_cues(clause)
    if len(clauses) > 1:
        spread_cues(clauses)
        for at, (before, clause) in enumerate(pairwise(clauses)):
            if clause.joiner == "or" and "expected" in clause.kinds and before.kinds <= _BARE:
                _read_absence(clause)  # "No arterial or venous flow"
                clause.frame = range(at, at + 2)
        read_partial_denials(clauses)
    return clauses


def _read_own_cues(clause: Clause) -> None:
    kinds = clause.kinds
    named = False  # Whether a subject has come yet.
    for at, token in enumerate(clause.tokens):
        kind = token.kind
        if kind in CONTENT and kind != "normal":
            named = True
        elif token.value in SHOWS and clause.status == "hypothetical":
            clause.status = "present"  # "Follow-up shows a pneumothorax."
        elif token[:2] == ("change", "recurred") and clause.status == "resolved":
            clause.status, clause.leans_back = "present", False
        elif kind in _FORWARD:
            if clause.status == "present" or (
                kind in ("advice", "no") and clause.status == "uncertain"
            ):
                clause.status = _FORWARD[kind]
            clause.leans_back |= kind == "no" and len(clause.tokens) == 1
        elif token[:2] == ("resolved", "no") and _denies_a_trait(clause, at):
            _read_not(clause, at)  # "The effusion is no longer loculated."
        elif kind in _BACKWARD and clause.status in ASSERTED:
            if named and _is_no_verdict(clause.tokens, at):
                continue
            clause.status = _BACKWARD[kind]
            clause.leans_back = named or kinds.isdisjoint(CONTENT)
        elif kind == "not" and clause.status in ASSERTED:
            _read_not(clause, at)
        elif kind == "normal" and not _shapes_unknown(clause.tokens[at : at + 2]):
            clause.normal = True
            clause.leans_back |= named or "verb" in kinds or len(clause.tokens) == 1
    if (
        clause.status == "uncertain"
        and clause.tokens[0].value == "clinical"
        and "verb" not in kinds
    ):
        clause.status = "historical"  # "Clinical concern for pneumonia."
    no_longer = "finding" not in kinds and "no" in clause.values("resolved")
    if (clause.status == "absent" or no_longer) and (wanted := _wanted(clause)):
        clause.tokens = [t._replace(kind="expected") if t == wanted else t for t in clause.tokens]
        clause.kinds = kinds = {token.kind for token in clause.tokens}
    if clause.normal or not kinds.isdisjoint(("expected", "none", "resolved", "no")):
        _read_absence(clause)
    if clause.status == "hypothetical" and "finding" in kinds:
        # "Recommend CT of the mass" takes the mass as given.
        before = list(takewhile(lambda token: token.kind != "finding", clause.tokens))[1:]
        if "size" in kinds or any(token.value in ("the", "this") for token in before):
            clause.status = "present"
        elif "side" in kinds and "may" not in clause.values("advice"):
            clause.status = "uncertain"


def _is_no_verdict(tokens: list[Token], at: int) -> bool:
    """ "Opacity in the re-expanded lung", "the tube has gone into the bronchus"."""
    return at + 1 < len(tokens) and (tokens[at - 1].value == "the" or tokens[at].value == "gone")


def _denies_a_trait(clause: Clause, at: int) -> bool:
    subject, rest = clause.tokens[:at], clause.tokens[at + 1 :]
    kinds = {token.kind for token in rest}
    if "seen" in kinds or kinds.isdisjoint(("finding", "unknown", "quality")):
        return False
    named = any(token.kind == "finding" for token in subject)
    return named or _is_failure(subject, clause.tokens[at], rest)


def _shapes_unknown(pair: list[Token]) -> bool:
    return pair[0].value in _SHAPES and pair[-1].kind == "unknown"


def _wanted(clause: Clause) -> Token | None:
    """A denied word that here stands for something normal, such as contrast in a vessel."""
    places, kinds = set(clause.values("place")), clause.kinds
    plain = kinds.isdisjoint(("finding", "wrong", "change", "grade", "normal")) and (
        "quality" not in kinds or bool(places & _ALWAYS_SEEN)
    )
    opening = [token.value for token in clause.tokens if token.kind not in ("there", "verb")][:3]
    known = "unknown" not in kinds or opening[:1] == ["the"]
    unseen = "absent" in clause.values("none") or (
        {"not", "seen"} <= kinds and known and "before" not in kinds
    )
    definite = places & _ALWAYS_SEEN or ("side" in kinds and (places or "unknown" in kinds))
    for token in clause.tokens:
        if (
            (token[:2] == ("finding", "opacity") and places & _VESSELS)
            or (token[:2] == ("finding", "compression") and {"not", "expected"} <= kinds)
            or (plain and token.value in ("enhancement", "uptake") and places & _PERFUSED)
            or (token.value == "marking" and opening[1:] == ["lung", "marking"] and "no" in kinds)
            or (plain and token.value in _SIGNS_OF_HEALTH)
            or (
                token[:2] == ("finding", "gas") and places and places <= _HOLD_AIR and "no" in kinds
            )
            or (plain and unseen and definite and token.kind in ("none", "not"))
        ):
            return token
    return None


def _read_not(clause: Clause, at: int) -> None:
    rest = clause.tokens[at + 1 :]
    elsewhere = any(
        token.kind == "before" or token.value in ("lateral", "frontal") for token in rest
    )
    if _is_failure(clause.tokens[:at], clause.tokens[at], rest):
        clause.tokens[at] = clause.tokens[at]._replace(kind="finding", value="absence")
        clause.kinds.add("finding")
        return
    if elsewhere or (
        _names_a_finding(clause.tokens[:at])
        and not any(token.kind == "seen" or token.value == "recurred" for token in rest)
    ):
        # "Not seen on the prior study" and "the mass does not cross the fissure" deny no mass.
        clause.tokens[at + 1 :] = [
            token._replace(kind="denied") if token.kind in ("finding", "unknown") else token
            for token in rest
        ]
        return
    clause.status = "absent"
    clause.leans_back = at > 0 and clause.joiner != "which" and "seen" in clause.kinds


def _is_failure(subject: list[Token], cue: Token, rest: list[Token]) -> bool:
    """What "does not move" or "cannot be distinguished" is abnormal, whatever the verb."""
    if cue.value not in _UNABLE and not (subject and subject[-1].value in _AUXILIARIES):
        return False
    action = next((token.kind for token in rest if token.value != "be"), "")
    findings = {token.value for token in subject if token.kind == "finding"}
    if findings:
        return findings == {"surgery"} and action == "expected"  # "The graft does not fill."
    return action == "unknown" and not any(token.kind == "finding" for token in rest)


def _names_a_finding(subject: list[Token]) -> bool:
    """An unknown subject may be anatomy ("the ACL is not torn"), unless it is graded or measured,
    or the denial only describes it ("a peel not allowing...")."""
    kinds = {token.kind for token in subject}
    described = "verb" not in kinds and len(subject) > 2
    return "finding" in kinds or (
        "unknown" in kinds and (described or not kinds.isdisjoint(("grade", "size")))
    )


def _read_absence(clause: Clause) -> None:
    """Denying what should be there ("no flow", "absent kidney") is a finding."""
    if clause.status not in ("absent", "resolved") or "finding" in clause.kinds:
        return
    for at, token in enumerate(clause.tokens):
        missing_organ = "place" in clause.kinds and (
            token[:2] == ("none", "absent")
            or (token[:2] == ("no", "absence of") and clause.kinds.isdisjoint(("wrong", "unknown")))
        )
        vanished = (
            (token.kind == "seen" or token.value in ("gone", "disappeared"))
            and clause.status == "resolved"
            and "place" in clause.kinds
            and clause.kinds.isdisjoint(("unknown", "wrong", "before"))
        )
        if vanished or missing_organ or (token.kind == "expected" and "wrong" not in clause.kinds):
            clause.tokens[at] = token._replace(kind="finding", value="absence")
            clause.kinds.add("finding")
            clause.status, clause.normal, clause.leans_back = "present", False, False
            return
