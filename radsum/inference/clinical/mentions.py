"""The abnormalities that a sentence mentions, each bound to its own side, size and place."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from .assertion import read_clauses
from .clauses import ASSERTED, Clause, Status
from .conditions import CONDITIONS, IN_PLACE, Tier
from .devices import DEVICES, is_misplaced
from .heads import heads_of, unnamed_head, without_clerical_words
from .tokens import REGION_OF, SERIOUS_NAMES, Token, tokenize

Details = dict[str, frozenset[str]]
DETAILS = frozenset({"side", "zone", "level", "size", "grade", "change", "quality", "place"})
NOTHING: frozenset[str] = frozenset()
_SIDES = {
    "both": ("left", "right"),
    "left>right": ("left", "right", "left>right"),
    "right>left": ("left", "right", "right>left"),
}
# "Prior" dates these; said of anything else ("the prior effusion") it points to an earlier study.
_DATED_BY_PRIOR = frozenset(
    {"fracture", "granuloma", "pneumonia", "tuberculosis", "injury", "surgery"}
)
_DEPENDS_ON_PLACE = frozenset(condition for condition, _ in IN_PLACE)
_LONGEST_CACHED = 400


@dataclass(slots=True, repr=False, eq=False)
class Mention:
    condition: str  # A name from the tables, or the word itself.
    status: Status
    start: int
    end: int
    clause: int
    clauses: list[int]  # Its own clause, and those that only describe it.
    details: Details  # What is said of it directly.
    context: Details  # The same, with what it takes from the mention that it explains or follows.
    named: bool = True  # False for a word that is in no table.

    @property
    def tier(self) -> Tier:
        if self.condition in CONDITIONS:
            return CONDITIONS[self.condition].tier
        return "serious" if self.condition in SERIOUS_NAMES else "unknown"

    def detail(self, kind: str) -> frozenset[str]:
        return self.details.get(kind, NOTHING)


@dataclass(frozen=True, slots=True, repr=False, eq=False)
class Sentence:
    """Shared between reports by a cache: never change one. Offsets are into `text`."""

    text: str
    clauses: list[Clause]
    mentions: list[Mention]


def parse(text: str) -> Sentence:
    return _cached(text) if len(text) <= _LONGEST_CACHED else _parse(text)


def _parse(text: str) -> Sentence:
    clauses = read_clauses(without_clerical_words(text, tokenize(text)))
    heads = [heads_of(clause) for clause in clauses]
    mentions: list[Mention] = []
    for at, members in _owned_clauses(clauses, heads).items():
        mentions += _mentions(clauses, at, heads[at], members)
    _share_context(clauses, mentions)
    return Sentence(text, clauses, mentions)


_cached = lru_cache(maxsize=1 << 14)(_parse)


def details_of(tokens: list[Token]) -> Details:
    found: defaultdict[str, set[str]] = defaultdict(set)
    for kind, value, _, _ in tokens:
        if kind in DETAILS:
            found[kind].update(_SIDES.get(value, (value,)))
    return {kind: frozenset(values) for kind, values in found.items()}


def _owned_clauses(clauses: list[Clause], heads: list[list[Token]]) -> dict[int, list[int]]:
    """For each clause that names something, itself and the clauses that only describe it."""
    owned: dict[int, list[int]] = {}
    waiting: list[int] = []
    owner = None
    for at, clause in enumerate(clauses):
        asserted = clause.status in ASSERTED and (not clause.normal or "finding" in clause.kinds)
        if clause.joiner == "break" and not _sets_the_scene(clauses, at):
            waiting = []
        if heads[at]:
            owned[at] = [*waiting, at] if asserted else [at]
            waiting = []
            owner = at if asserted else owner
        elif not asserted:
            waiting = [] if clause.normal else waiting
        elif owner is None or _describes_next(clauses, at) or _sets_the_scene(clauses, at + 1):
            waiting.append(at)
        elif clause.joiner != "break" or "place" not in clause.kinds or clause.is_predicate:
            owned[owner].append(at)
    if owner is None:
        for at in waiting:
            if head := unnamed_head(clauses, at):
                heads[at] = [head]
                owned[at] = waiting
                break
    return dict(sorted(owned.items()))


def _sets_the_scene(clauses: list[Clause], at: int) -> bool:
    """Whether the clause before only places this one: "In the left lung there is a nodule"."""
    return (
        0 < at < len(clauses)
        and clauses[at].tokens[0].kind == "there"
        and clauses[at - 1].tokens[0].kind == "preposition"
        and clauses[at - 1].kinds.isdisjoint(("verb", "before"))
    )


def _describes_next(clauses: list[Clause], at: int) -> bool:
    """As "right" does in "left effusion with right and middle lobe opacity"."""
    clause = clauses[at]
    return (
        at + 1 < len(clauses)
        and clauses[at + 1].joiner in ("and", "or", "colon")
        and clause.joiner in ("comma", "with", "break")
        and clause.kinds.isdisjoint(("preposition", "verb", "size"))
        and not any(">" in side for side in clause.values("side"))
    )


def _mentions(
    clauses: list[Clause], at: int, heads: list[Token], members: list[int]
) -> Iterator[Mention]:
    clause = clauses[at]
    tokens = [token for member in members for token in clauses[member].tokens]
    shared = details_of(tokens)
    places = shared.get("place", NOTHING)
    sided = len(shared.get("side", NOTHING)) > 1 or len(shared.get("grade", NOTHING)) > 1
    seen: set[str] = set()
    previous_end = -1
    for head in heads:
        details = shared
        if sided and len(heads) < 10:
            # A side before the word is its own: "left effusion compressing the right lung".
            lead = details_of([t for t in tokens if previous_end <= t.start <= head.start])
            own = {kind: lead[kind] for kind in ("side", "grade") if kind in lead}
            if not any(">" in side for side in shared.get("side", NOTHING)):
                details = shared | own
        previous_end = head.end if head.kind == "finding" else previous_end
        status = "absent" if head.kind == "denied" else clause.status
        if clause.normal and status in ASSERTED and _is_called_normal(clause, head):
            status = "absent"
        for condition in _conditions(head, places, clause):
            if condition in seen and not sided:
                continue
            seen.add(condition)
            if condition in _DATED_BY_PRIOR and _follows_prior(clause, head):
                details = details | {"change": details.get("change", NOTHING) | {"old"}}
            named = head.kind == "finding"
            yield Mention(
                condition, status, head.start, head.end, at, members, details, details, named
            )
    if clause.status in ASSERTED and seen & DEVICES and is_misplaced(seen, tokens):
        yield Mention(
            "malposition", clause.status, heads[0].start, heads[0].end, at, members, shared, shared
        )


def _conditions(head: Token, places: frozenset[str], clause: Clause) -> list[str]:
    if head.value not in _DEPENDS_ON_PLACE:
        return [head.value]
    near = [place for place in clause.values("place") if (head.value, place) in IN_PLACE]
    near = near or sorted(place for place in places if (head.value, place) in IN_PLACE)
    if head.value == "effusion" and {"pleura", "pericardium"} <= places:
        return ["effusion", "pericardial effusion"]
    if head.value in ("enlargement", "prominence") and places & {"artery", "hilum", "aorta"}:
        near = [place for place in near if place != "mediastinum"]
    return list(dict.fromkeys(IN_PLACE[head.value, place] for place in near)) or [head.value]


def _is_called_normal(clause: Clause, head: Token) -> bool:
    """ "Normal bowel gas" and "physiologic fluid" are no findings; "normal heart, mass" has one."""
    if any(token.value == "clear" and token.end + 1 == head.start for token in clause.tokens):
        return "verb" in clause.kinds or clause.joiner == "and"  # "Clear [of] airspace disease"
    if head.value in ("congestion", "prominence") and "verb" in clause.kinds:
        return True
    if head.value == "opacity" and not {"artery", "vein"}.isdisjoint(clause.values("place")):
        return clause.kinds.isdisjoint(("side", "zone", "quality"))  # Contrast, not a shadow.
    return head.value in ("gas", "fluid", "density", "curvature", "widening") and (
        clause.kinds.isdisjoint(("side", "grade", "size"))
    )


def _follows_prior(clause: Clause, head: Token) -> bool:
    ends = [token.end for token in clause.tokens if token.value in ("prior", "previous")]
    plain = clause.kinds.isdisjoint(("seen", "verb"))
    return any(end + 1 == head.start or (plain and end < head.start) for end in ends)


def _share_context(clauses: list[Clause], mentions: list[Mention]) -> None:
    """In "left basal opacity, likely atelectasis" the atelectasis is left and basal too."""
    asserted = [mention for mention in mentions if mention.status in ASSERTED]
    for before, mention in pairwise(asserted):
        clause = clauses[mention.clauses[0]]
        if before.context is mention.context:
            continue
        if clause.joiner == "break" and "means" not in clause.kinds and "maybe" not in clause.kinds:
            continue
        explains = clause.joiner in (
            "means",
            "which",
            "or",
            "versus",
        ) or not clause.kinds.isdisjoint(("means", "maybe"))
        kinds = set(DETAILS) if explains else {"side", "zone", "place", "change"}
        if "side" in mention.details and not explains:
            kinds = {"change"} if clause.joiner == "and" else set()
        inherited = {kind: before.context[kind] for kind in kinds if kind in before.context}
        mention.context = inherited | mention.details
        if "place" in inherited:
            mention.context["place"] = inherited["place"] | mention.detail("place")
    # "Atelectasis and effusion on the left"
    for mention, after in zip(asserted[-2::-1], asserted[:0:-1], strict=True):
        if (
            clauses[after.clause].joiner in ("and", "or", "versus")
            and "side" not in mention.context
        ):
            trailing = [
                token for token in clauses[after.clause].tokens if token.start > after.start
            ]
            where = details_of(trailing)
            mention.context = {
                k: where[k] for k in ("side", "zone", "place") if k in where
            } | mention.context


def regions(places: frozenset[str]) -> set[str]:
    return {REGION_OF[place] for place in places} - {"any"}
