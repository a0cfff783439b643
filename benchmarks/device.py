"""Training and drafting on one GPU beside the stock recipes, with no network: `make device-check`.

The model is random, with bart-base's layers and a vocabulary of synthetic reports. Both sides get
the same reports, and are credited with the same arithmetic: that of real tokens, not of padding.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import onnxruntime
import torch

from radsum.cli.output import print_table
from radsum.data.sample.reports import sample_reports, sample_sources
from radsum.inference.backends.generator import load_generator
from radsum.progress import say
from radsum.training.architectures.attention import flash_runs
from radsum.training.batching.plan import BASE_BATCH_SIZE, TrainingSize, plan_batches
from radsum.training.engines import compute_type
from radsum.training.export.models import export_summarizer
from radsum.training.settings.parts import SummarizerSettings
from radsum.training.spec import Summarize
from tests.tiny import tiny_bart

from . import ours, stock
from .workload import Timing, Workload, text, timed

_LARGE_DATA_SET = 10**6


class Size(NamedTuple):
    training_reports: int
    warm_up_reports: int
    drafts: int


FULL, TINY = Size(9600, 480, 256), Size(48, 2, 2)


def train(work: Workload, size: Size) -> Iterator[tuple[str, Timing]]:
    """One epoch, in the batches that radsum chooses for a large data set."""
    reports = sample_reports("narrative", size.training_reports)
    pairs = [(text(report), report.impression) for report in reports]
    objective = Summarize(settings=SummarizerSettings())
    tokens = fmean(objective.tokens(len(json.dumps(pair))) for pair in pairs)
    plan = plan_batches(objective.settings, TrainingSize(_LARGE_DATA_SET, tokens), gpus=1)
    batch_size = min(plan.batch_size, len(pairs))
    objective = Summarize(settings=SummarizerSettings(epochs=1, batch_size=batch_size))
    pairs = pairs[: len(pairs) // batch_size * batch_size]  # radsum would fill a last batch.
    ours._train(objective, work.bart, pairs[: size.warm_up_reports])
    seconds, tokens, operations = ours._train(objective, work.bart, pairs)
    yield f"radsum, batch {batch_size}", Timing(tokens, seconds, operations)

    model, tokenizer, collator = stock.bart(work.bart)
    rows = [tokenizer(f" {source}", text_target=f" {target}") for source, target in pairs]
    stock.train(model, rows[: size.warm_up_reports], collator)
    for each in (BASE_BATCH_SIZE, batch_size):
        model, *_ = stock.bart(work.bart)  # The trainer wraps a model's forward for good.
        seconds = stock.train(model, rows, collator, per_device_train_batch_size=each)
        yield f"Seq2SeqTrainer, batch {each}", Timing(tokens, seconds, operations)


def draft(work: Workload, size: Size) -> Iterator[tuple[str, Timing]]:
    """Every beam runs to the length limit on both sides, so both do the same work."""
    reports, folder = sample_reports("narrative", size.drafts), Path(work.bart)
    texts = [text(report) for report in reports]
    spaced = [f" {each}" for each in texts]
    model, tokenizer, _ = stock.bart(folder)
    # Its score is then zero, which many other tokens of a random model exceed.
    model.lm_head.weight.data[tokenizer.eos_token_id] = 0
    model.save_pretrained(endless := folder.with_name("endless"))
    tokenizer.save_pretrained(endless)
    export_summarizer(endless, exported := folder.with_name("exported"), reports, 512)

    read = sum(map(len, tokenizer(spaced).input_ids))
    written = len(texts) * stock.SEARCH["max_new_tokens"]
    encoder, decoder = (
        _weights(half.layers) for half in (model.model.encoder, model.model.decoder)
    )
    once = sum(_weights(layer.encoder_attn) // 2 for layer in model.model.decoder.layers)  # K, V.
    operations = 2 * ((encoder + once) * read + (decoder - once) * written * stock.DECODING.beams)

    generator, settings = (
        load_generator(exported),
        stock.DECODING.model_copy(update={"margin": None}),
    )
    list(generator.decode(texts[:2], settings))
    seconds = timed(lambda: list(generator.decode(texts, settings)))
    yield "radsum", Timing(written, seconds, operations)

    model.to(compute_type("auto"))
    stock.generate(model, tokenizer, spaced[:2], **stock.SEARCH)
    seconds = timed(lambda: stock.generate(model, tokenizer, spaced, **stock.SEARCH))
    yield "generate", Timing(written, seconds, operations)


def _weights(module: Any) -> int:
    return sum(weight.numel() for weight in module.parameters() if weight.dim() == 2)


def measure(size: Size, scratch: Path) -> dict[str, Any]:
    bart = tiny_bart(scratch / "bart", full_size=size == FULL)
    work = Workload(*sample_sources().values(), bart=str(bart))
    limit = ours.multiply(work)
    peak, rows = limit.amount / limit.seconds, []
    for case, timings in (("training", train(work, size)), ("drafting", draft(work, size))):
        say(f"Timing {case}")
        recipes = list(timings)
        rows += [
            {
                "case": case,
                "recipe": recipe,
                "tokens_per_second": round(timing.amount / timing.seconds),
                "share_of_peak": timing.operations / timing.seconds / peak,
                "radsum_speedup": timing.seconds / recipes[0][1].seconds,
            }
            for recipe, timing in recipes
        ]
    query = torch.zeros(16, 12, 64, device=stock.DEVICE, dtype=compute_type("auto"))
    machine = {
        "device": torch.cuda.get_device_name() if stock.DEVICE == "cuda" else "CPU",
        "model": "bart-base's layers" if size == FULL else "tiny",
        "peak_gflops": round(peak / 1e9),
        "flash_attention": flash_runs(query),
        "onnx_runtime": onnxruntime.get_device(),
    }
    return {"machine": machine, "cases": rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only proves that the check runs")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if not (options.tiny or torch.cuda.is_available()):
        parser.error("torch finds no GPU, and a CPU would take hours. Use --tiny, or `make bench`.")
    # The trainer prints its log.
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        found = measure(TINY if options.tiny else FULL, Path(scratch))
    if options.json:
        print(json.dumps(found, indent=2))
    else:
        title = ", ".join(f"{name}: {value}" for name, value in found["machine"].items())
        print_table(title, list(found["cases"][0]), [[*row.values()] for row in found["cases"]])


if __name__ == "__main__":
    main()
