"""Draft impressions with the champion, for synthetic reports that it has not seen."""

import textwrap

import radsum
from radsum.data.sample.reports import sample_reports

CT_AND_MR = [
    radsum.Report(
        id="ct",
        modality="CT",
        findings="The liver, spleen and pancreas are unremarkable. The appendix is dilated to 13 "
        "mm, with wall thickening and surrounding fat stranding. There is no free air or abscess. "
        "A 4 mm nonobstructing calculus lies in the lower pole of the left kidney.",
    ),
    radsum.Report(
        id="mr",
        modality="MR",
        findings="There is restricted diffusion in the left middle cerebral artery territory, in "
        "keeping with an acute infarct. No hemorrhage is seen. The ventricles are normal in size. "
        "The paranasal sinuses are clear.",
    ),
]


def show(label: str, text: str) -> None:
    print(textwrap.fill(f"{label + ':':<12}{text}", 100, subsequent_indent=" " * 12))


chest = [*sample_reports("structured", 2, seed=1), *sample_reports("narrative", 2, seed=1)]
reports = [*chest, *CT_AND_MR]

for report, row in zip(reports, radsum.summarize(reports), strict=True):
    show("Findings", report.findings)
    show("Impression", row["impression"])
    for sentence in row["review"]:
        show("To review", sentence["text"])
    show("Written by", f"the {row['source']} summarizer of version {row['model_version']}")
    print()
