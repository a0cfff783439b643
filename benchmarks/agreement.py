"""How often each fast decoder's best beam is that of `generate` in fp32, for the champion.

python -m benchmarks.agreement REPORTS SOURCE
"""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

from radsum.cli.output import print_table
from radsum.inference.backends.decoder import EMBEDDINGS_FILE, Decoder
from radsum.inference.backends.generator import SHARED_TOKENS_FILE
from radsum.inference.backends.settings import DecodingSettings
from radsum.inference.layout import SUMMARIZERS_FOLDER
from radsum.registry.models import fetch, resolve
from radsum.registry.store import Store

from . import stock
from .workload import reports, text

COUNT = 100


def with_every_token(exported: Path, texts: list[str]) -> list[str]:
    """Without the limit to shared and copied tokens, only int8 sets the decoder apart."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(exported, Path(scratch, "export"))
        special, tokens = 4, len(np.load(folder / EMBEDDINGS_FILE, mmap_mode="r"))
        np.save(folder / SHARED_TOKENS_FILE, np.arange(special, tokens))
        beams = Decoder(folder).decode(texts, DecodingSettings(margin=None))
        return [each[0].text for each in beams]


def main(path: Path, source: str) -> None:
    plain = [text(report) for report in reports(path)[:COUNT]]
    texts = [f" {each}" for each in plain]
    folder, store = stock.champion_summarizer(source), Store.open()
    model, tokenizer, _ = stock.bart(folder)
    exact = stock.generate(model, tokenizer, texts, **stock.SEARCH)

    @torch.no_grad()
    def log_probability(report: str, impression: str) -> float:
        inputs = tokenizer(report, text_target=f" {impression}", return_tensors="pt")
        return -model(**inputs.to(model.device)).loss.item() * inputs.labels.numel()

    exported = fetch(store, resolve(store, "champion")) / SUMMARIZERS_FOLDER / source
    found = {f"CTranslate2 {k}": stock.translator(folder, k)(texts) for k in ("float32", "int8")}
    found["radsum, every token"] = with_every_token(exported, plain)
    for margin in (None, DecodingSettings().margin):
        beams = Decoder(exported).decode(plain, DecodingSettings(margin=margin))
        found[f"radsum, margin {margin}"] = [each[0].text for each in beams]
    rows = []
    for name, outputs in found.items():
        gaps = [
            abs(log_probability(report, theirs) - log_probability(report, ours))
            for report, theirs, ours in zip(texts, exact, outputs, strict=True)
            if theirs != ours
        ]
        rows.append((name, len(texts) - len(gaps), statistics.median(gaps) if gaps else None))
    print_table(f"Of {len(texts)} reports", ["Decoder", "Agree", "Median gap in log p"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
