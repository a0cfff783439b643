"""Named settings, as plain data in the shape of a config file.

The papers' presets still select and verify; each run also scores the stages before that.
"""

from typing import Any

SAMPLE_PRESET = "sample"  # `--sample` applies it before any other.

_BERT = "google-bert/bert-base-uncased"

PRESETS: dict[str, dict[str, Any]] = {
    "ibm-2021": {
        "pretrain": {"enabled": False},
        "summarizer": {
            "base_model": "allenai/biomed_roberta_base",
            "learning_rate": 5e-5,
            "batch_size": 16,
            "input_tokens": 128,
            "output_tokens": 40,
        },
        "predictor": {
            "base_model": _BERT,
            "learning_rate": 2e-5,
            "batch_size": 16,
            "input_tokens": 128,
            "rare_weight": 0,
        },
        "router": {
            "base_model": _BERT,
            "learning_rate": 2e-5,
            "batch_size": 16,
            "input_tokens": 512,
            "epochs": 3,
        },
        "ensemble": {
            "reranker": "far",
            "list_numbers": "remove",
            "decoding": {
                "beams": 10,
                "margin": None,
                "length_penalty": 0.8,
                "max_tokens": 40,
                "no_repeat_ngram": 3,
            },
        },
    },
    "elirf-2023": {
        "pretrain": {
            "enabled": True,
            "tasks": {"infilling": 1, "gap_sentences": 1, "permutation": 1, "next_segment": 1},
            "batch_size": 4096,
            "accumulation": 256,
            "warmup": 0.01,
        },
        "summarizer": {
            "use_background": False,
            "frozen_share": 0,
            "learning_rate": 2.14e-5,
            "epochs": 15,
            "batch_size": 32,
            "input_tokens": 1024,
        },
        "ensemble": {
            "reranker": "beam",
            "decoding": {
                "beams": 6,
                "margin": None,
                "length_penalty": 1,
                "max_tokens": 90,
                "no_repeat_ngram": 5,
            },
        },
    },
    SAMPLE_PRESET: {"summarizer": {"epochs": 5, "further_epochs": 3, "batch_size": 8}},
}
