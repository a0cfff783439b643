"""Turns round the comforting words that another word takes back.

"Not free of", "lack of resolution of" and "most of it has cleared" leave a finding standing.
"Not patent" and "barely aerated" are findings themselves.
"""

from .tokens import Token

_ABSENCES = frozenset({"none", "resolved", "gone"})
_REVERSIBLE = _ABSENCES | {"normal", "expected", "no"}
# Neutral when said of the body, but abnormal when denied.
_SHOULD_HAPPEN = frozenset(
    {"expanded", "inflated", "aerated", "aligned", "centered", "located", "seated", "continuous"}
    | {"fused", "united", "attached", "open", "reach", "pass", "passes", "passing"}
)
_FEEBLE = frozenset({"partial", "incomplete", "incompletely", "barely", "poorly", "less"})
_WEAKENS = _FEEBLE | {"not"}
_UNFINISHED = frozenset({"some", "further", "stable", "mild", "moderate", "failure", "attempted"})
_PORTIONS = frozenset({"most", "some", "much", "part", "portion", "component", "majority", "half"})
_BRIDGES = frozenset(
    {"of", "in", "a", "the", "well", "quite", "interval", "evidence", "significant"}
)
_LONGEST_BRIDGE = 3


def read_reversals(tokens: list[Token]) -> None:
    for at, token in enumerate(tokens):
        kind, value, _, _ = token
        if kind not in _REVERSIBLE and value not in _SHOULD_HAPPEN:
            continue
        before = _word_before(tokens, at)
        if kind == "expected":
            if any(each.value in _FEEBLE for each in tokens[max(at - 1, 0) : at + 2]):
                tokens[at] = token._replace(kind="finding", value="absence")  # "Enhances poorly"
        elif kind in _ABSENCES or value == "free of":
            if before is not None and _denies_absence(tokens[before], token):
                meaning = (
                    ("doubt", "not") if value in ("excluded", "ruled") else ("change", "unresolved")
                )
                tokens[before] = tokens[before]._replace(kind="change", value="unresolved")
                tokens[at] = Token(*meaning, token.start, token.end)
            elif kind == "resolved" and _is_of_a_portion(tokens[max(at - 12, 0) : at]):
                tokens[at] = token._replace(kind="change", value="better")
        elif kind != "no" and before is not None and _denies_health(tokens[before], token):
            tokens[before] = tokens[before]._replace(kind="filler", value="not")
            tokens[at] = token._replace(kind="finding", value="absence")


def _word_before(tokens: list[Token], at: int) -> int | None:
    """The nearest word that could qualify this one, past verbs and adverbs."""
    for before in range(at - 1, max(at - 2 - _LONGEST_BRIDGE, -1), -1):
        kind, value, _, _ = tokens[before]
        adverb = kind == "filler" and value.endswith("ly") and value not in _WEAKENS
        denied_verb = kind == "unknown" and before and tokens[before - 1].kind == "not"
        if not (adverb or denied_verb or kind == "verb" or value in _BRIDGES):
            return before
    return None


def _denies_absence(word: Token, cue: Token) -> bool:
    if word.kind == "not" or word.value == "not" or word[:2] == ("resolved", "no"):
        return True
    if cue.kind == "gone":
        return word.kind == "no" or word.value in _WEAKENS or word.value in _UNFINISHED
    return cue.kind == "resolved" and word.value in _WEAKENS


def _denies_health(word: Token, cue: Token) -> bool:
    if word.kind == "no":
        return cue.value in ("normal", "aerated") and word.end + 1 == cue.start
    return word.kind == "not" or word[:2] == ("resolved", "no") or word.value in _WEAKENS


def _is_of_a_portion(before: list[Token]) -> bool:
    for at in range(len(before) - 1, 0, -1):
        if before[at].kind in ("comma", "join", "break", "with"):
            return False
        if before[at].value == "of" and before[at - 1].value in _PORTIONS:
            return True
    return False
