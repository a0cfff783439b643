"""A report's sentences, each with what the reader and the rules make of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from .clinical.mentions import Mention, find_mentions
from .read import Reading
from .split import Sentence
from .text.content import tells_of_the_past

_CORRECTS = re.compile(
    r"\b(?:correct(?:ion|ed)|errat|error|erroneous|incorrect|mistak|should (?:read|be|have)|typo"
    r"|rather than|instead|actually|in fact|not (?:on |in )?the|is (?:on|in|at) the)",
    re.I,
)
_ADDS = re.compile(
    r"\b(?:also|(?:an)?other|addition\w*|further|second|else\w*|too|as well)\b", re.I
)
_DETAILS = ("sides", "levels", "zones", "anatomy", "sizes", "grades", "changes", "qualities")
_CAN_HEAL = frozenset({"fracture", "injury", "nodule", "adenopathy", "infection", "infarct"})

# Thresholds on the reader's probabilities.
LIKELY = 0.5  # The reader's own verdict.
POSSIBLE = 0.25  # Enough that a line must keep the sentence's own words.
_URGENT_THOUGH_SETTLED = 0.8
_SURELY_MINOR = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Passage:
    sentence: Sentence
    reading: Reading

    @property
    def text(self) -> str:
        return self.sentence.with_heading

    @cached_property
    def findings(self) -> tuple[Mention, ...]:
        """Those that the rules find named and not plainly denied."""
        return tuple(mention for mention in find_mentions(self.text) if mention.asserted)

    @cached_property
    def names_serious(self) -> bool:
        """The rules' second opinion. Only a healed or calcified one may be a minor finding."""
        # The reader can tell that "was not there last year" denies nothing.
        overruled = not self.findings and self.reading.significant >= LIKELY
        named = find_mentions(self.text) if overruled else self.findings
        return any(each.tier == "serious" and not self._has_healed(each) for each in named)

    @cached_property
    def tells_of_the_past(self) -> bool:
        return tells_of_the_past(self.text)

    @property
    def is_significant(self) -> bool:
        return self.reading.significant >= LIKELY or self.names_serious

    @property
    def is_incidental(self) -> bool:
        """By the rules: it names only such things as wear and old scars."""
        return bool(self.findings) and all(each.tier == "incidental" for each in self.findings)

    @property
    def is_in_plain_words(self) -> bool:
        """Whether the rules know no name for what the reader found."""
        named = any(each.tier not in ("incidental", "device") for each in self.findings)
        return not self.findings or (self.reading.significant >= POSSIBLE and not named)

    @property
    def is_quiet(self) -> bool:
        """Whether "no acute finding" can be said beside it."""
        if not self.findings:
            return self.reading.significant < _SURELY_MINOR
        pressing = [each for each in self.findings if each.tier in ("serious", "acute")]
        return (
            not self.is_in_plain_words
            and self.reading.urgent < (_URGENT_THOUGH_SETTLED if pressing else LIKELY)
            and all(each.changes & {"old", "stable"} or self._has_healed(each) for each in pressing)
            and not any(each.changes & {"new", "worse", "acute"} for each in self.findings)
        )

    @property
    def corrects(self) -> bool:
        denies = any(each.status == "absent" for each in find_mentions(self.text))
        return self.sentence.in_addendum and (denies or bool(_CORRECTS.search(self.text)))

    def _has_healed(self, mention: Mention) -> bool:
        if mention.changes & {"new", "worse", "acute"} or mention.finding not in _CAN_HEAL:
            return False
        is_granuloma = any(each.finding == "granuloma" for each in self.findings) and (
            self.reading.urgent < LIKELY
        )
        return "old" in mention.changes or "calcified" in mention.qualities or is_granuloma


def read_passages(sentences: Sequence[Sentence], readings: Mapping[str, Reading]) -> list[Passage]:
    return [Passage(each, readings[each.with_heading]) for each in sentences]


def corrections(passages: Sequence[Passage]) -> dict[Passage, list[Passage]]:
    """Each correcting sentence of an addendum, with the sentences that it wholly replaces."""
    found = {}
    for later in passages:
        if later.corrects:
            replaced = [
                each
                for each in passages
                if not each.sentence.in_addendum
                and each.findings
                and all(_is_corrected(mention, later) for mention in each.findings)
            ]
            # Of two sentences on one kind of finding, it can't be told which was wrong.
            if replaced or _CORRECTS.search(later.text):
                found[later] = replaced if len(replaced) == 1 else []
    return found


def _is_corrected(earlier: Mention, later: Passage) -> bool:
    """Whether the addendum contradicts it. "No other fracture" and "no large effusion" don't."""
    if _ADDS.search(later.text):
        return False
    for each in find_mentions(later.text):
        pairs = [(getattr(each, kind), getattr(earlier, kind)) for kind in _DETAILS]
        if each.finding != earlier.finding:
            continue
        if each.asserted and any(new and old and new != old for new, old in pairs):
            return True
        if each.status == "absent" and all(new <= old for new, old in pairs):
            return True
    return False
