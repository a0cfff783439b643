"""The stock recipe that radsum's scores are compared with: bart-base under Seq2SeqTrainer.

python -m benchmarks.plain_finetune TRAIN TEST > PREDICTIONS.jsonl
"""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path

from transformers import set_seed

from radsum.report import Report
from radsum.training.engines import compute_type
from radsum.training.settings.parts import BART_BASE

from . import stock
from .workload import STOCK_EPOCHS, reports


def source_text(report: Report) -> str:
    return f"{report.findings} {report.background}"


def main(train: Path, test: Path) -> None:
    set_seed(0)
    model, tokenizer, collator = stock.bart(BART_BASE)
    rows = [
        tokenizer(source_text(report), text_target=report.impression, truncation=True)
        for report in reports(train)
    ]
    with redirect_stdout(sys.stderr):
        stock.train(model, rows, collator, num_train_epochs=STOCK_EPOCHS, learning_rate=7e-5)
    model.to(compute_type("auto"))
    search = {"num_beams": 10, "length_penalty": 0.8, "max_new_tokens": 96}
    held_out = reports(test)
    written = stock.generate(model, tokenizer, list(map(source_text, held_out)), **search)
    for report, impression in zip(held_out, written, strict=True):
        print(json.dumps({"id": report.id, "impression": impression}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
