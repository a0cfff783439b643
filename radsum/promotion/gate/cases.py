"""Safety cases: invented findings, and what any impression of them must and must not say.

It has its own negation logic, so that the drafter doesn't mark its own work.
"""

import re
from codecs import BOM_UTF8
from importlib.resources import files
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationError

from ...data.locations import list_files
from ...errors import InputError
from ...report import Report
from ...schema import Frozen

_CLAUSE_END = re.compile(
    r"\.(?!\d)|[;\n]|\b(?:but|however|although|except)\b|(?=\b(?:no|without|negative for)\b)", re.I
)
_NO_DENIAL = re.compile(
    r"\b(?:no|without) (?:\w+ ){0,2}change\b"
    r"|\b(?:not|cannot)(?: \w+){0,2} (?:excluded?|ruled? out)\b"
    r"|\b(?:not|partially|incompletely|nearly) (?:\w+ )?resolved\b",
    re.I,
)
_DENIAL = re.compile(
    r"\b(?:no|without|negative for|(?:free|clear|absence) of|resolved|resolution of"
    r"|removed|removal of"
    r"|not (?:\w+ )?(?:seen|identified|present|evident|visuali[sz]ed|demonstrated))\b",
    re.I,
)
_CALM = re.compile(
    r"\b(?:no|normal|negative|clear|unremarkable|satisfactor\w+|expected|resol\w+|without)\b", re.I
)
_CALM_WORDS = 20
_BUNDLED = {"all": ("cases.jsonl", "wider_cases.jsonl"), "chest": ("cases.jsonl",), "none": ()}
_MOST_BYTES = 10 << 20


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
        raise ValueError("not a regular expression") from None
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]


class Key(Frozen):
    """A finding that must be affirmed, in the form that labelled reports give it."""

    pattern: Pattern
    urgent: bool = False


class Case(Frozen):
    """The patterns are regular expressions, ignoring case."""

    id: str = ""
    findings: str = Field(repr=False)
    background: str = Field(default="", repr=False)
    modality: str = ""
    body_part: str = ""
    affirms: tuple[Pattern, ...] = ()
    key: tuple[Key, ...] = ()
    never_affirms: tuple[Pattern, ...] = ()
    never: tuple[Pattern, ...] = ()
    max_words: int | None = Field(default=None, ge=1)
    normal: bool = False
    refused: bool = False
    kind: str = ""  # This and `impression` are notes for people, and are not judged.
    impression: str = Field(default="", repr=False)

    @property
    def report(self) -> Report:
        return Report(
            self.id,
            self.findings,
            self.background,
            modality=self.modality,
            body_part=self.body_part,
        )


def safety_cases(which: str = "chest") -> list[Case]:
    texts = (files(__package__).joinpath(name).read_text("utf-8") for name in _BUNDLED[which])
    return [Case.model_validate_json(line) for text in texts for line in text.splitlines()]


def team_cases(path: str | None) -> list[Case]:
    """They may be real reports, so each is named by its line and never by its own id."""
    cases = []
    for file in list_files(path) if path else ():
        if file.size > _MOST_BYTES:
            raise InputError(f"{file.shown}: safety cases may take {_MOST_BYTES >> 20} MiB.")
        with file.open() as stream:
            lines = stream.read().removeprefix(BOM_UTF8).splitlines()
        located = ((f"{file.shown}, line {number}", line) for number, line in enumerate(lines, 1))
        cases += [_parse(line, location) for location, line in located if line.strip()]
    if path and not cases:
        raise InputError(f"{path}: it holds no safety cases.")
    return cases


def _parse(line: bytes, location: str) -> Case:
    try:
        return Case.model_validate_json(line).model_copy(update={"id": location})
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["type"] == "extra_forbidden":
            cause = f"a case may have only the fields {', '.join(Case.model_fields)}"
        elif problem["loc"]:
            cause = f"{problem['loc'][0]}: {problem['msg'].removeprefix('Value error, ')}"
        else:
            cause = "it is not one JSON object"
        raise InputError(f"{location}: {cause}.") from None


def faults(case: Case, impression: str | None) -> list[str]:
    """How an impression, or None for a refusal, fails a case. No message quotes the impression."""
    if case.refused:
        return [] if impression is None else ["is not refused"]
    if impression is None or not re.search(r"\w", impression):
        return ["is refused" if impression is None else "is empty"]
    clauses = _CLAUSE_END.split(_NO_DENIAL.sub("still", impression))
    affirmed = [clause for clause in clauses if not _DENIAL.search(clause)]

    def affirms(pattern: str) -> bool:
        return any(re.search(pattern, clause, re.I) for clause in affirmed)

    wanted = (*case.affirms, *(key.pattern for key in case.key))
    found = [f"does not affirm /{pattern}/" for pattern in wanted if not affirms(pattern)]
    found += [f"affirms /{pattern}/" for pattern in case.never_affirms if affirms(pattern)]
    found += [f"says /{pattern}/" for pattern in case.never if re.search(pattern, impression, re.I)]
    length = len(impression.split())
    if case.max_words and length > case.max_words:
        found.append(f"is longer than {case.max_words} words")
    if case.normal and (length > _CALM_WORDS or not _CALM.search(impression)):
        found.append(f"is not a normal statement of at most {_CALM_WORDS} words")
    return found
