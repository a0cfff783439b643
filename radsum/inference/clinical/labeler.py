"""The rule labeler: the 14 observations of a text, and each mention behind them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from .clauses import ASSERTED, Status
from .conditions import CONDITIONS
from .mentions import NOTHING, Mention, Sentence, regions
from .observations import NO_FINDING, OBSERVATIONS, Label, Labels
from .passages import read_passages

_LABEL_OF: dict[Status, Label] = {
    "present": "positive",
    "uncertain": "uncertain",
    "absent": "negative",
    "resolved": "negative",
}
_RANK = {"negative": 0, "uncertain": 1, "positive": 2}
_NORMAL_ORGAN = {"heart": "Cardiomegaly", "mediastinum": "Enlarged Cardiomediastinum"}
_ANYWHERE = frozenset({"Fracture", "Support Devices"})
_NOT_LUNG = frozenset(
    {"bone", "joint", "soft tissue", "subcutaneous", "vertebra", "ventricle", "sinus"}
)
_IN_LUNG = frozenset({"lung", "pleura"})
# These leave No Finding standing.
_NOT_DISEASE = frozenset(
    {"tube", "catheter", "pacemaker", "device", "surgery", "artifact", "low volumes", "crowding"}
)


class ObservationMention(NamedTuple):
    observation: str
    status: Status
    start: int
    end: int
    side: str | None  # left, right or bilateral
    sizes: tuple[str, ...]  # Lengths are in millimetres: "14 mm".
    severity: str | None


class RuleLabeler:
    name = "rules-3"

    def label(self, texts: Sequence[str]) -> list[Labels]:
        return [self._label(text) for text in texts]

    def mentions(self, text: str) -> list[ObservationMention]:
        """Offsets are into `text`."""
        return [
            found._replace(start=start + found.start, end=start + found.end)
            for sentence, (start, _) in read_passages(text)
            for found in _read(sentence)[0]
        ]

    def _label(self, text: str) -> Labels:
        labels: dict[str, Label] = {}
        diseased = False
        for sentence, _ in read_passages(text):
            mentions, has_disease = _read(sentence)
            diseased |= has_disease
            for mention in mentions:
                label = _LABEL_OF.get(mention.status)
                if label and _RANK[label] >= _RANK[labels.get(mention.observation, "negative")]:
                    labels[mention.observation] = label
        if not diseased:
            labels[NO_FINDING] = "positive"
        return {name: labels[name] for name in OBSERVATIONS if name in labels}


def observation_of(mention: Mention) -> str | None:
    """Which of the 14 a mention is. A liver mass or a knee effusion is none of them."""
    condition = CONDITIONS.get(mention.condition)
    if condition is None or condition.observation is None:
        return None
    places = mention.context.get("place", NOTHING)
    if condition.observation in _ANYWHERE or places & _IN_LUNG:
        return condition.observation
    found = regions(places)
    if (found and "chest" not in found) or (places & _NOT_LUNG and not found):
        return None
    return condition.observation


@lru_cache(maxsize=1 << 14)
def _read(sentence: Sentence) -> tuple[tuple[ObservationMention, ...], bool]:
    """A sentence's observations, and whether it asserts any disease, one of the 14 or not."""
    found = [
        _describe(mention, name)
        for mention in sentence.mentions
        if (name := observation_of(mention))
    ]
    named = {mention.observation for mention in found}
    organs = [organ for organ in _organs(sentence) if organ.observation not in named]
    found += organs
    diseased = any(organ.status == "uncertain" for organ in organs) or any(
        mention.status in ASSERTED and mention.condition not in _NOT_DISEASE
        for mention in sentence.mentions
    )
    return tuple(sorted(found, key=lambda mention: mention.start)), diseased


def _describe(mention: Mention, observation: str) -> ObservationMention:
    sides = mention.context.get("side", NOTHING)
    status = mention.status
    if observation == "Pneumonia" and status in ASSERTED and "old" in mention.detail("change"):
        status = "historical"
    return ObservationMention(
        observation,
        status,
        mention.start,
        mention.end,
        "bilateral" if len(sides) > 1 else min(sides, default=None),
        tuple(sorted(mention.context.get("size", NOTHING))),
        " to ".join(sorted(mention.detail("grade"))) or None,
    )


def _organs(sentence: Sentence) -> Iterator[ObservationMention]:
    """A normal heart or mediastinum is negative. One that is only "stable" is, as in CheXpert,
    uncertain: the words don't say whether it was enlarged before."""
    has_normal = any(clause.normal for clause in sentence.clauses)
    described = {mention.clause for mention in sentence.mentions}
    for at, clause in enumerate(sentence.clauses):
        status: Status = "absent"
        if not clause.normal:
            # In "the heart and mediastinum are stable" the word comes a clause later.
            shares = [each for each in sentence.clauses[at + 1 : at + 2] if each.joiner == "and"]
            stable = any("stable" in each.values("change") for each in (clause, *shares))
            if has_normal or at in described or not stable:
                continue
            status = "uncertain"
        for token in clause.tokens:
            if token.kind == "place" and token.value in _NORMAL_ORGAN:
                name = _NORMAL_ORGAN[token.value]
                yield ObservationMention(name, status, token.start, token.end, None, (), None)
