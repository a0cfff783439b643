"""The peers: each job as its library's own documentation would have it done, at its best."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
import transformers
from rouge_score.rouge_scorer import RougeScorer
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from radsum.inference.backends.settings import DecodingSettings
from radsum.inference.clinical.observations import OBSERVATIONS
from radsum.registry.models import champion, fetch
from radsum.registry.store import Store
from radsum.steps.train_summarizer import summarizer_name
from radsum.training.engines import compute_type
from radsum.training.objectives.corruption import Corruptor, Window
from radsum.training.settings.parts import PretrainSettings

from .workload import LONG_WINDOW_BATCH, SOURCE, Timing, Workload, reports, text, timed

transformers.logging.disable_progress_bar()

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
DECODING = DecodingSettings(max_tokens=64)  # About what the Indiana impressions need.
SEARCH = {
    "num_beams": DECODING.beams,
    "length_penalty": DECODING.length_penalty,
    "no_repeat_ngram_size": DECODING.no_repeat_ngram,
    "max_new_tokens": DECODING.max_tokens + 1,
    "early_stopping": True,
}


def train(model: Any, rows: Sequence[Any], collator: Any, **changes: Any) -> float:
    """The seconds that it took."""
    kind = "Seq2Seq" if model.config.is_encoder_decoder else ""
    best = {
        "num_train_epochs": 1,
        "per_device_train_batch_size": 16,
        "train_sampling_strategy": "group_by_length",
        "optim": "adamw_torch_fused",
        "bf16": compute_type("auto") == torch.bfloat16,
        "use_cpu": DEVICE == "cpu",
        "save_strategy": "no",
        "disable_tqdm": True,
        "report_to": "none",
    }
    with tempfile.TemporaryDirectory() as scratch:
        arguments = getattr(transformers, f"{kind}TrainingArguments")(scratch, **best | changes)
        trainer = getattr(transformers, f"{kind}Trainer")
        return timed(trainer(model, arguments, train_dataset=rows, data_collator=collator).train)


def bart(name: str | Path) -> tuple[Any, Any, Any]:
    model = AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(name)
    return model, tokenizer, transformers.DataCollatorForSeq2Seq(tokenizer, model)


def fine_tune(work: Workload) -> Timing:
    model, tokenizer, collator = bart(work.bart)
    rows = [tokenizer(source, text_target=target) for source, target in work.pairs()]
    return Timing(len(rows), train(model, rows, collator))


def central_sentences(sentences: Sequence[str], count: int) -> list[int]:
    scorer = RougeScorer(["rouge1"])
    scores = [
        scorer.score(" ".join([*sentences[:index], *sentences[index + 1 :]]), one)["rouge1"]
        for index, one in enumerate(sentences)
    ]
    ranked = sorted(range(len(scores)), key=lambda index: -round(scores[index].fmeasure, 12))
    return sorted(ranked[:count])


def pretrain(work: Workload, *, long: bool) -> Timing:
    """Windows are corrupted first, so that the trainer can group them by length."""
    model, tokenizer, collator = bart(work.bart)
    corruptor = Corruptor(PretrainSettings(), tokenizer.mask_token_id)
    room, windows, rows = model.config.max_position_embeddings - 2, work.windows(long=long), []

    def corrupt() -> None:
        for index, sentences in enumerate(windows):
            random = np.random.default_rng([0, 0, index])
            tokens = tokenizer([f" {one}" for one in sentences], add_special_tokens=False).input_ids
            pair = corruptor.apply(corruptor.pick(random), Window(sentences, tokens), random)
            source, target = (
                [tokenizer.bos_token_id, *part[:room], tokenizer.eos_token_id] for part in pair
            )
            rows.append({"input_ids": source, "labels": target})

    with patch("radsum.training.objectives.corruption.central_sentences", central_sentences):
        seconds = timed(corrupt)
    size = {"per_device_train_batch_size": LONG_WINDOW_BATCH} if long else {}
    seconds += train(model, rows, collator, **size)
    return Timing(sum(len(part) for row in rows for part in row.values()), seconds)


pretrain_short, pretrain_long = partial(pretrain, long=False), partial(pretrain, long=True)


def train_predictor(work: Workload) -> Timing:
    tokenizer = AutoTokenizer.from_pretrained(work.encoder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        work.encoder, num_labels=len(OBSERVATIONS), problem_type="multi_label_classification"
    )
    rows = [
        {**tokenizer(source, truncation=True, max_length=256), "labels": [*map(float, flags)]}
        for source, flags in work.labelled()
    ]
    return Timing(len(rows), train(model, rows, transformers.DataCollatorWithPadding(tokenizer)))


def generate(model: Any, tokenizer: Any, texts: Sequence[str], **options: Any) -> list[str]:
    """The best beams, in the order of `texts`."""
    model.eval().to(DEVICE)
    order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
    size, written = 16 if DEVICE == "cpu" else 128, {}
    for start in range(0, len(order), size):
        indices = order[start : start + size]
        inputs = tokenizer([texts[index] for index in indices], padding=True, return_tensors="pt")
        tokens = model.generate(**inputs.to(DEVICE), **options)
        outputs = tokenizer.batch_decode(tokens, skip_special_tokens=True)
        written.update(zip(indices, outputs, strict=True))
    return [written[index].strip() for index in range(len(texts))]


def champion_summarizer(source: str = SOURCE) -> Path:
    store = Store.open()
    part = champion(store, summarizer_name(source))
    assert part, "The DAG promoted no model."
    return fetch(store, part)


def summarize_by_generate(work: Workload) -> Timing:
    model, tokenizer, _ = bart(champion_summarizer())
    model.to(compute_type("auto"))
    texts = [f" {text(report)}" for report in reports(work.test)]
    generate(model, tokenizer, texts[:2], **SEARCH)
    # As long as radsum lets this source's impressions be.
    lengths = [len(tokenizer.tokenize(report.impression)) for report in reports(work.train)]
    search = SEARCH | {"max_new_tokens": int(np.quantile(lengths, 0.995)) + 3}
    return Timing(len(texts), timed(lambda: generate(model, tokenizer, texts, **search)))


def translator(folder: Path, quantization: str) -> Callable[[Sequence[str]], list[str]]:
    import ctranslate2

    model, tokenizer, _ = bart(folder)
    model.config.normalize_before = False  # The converter reads this field, which BART dropped.
    converter = ctranslate2.converters.TransformersConverter(str(folder))
    with tempfile.TemporaryDirectory() as out, patch.object(converter, "load_model") as load:
        load.return_value = model
        converter.convert(out, quantization=quantization, force=True)
        loaded = ctranslate2.Translator(out, device=DEVICE)

    def translate(texts: Sequence[str]) -> list[str]:
        results = loaded.translate_batch(
            [tokenizer.convert_ids_to_tokens(ids) for ids in tokenizer(texts).input_ids],
            target_prefix=[["<s>"]] * len(texts),
            max_batch_size=32,
            beam_size=DECODING.beams,
            num_hypotheses=DECODING.beams,
            length_penalty=DECODING.length_penalty,
            no_repeat_ngram_size=DECODING.no_repeat_ngram,
            max_decoding_length=DECODING.max_tokens + 1,
        )
        best = (result.hypotheses[0][1:] for result in results)
        return [tokenizer.convert_tokens_to_string(tokens).strip() for tokens in best]

    return translate


def summarize_by_ctranslate2(work: Workload) -> Timing:
    translate = translator(champion_summarizer(), "int8")
    texts = [f" {text(report)}" for report in reports(work.test)]
    translate(texts[:2])
    return Timing(len(texts), timed(lambda: translate(texts)))


def score_rouge(work: Workload) -> Timing:
    from radsum.evaluation.metrics.rouge import rouge

    scorer = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True)
    pairs, scores = work.impression_pairs(), []
    seconds = timed(lambda: scores.extend(scorer.score(*pair) for pair in pairs))
    for pair, score in zip(pairs, scores, strict=True):
        assert rouge(*pair) == tuple(each.fmeasure for each in score.values()), "Values differ."
    return Timing(len(pairs), seconds)
