"""A report as parsed sentences. One that borrows its subject is read with the one before."""

from .clauses import ASSERTED
from .mentions import Sentence, parse
from .sentences import split_sentences

Span = tuple[int, int]

_LONGEST_PAIR = 400


def read_passages(text: str) -> list[tuple[Sentence, Span]]:
    passages: list[tuple[Sentence, Span]] = []
    for start, end in split_sentences(text):
        sentence = parse(text[start:end])
        if (
            passages
            and _lacks_subject(sentence)
            and (pair := _joined(text, passages[-1], start, end))
        ):
            passages[-1] = pair
        else:
            passages.append((sentence, (start, end)))
    return passages


def _lacks_subject(sentence: Sentence) -> bool:
    if not sentence.clauses:
        return False
    first = sentence.clauses[0]
    return not first.normal and first.kinds.isdisjoint(("finding", "unknown", "no"))


def _joined(
    text: str, earlier: tuple[Sentence, Span], start: int, end: int
) -> tuple[Sentence, Span] | None:
    """ "No right effusion. The left is moderate." as one sentence, if that finds a finding."""
    before, (opening, stop) = earlier
    if end - opening > _LONGEST_PAIR or all(each.status in ASSERTED for each in before.mentions):
        return None
    # The same length as the two, so that offsets still hold.
    head = before.text.rstrip(".!") + ";"
    first = text[start].lower() if text[start].isascii() and not head.isupper() else text[start]
    pair = parse(head.ljust(start - opening) + first + text[start + 1 : end])
    borrowed = any(c.frame and opening + c.start >= stop for c in pair.clauses)
    return (pair, (opening, end)) if borrowed else None
