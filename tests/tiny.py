"""Tiny random base models, with the layouts and tokenizers of the real ones."""

import json

import torch
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer
from transformers import (
    BartConfig,
    BartForConditionalGeneration,
    BertConfig,
    BertModel,
    BertTokenizer,
    RobertaConfig,
    RobertaModel,
    RobertaTokenizer,
)

from radsum.data.sample.reports import sample_reports

WIDTH = 64
ENCODER_SHAPE = {
    "hidden_size": WIDTH,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 2 * WIDTH,
}


def texts():
    return [
        f" {report.findings} {report.background} {report.impression}"
        for style in ("structured", "narrative")
        for report in sample_reports(style, 100, 0)
    ]


def byte_level_tokenizer():
    trained = ByteLevelBPETokenizer()
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    trained.train_from_iterator(texts(), 1500, special_tokens=specials, show_progress=False)
    model = json.loads(trained.to_str())["model"]
    return RobertaTokenizer(vocab=model["vocab"], merges=[tuple(pair) for pair in model["merges"]])


def save(model_class, config, tokenizer, folder):
    torch.manual_seed(0)
    model_class(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def tiny_bart(folder, full_size=False):
    tokenizer = byte_level_tokenizer()
    width, layers, heads = (768, 6, 12) if full_size else (WIDTH, 1, 2)
    config = BartConfig(
        vocab_size=len(tokenizer),
        d_model=width,
        encoder_layers=layers,
        decoder_layers=layers,
        encoder_attention_heads=heads,
        decoder_attention_heads=heads,
        encoder_ffn_dim=4 * width,
        decoder_ffn_dim=4 * width,
    )
    return save(BartForConditionalGeneration, config, tokenizer, folder)


def tiny_roberta(folder):
    tokenizer = byte_level_tokenizer()
    config = RobertaConfig(vocab_size=len(tokenizer), max_position_embeddings=514, **ENCODER_SHAPE)
    return save(RobertaModel, config, tokenizer, folder)


def tiny_bert(folder):
    # WordPiece's trainer breaks ties at random, so the vocabulary is simply the words.
    splitter = BertWordPieceTokenizer()
    known = [
        *texts(),
        "| serious acute chronic incidental device denied missing unknown",
    ]  # The hints.
    words = {word for text in known for word, _ in splitter.pre_tokenizer.pre_tokenize_str(text)}
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted({w.lower() for w in words})]
    tokenizer = BertTokenizer(vocab={token: place for place, token in enumerate(tokens)})
    config = BertConfig(vocab_size=len(tokenizer), **ENCODER_SHAPE)
    return save(BertModel, config, tokenizer, folder)


def tiny_settings(folder):
    """A config, without `data`, that trains every model in seconds."""
    quick = {"learning_rate": 3e-3, "precision": "fp32", "dropout": 0, "processes": 1}
    bart = {"base_model": str(tiny_bart(folder / "bart")), **quick}
    bert = {"base_model": str(tiny_bert(folder / "bert")), **quick}
    return {
        "pretrain": {**bart, "enabled": True},
        "summarizer": {**bart, "epochs": 12, "further_epochs": 6},
        "reader": {**bert, "epochs": 1, "bundled_share": 0.25, "least_recall": 0.7},
        "writer": {**bart, "epochs": 0.05, "least_lead": -1},
        "predictor": {**bert, "epochs": 3},
        "router": {**bert, "epochs": 3},
        "ensemble": {"decoding": {"beams": 4, "max_tokens": 32}},
        "evaluation": {"bertscore": {"enabled": False}},
    }
