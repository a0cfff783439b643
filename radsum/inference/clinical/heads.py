"""Picks the words of a clause that name, or may name, an abnormality."""

import re
from itertools import pairwise, takewhile

from .anatomy import LARGEST_NORMAL_MM
from .clauses import ASSERTED, SHOWS, Clause
from .tokens import REGION_OF, Token

_TECHNIQUE = frozenset(
    {"obtained", "performed", "acquired", "administration", "rotated", "submitted"}
)
# In such a sentence an unknown word or a number is a name, a date or a dose, not a finding.
_CLERICAL = re.compile(
    r"^\W*(?:comparison|compared) (?:is|was) made\b[^,;]*$"
    r"|\b(?:discussed|communicated|notified|conveyed|relayed|paged|(?:tele)?phoned?)\b.*"
    r"\b(?:dr|md|nurse|physician|team|provider|\d\d?:\d\d)\b"
    r"|\b(?:(?:signed|dictated|approved) by|thank you|personally reviewed|tolerated the"
    r"|(?:radiation|total) dose|dose (?:reduction|modulation|length)|dlp|ctdi\w*"
    r"|(?:ml|cc) (?:of )?(?:\w+ ){1,3}(?:was|were) (?:given|administered|injected))\b"
)
_LONGEST_CLERICAL = 400
_STUDY = frozenset({"limited", "ultrasound", "exam", "examination", "study", "series", "rotation"})
_DIRECTIONS = frozenset(
    {"anterior", "posterior", "superior", "inferior", "medial", "above", "below"}
)
_TEXTURES = frozenset({"signal", "attenuation", "echogenicity", "fat"})
_ABNORMAL_LOOKS = frozenset({"dense", "vague", "low", "high", "unresolved"})
_CONTENTS = frozenset({"contrast", "barium", "stool"})
_SEALED = frozenset({"outside", "pleura", "pleural", "peritoneum", "peritoneal", "mediastinum"})


def without_clerical_words(text: str, tokens: list[Token]) -> list[Token]:
    doubtful = [token for token in tokens if token.kind == "unknown" or token.value.endswith(" ml")]
    if not doubtful or len(text) > _LONGEST_CLERICAL or not _CLERICAL.search(text.lower()):
        return tokens
    return [token._replace(kind="filler") if token in doubtful else token for token in tokens]


def heads_of(clause: Clause) -> list[Token]:
    kinds = clause.kinds
    open_world = "unknown" in kinds and not clause.normal and not _is_technique(clause)
    heads = [
        token
        for token in clause.tokens
        if token.kind in ("finding", "denied") or (token.kind == "unknown" and open_world)
    ]
    if clause.normal and "unknown" in kinds:
        heads += _introduced(clause.tokens)
    if "finding" in kinds or kinds.isdisjoint(("place", "wrong", "quality")):
        return heads
    # "The heart is large" and "increased markings" say it with a detail alone.
    places = clause.values("place")
    for token in clause.tokens:
        if token.kind == "grade" and "heart" in places and token.value in ("severe", "borderline"):
            return [token._replace(kind="finding", value="enlargement")]
        if token.value == "increased" and not {"marking", "interstitium", "heart"}.isdisjoint(
            places
        ):
            return [token._replace(kind="finding", value="prominence")]
    if heads or clause.normal or clause.status not in ASSERTED:
        return heads
    altered = {"increased", "decreased"}
    if "signal" in clause.values("filler"):
        altered |= {"high", "low"}
    return [
        token._replace(kind="unknown", value=token.value if token.kind == "wrong" else "abnormal")
        for token in clause.tokens
        if (token.kind == "wrong" and token.value not in ("finding", "change", "process"))
        or (token.value in altered and token.kind == "quality")
        or (token[:2] == ("change", "worse") and places and clause.joiner == "break")
    ][:1]


def _introduced(tokens: list[Token]) -> list[Token]:
    """The unknown thing that "a" brings into a normal clause: "a flap in the normal aorta"."""
    found: list[Token] = []
    for at, token in enumerate(tokens):
        if token.value in ("a", "an"):
            phrase = list(
                takewhile(lambda t: t.kind not in ("verb", "preposition"), tokens[at : at + 8])
            )
            in_normal = any(t.kind == "normal" for t in phrase)
            if not in_normal and phrase[-1].kind in ("unknown", "wrong"):
                found += [t for t in phrase if t.kind == "unknown"]
    return found


def unnamed_head(clauses: list[Clause], at: int) -> Token | None:
    """Plain words can be abnormal: "the aorta measures 6 cm", "bowel is in the left chest"."""
    clause = clauses[at]
    if sizes := [token for token in clause.tokens if token.kind == "size"]:
        subject = next((each for each in clauses[at::-1] if "place" in each.kinds), clause)
        limits = [LARGEST_NORMAL_MM[p] for p in subject.values("place") if p in LARGEST_NORMAL_MM]
        largest = max(float(size.value.split()[0]) for size in sizes)
        if (limits and largest <= min(limits)) or any(other.normal for other in clauses[at:]):
            return None
        return sizes[0]._replace(kind="finding", value="measurement")
    if any(other.normal or _is_technique(other) or "blank" in other.kinds for other in clauses):
        return None
    if _is_outsized(clause):
        return clause.tokens[0]._replace(kind="unknown", value="proportion")
    if _is_astray(clause):
        return clause.tokens[0]._replace(kind="unknown", value="astray")
    placed = {"side", "verb"} <= clause.kinds and all(
        clause.kinds & either for either in ({"place", "zone"}, {"preposition", "quality"})
    )
    if placed and not any(other.kinds & {"change", "expected"} for other in clauses):
        return clause.tokens[0]._replace(kind="unknown", value="position")
    return None


def _is_outsized(clause: Clause) -> bool:
    """ "Huge bladder", "the kidney is small", "dense MCA", "the lung has not re-expanded"."""
    places = set(clause.values("place")) | _TEXTURES.intersection(clause.values("filler"))
    if not places or not clause.kinds.isdisjoint(("wrong", "before")):
        return False
    if not _STUDY.isdisjoint(clause.values("filler")):
        return False
    grades = set(clause.values("grade")) - ({"mild"} if "node" in places else set())
    return bool(grades) or any(t.value in _ABNORMAL_LOOKS for t in clause.tokens)


def _is_astray(clause: Clause) -> bool:
    """ "Contrast outside the bladder", "the stomach is in the chest"."""
    words = [t for t in clause.tokens if t.kind not in ("verb", "seen", "article", "there", "side")]
    if "place" in clause.kinds and any(
        verb.value == "lie" and where.value in _DIRECTIONS
        for verb, where in pairwise(clause.tokens)
    ):
        return True
    for subject, where in pairwise(words):
        if where.value not in ("in", "into", "within", "outside"):
            continue
        there = {token.value for token in words if token.start >= where.start}
        if subject.value in _CONTENTS and there & _SEALED:
            return True
        if REGION_OF.get(subject.value) == "abdomen" and there & {"chest", "testis", "inguinal"}:
            return subject.value != "testis"
    return False


def _is_technique(clause: Clause) -> bool:
    values = {token.value for token in clause.tokens}
    return bool(values & _TECHNIQUE) and not values & SHOWS
