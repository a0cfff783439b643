"""The stock recipe that radsum is compared with: bart-base under Seq2SeqTrainer.

python benchmarks/plain_finetune.py TRAIN.json TEST.json PREDICTIONS.jsonl
"""

import argparse
import json
import tempfile
from pathlib import Path

import torch
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    DataCollatorForSeq2Seq,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    set_seed,
)

BASE_MODEL = "facebook/bart-base"


def source_text(report: dict[str, str]) -> str:
    return f"{report['findings']} {report['background']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "test", "predictions"):
        parser.add_argument(name, type=Path)
    paths = parser.parse_args()

    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(BASE_MODEL)
    model = AutoModelForSeq2SeqLM.from_pretrained(BASE_MODEL)
    examples = [
        tokenizer(source_text(report), text_target=report["impression"], truncation=True)
        for report in json.loads(paths.train.read_text())
    ]
    with tempfile.TemporaryDirectory() as scratch:
        arguments = Seq2SeqTrainingArguments(
            scratch,
            num_train_epochs=6,
            learning_rate=7e-5,
            per_device_train_batch_size=16,
            train_sampling_strategy="group_by_length",
            optim="adamw_torch_fused",
            bf16=True,
            use_cpu=not torch.cuda.is_available(),
            save_strategy="no",
            logging_steps=25,
            disable_tqdm=True,
            report_to="none",
        )
        collator = DataCollatorForSeq2Seq(tokenizer, model)
        Seq2SeqTrainer(model, arguments, train_dataset=examples, data_collator=collator).train()

    model.eval().to(torch.bfloat16)
    reports = sorted(json.loads(paths.test.read_text()), key=lambda r: len(source_text(r)))
    with paths.predictions.open("w") as output:
        for start in range(0, len(reports), 8):
            batch = reports[start : start + 8]
            inputs = tokenizer(list(map(source_text, batch)), padding=True, return_tensors="pt")
            tokens = model.generate(
                **inputs.to(model.device), num_beams=10, length_penalty=0.8, max_new_tokens=96
            )
            texts = tokenizer.batch_decode(tokens, skip_special_tokens=True)
            for report, text in zip(batch, texts, strict=True):
                print(json.dumps({"id": report["study_id"], "impression": text}), file=output)


if __name__ == "__main__":
    main()
