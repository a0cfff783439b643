"""Draft impressions with the champion, for synthetic reports that it has not seen."""

import textwrap

import radsum
from radsum.data.sample.reports import sample_reports

reports = [*sample_reports("structured", 3, seed=1), *sample_reports("narrative", 3, seed=1)]

for report, row in zip(reports, radsum.summarize(reports), strict=True):
    print(textwrap.fill(f"Findings:   {report.findings}", 100, subsequent_indent=" " * 12))
    print(textwrap.fill(f"Impression: {row['impression']}", 100, subsequent_indent=" " * 12))
    print(f"Written by: the {row['source']} summarizer of version {row['model_version']}\n")
