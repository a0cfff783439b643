"""What must hold of the section parser for any text. Run as a script, it fuzzes for CPU seconds."""

import random
import sys
import time

from radsum.cleaning import clean_text
from radsum.data.sample.reports import SAMPLE_SIZES, sample_reports
from radsum.data.sections import section_texts, split_sections

PIECES = (
    *("FINDINGS", "findings", "Impression", "OPINION", "conclusion", "History", "COMPARISON"),
    *("ADDENDUM", "FINAL REPORT", "Recommendation", "MRN", "LUNGS", "Signed by", "Dr. Roe"),
    *("A. Roe, MD", "electronically signed", "left effusion", "No", "1. ", "[**", "**]", "XXXX"),
    *(":", ": ", ". ", " ", " - ", "\n", "\n", "\n\n", "\r\n", "\r", "\t", "**", "#", "-----"),
    *("_" * 14, "\x00", "\u2028", "\u0130", "\u017f", "\xa0"),
)


def check_partition(text):
    sections = split_sections(text)
    assert "".join(text[each.start : each.end] for each in sections) == text
    assert all(each.start <= each.body <= each.end for each in sections)
    # Nothing hides in a header, and each body comes out under its kind.
    assert all(each.body - each.start < 80 for each in sections if each.kind != "rule")
    texts = section_texts(text)
    for each in sections:
        assert text[each.body : each.end].strip() in texts.get(each.kind, "")


def check_round_trip(seed):
    """A report in a random dress gives back every word of its findings and impression."""
    rng = random.Random(seed)
    report = sample_reports(rng.choice(list(SAMPLE_SIZES)), 1, seed)[0]
    case = rng.choice((str.upper, str.lower, str.title))
    line_end = rng.choice(("\n", "\r\n"))
    gap = rng.choice((" ", line_end, line_end * 2, f"{line_end} {line_end} "))

    def section(header, body):
        wrapped = "".join(word + (line_end if rng.random() < 0.1 else " ") for word in body.split())
        return f"{case(header)}:{rng.choice((' ', '  ', line_end))}{wrapped.strip()}"

    parts = [
        section(rng.choice(("indication", "clinical history")), "Cough."),
        section("findings", report.findings),
        section(rng.choice(("impression", "conclusion", "opinion")), report.impression),
        rng.choice(("", "Electronically signed by A. Roe, MD", "Dictated by: Roe")),
        rng.choice(("", section("addendum", "The ward was told."))),
    ]
    texts = section_texts(gap.join(parts))
    assert clean_text(texts["findings"]).split() == report.findings.split()
    assert clean_text(texts["impression"]).split() == report.impression.split()


def fuzz(seconds):
    rng, cases, slowest = random.Random(0), 0, 0.0
    while (started := time.process_time()) < seconds:
        pieces = [
            rng.choice(PIECES) if rng.random() < 0.95 else chr(rng.randrange(0x2100))
            for _ in range(rng.choice((3, 10, 40, 200)))
        ]
        text = "".join(pieces)
        if cases % 2000 == 0:  # A short pattern, repeated up to the size limit.
            text = ("".join(pieces[: rng.randint(1, 4)]) * 100_000)[:100_000]
        try:
            check_partition(text)
            clean_text(text)
            check_round_trip(cases)
        except Exception:
            print(f"case {cases}: {text[:400]!r}")
            raise
        cases, slowest = cases + 1, max(slowest, time.process_time() - started)
    print(f"{cases:,} random texts and as many composed reports; slowest {slowest:.2f} s")


if __name__ == "__main__":
    fuzz(float(sys.argv[1]))
