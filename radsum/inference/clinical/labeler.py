"""The rule labeler: the 14 observations of a text, and each mention behind them."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from .lexicon import finding_record
from .mentions import Mention, find_mentions, regions, split_passages
from .observations import NO_FINDING, OBSERVATIONS, Label, Labels
from .scope import Status, split_phrases
from .terms import cached, terms

_LABEL_OF: dict[Status, Label] = {
    "present": "positive",
    "uncertain": "uncertain",
    "absent": "negative",
    "resolved": "negative",
}
_RANK = {"negative": 0, "uncertain": 1, "positive": 2}
_ORGANS = {"heart": "Cardiomegaly", "mediastinum": "Enlarged Cardiomediastinum"}
_SHARING = ("and", "comma", "colon", "or")
_ANYWHERE = frozenset({"Fracture", "Support Devices"})
_IN_LUNG = frozenset({"lung", "pleura"})
_NOT_LUNG = frozenset(
    {"bone", "joint", "soft tissue", "subcutaneous", "skin", "ventricle", "sinus"}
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
    name = "rules-4"

    def label(self, texts: Sequence[str]) -> list[Labels]:
        return [self._label(text) for text in texts]

    def mentions(self, text: str) -> list[ObservationMention]:
        """Offsets are into `text`."""
        return [
            found._replace(start=start + found.start, end=start + found.end)
            for start, end in split_passages(text)
            for found in _read(text[start:end])[0]
        ]

    def _label(self, text: str) -> Labels:
        labels: dict[str, Label] = {}
        diseased = False
        for start, end in split_passages(text):
            mentions, has_disease = _read(text[start:end])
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
    observation = _listed_as(mention)
    if observation in ("", NO_FINDING):
        return None
    if observation in _ANYWHERE or mention.anatomy & _IN_LUNG:
        return observation
    found = regions(mention.anatomy)
    is_elsewhere = (found and "chest" not in found) or mention.anatomy & _NOT_LUNG
    return None if is_elsewhere else observation


def _listed_as(mention: Mention) -> str:
    """No Finding is listed for what leaves that label standing, such as surgery or an artifact."""
    return (finding_record(mention.finding) or {}).get("observation", "")


@cached
def _read(sentence: str) -> tuple[tuple[ObservationMention, ...], bool]:
    """A sentence's observations, and whether it asserts any disease, one of the 14 or not."""
    mentions = find_mentions(sentence)
    found = [_describe(mention, name) for mention in mentions if (name := observation_of(mention))]
    named = {mention.observation for mention in found}
    organs = [organ for organ in _organs(sentence) if organ.observation not in named]
    diseased = any(organ.status == "uncertain" for organ in organs) or any(
        each.asserted and each.tier != "device" and _listed_as(each) != NO_FINDING
        for each in mentions
    )
    return tuple(sorted(found + organs, key=lambda mention: mention.start)), diseased


def _describe(mention: Mention, observation: str) -> ObservationMention:
    is_past = observation == "Pneumonia" and mention.asserted and "old" in mention.changes
    return ObservationMention(
        observation,
        "historical" if is_past else mention.status,
        mention.start,
        mention.end,
        "bilateral" if len(mention.sides) > 1 else min(mention.sides, default=None),
        tuple(sorted(mention.sizes)),
        " to ".join(sorted(mention.grades)) or None,
    )


def _organs(sentence: str) -> Iterator[ObservationMention]:
    """A normal heart or mediastinum is negative. One that is only "stable" is, as in CheXpert,
    uncertain: the words don't say whether it was enlarged before."""
    is_named = any(term.value in _ORGANS for term in terms(sentence))
    phrases = split_phrases(terms(sentence)) if is_named else []
    for at, phrase in enumerate(phrases):
        if phrase.tags.isdisjoint(_ORGANS) or phrase.tags & {"finding", "node"}:
            continue
        # The verdict may be shared: "heart and mediastinum are stable", "stable heart and hila".
        later = takewhile(lambda each: each.opener in _SHARING, phrases[at + 1 : at + 5])
        earlier = phrases[at - 1 : at] if phrase.opener in _SHARING else []
        near = [each for each in (phrase, *later, *earlier) if each.tags & {"normal", "stable"}]
        if near:
            own = [near[0], *(each for each in near if "anatomy" not in each.tags)]
            status: Status = "absent" if any("normal" in each.tags for each in own) else "uncertain"
            for _, value, start, end in phrase.terms:
                if value in _ORGANS:
                    yield ObservationMention(_ORGANS[value], status, start, end, None, (), None)
