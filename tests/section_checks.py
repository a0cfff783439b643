"""What must hold of the section parser for any text. Run as a script, it fuzzes for CPU seconds."""

import random
import sys
import time

from radsum.cleaning import clean_text
from radsum.data.cells.identifiers import mask_identifiers
from radsum.data.cells.status import status_in_text
from radsum.data.sample.reports import SAMPLE_SIZES, sample_reports
from radsum.data.sections.parser import split_sections

PIECES = (
    *("FINDINGS", "findings", "Impression", "OPINION", "conclusion", "History", "COMPARISON"),
    *("ADDENDUM", "FINAL REPORT", "Recommendation", "MRN", "LUNGS", "Signed by", "Dr. Roe"),
    *("A. Roe, MD", "electronically signed", "left effusion", "No", "1. ", "[**", "**]", "XXXX"),
    *(":", ": ", ". ", " ", " - ", "\n", "\n", "\n\n", "\r\n", "\r", "\t", "**", "#", "-----"),
    *("_" * 14, "\x00", "\u2028", "\u0130", "\u017f", "\xa0", "Result", "called to", "Page 1 of 2"),
    *("\\n", "<br>", "555-0100", ", ", "(", "I"),
)
BOILERPLATE = (
    "Electronically signed by Lena Ruiz, MD",
    "Reviewed by Dr. Ruiz",
    "Discussed with Dr. Lena Ruiz at 14:05",
    "I, Lena Ruiz, MD, have reviewed the images",
    "Attending: Lena Ruiz",
    "Page 2 of 3",
)


def check_partition(text):
    """Each character lies in one statement, and nothing hides in a heading."""
    cut = split_sections(text)
    assert "".join(each.gap + each.text for each in cut.statements) == cut.source.rstrip()
    assert all(len(each.text) < 350 for each in cut.statements if each.heading)
    for section in ("findings", "impression", "addendum"):
        kept = "".join(each.kept for each in cut.statements if each.section == section)
        assert "".join(kept.split()) == "".join(cut.text(section).split())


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
        section(rng.choice(("findings", "results")), report.findings),
        section(rng.choice(("impression", "conclusion", "opinion")), report.impression),
        rng.choice(("", "Electronically signed by A. Roe, MD", "Dictated by: Roe")),
        rng.choice(("", section("addendum", "The ward was told."))),
    ]
    cut = split_sections(gap.join(parts))
    assert clean_text(cut.text("findings")).split() == report.findings.split()
    assert clean_text(cut.text("impression")).split() == report.impression.split()


def check_boilerplate_keeps_findings(seed):
    """Wherever a sign-off stands among findings, the name goes and each finding stays."""
    rng = random.Random(seed)
    finding = rng.choice(("a right pneumothorax", "free air", "situs inversus", "a 9 mm nodule"))
    pieces = [rng.choice(BOILERPLATE), rng.choice(("There is ", "there is ")) + finding]
    joint = rng.choice((": ", ". ", "\n", "\n\n", ", ", " - ", "; "))
    text = f"FINDINGS: Heart normal.\n{joint.join(rng.sample(pieces, 2))}.\nIMPRESSION: As above."
    findings = split_sections(text).text("findings")
    assert finding in findings, text
    assert "Ruiz" not in findings, text


def fuzz(seconds):
    rng, cases, slowest = random.Random(0), 0, 0.0
    while (started := time.process_time()) < seconds:
        pieces = [
            rng.choice(PIECES) if rng.random() < 0.95 else chr(rng.randrange(0x2100))
            for _ in range(rng.choice((3, 10, 40, 200)))
        ]
        text = "".join(pieces)
        if cases % 500 == 0:  # A short pattern, repeated up to the size limit.
            text = ("".join(pieces[: rng.randint(1, 4)]) * 100_000)[:100_000]
        try:
            check_partition(text)
            clean_text(mask_identifiers(text))
            status_in_text(text)
            check_round_trip(cases)
            check_boilerplate_keeps_findings(cases)
        except Exception:
            print(f"case {cases}: {text[:400]!r}")
            raise
        cases, slowest = cases + 1, max(slowest, time.process_time() - started)
    print(f"{cases:,} random texts and as many composed reports; slowest {slowest:.2f} s")


if __name__ == "__main__":
    fuzz(float(sys.argv[1]))
