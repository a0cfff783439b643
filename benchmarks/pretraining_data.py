"""How gap-sentence selection compares with rouge-score, and how corpus preparation scales.

python -m benchmarks.pretraining_data [MEGABYTES ...]
"""

import json
import resource
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path

from radsum.data.sample.reports import sample_reports
from radsum.training.batching.rows import write_rows
from radsum.training.objectives.corruption import central_sentences
from radsum.training.objectives.windows import windows

LINES = [report.findings for report in sample_reports("narrative", 2000, 0)]


def compare_selection() -> None:
    from . import stock

    found = list(windows("\n".join(LINES), 1000))[:40]
    seconds, choices = [], []
    for select in (stock.central_sentences, central_sentences):
        select(found[0], 1)
        started = time.process_time()
        choices.append([select(sentences, len(sentences) // 3) for sentences in found])
        seconds.append(time.process_time() - started)
    print(f"selection: {seconds[0] / seconds[1]:.0f}x faster, same: {choices[0] == choices[1]}")


def prepare_corpus(megabytes: int) -> str:
    """From a text file, through the workspace, to the windows that training reads."""
    from radsum.data.corpus import HeldOut, corpus_documents
    from radsum.data.dataset import load_corpus
    from radsum.data.locations import list_files
    from radsum.data.sample.reports import sample_sources
    from radsum.data.settings import DataSettings
    from radsum.data.snapshot import store_lines
    from radsum.storage.workspace import FolderWorkspace

    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch, "corpus.txt")
        with corpus.open("w") as file:
            for number, line in enumerate(cycle(LINES), 1):
                file.write(f"Note {number}. {line}\n" + ("" if number % 8 else "\n"))
                if number % 1000 == 0 and file.tell() > megabytes * 1e6:
                    break
        workspace = FolderWorkspace(Path(scratch, "workspace"))
        settings = DataSettings(sources=sample_sources(), corpus=(str(corpus),))
        started = time.process_time()
        held_out = HeldOut(sample_reports("structured", 200, 0), settings)
        kept = corpus_documents(
            list_files(str(corpus)), settings.read, held_out, lambda _: False, Counter()
        )
        lines = (json.dumps(document).encode() + b"\n" for document in kept)
        documents = load_corpus(workspace, store_lines(lines, workspace, Path(scratch)))
        rows = (window for document in documents for window in windows(document, 1000))
        count = write_rows(Path(scratch, "rows.jsonl"), rows)
        seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{megabytes} MB: {count} windows, {seconds:.1f} CPU s, peak {peak:.0f} MB"


if __name__ == "__main__":
    for size in map(int, sys.argv[1:]):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
            print(fresh_process.submit(prepare_corpus, size).result(), flush=True)
    compare_selection()
