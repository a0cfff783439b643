"""A tiny random model of each family. As a script, one rank that trains jobs in turn."""

import io
import json
import os
import signal
import sys
from functools import cache
from pathlib import Path

import sentencepiece
import torch
from tiny import WIDTH, byte_level_tokenizer, save, texts
from transformers import (
    GPT2Config,
    GPT2LMHeadModel,
    GPT2Tokenizer,
    LEDConfig,
    LEDForConditionalGeneration,
    LlamaConfig,
    LlamaForCausalLM,
    PegasusConfig,
    PegasusForConditionalGeneration,
    PegasusTokenizer,
    T5Config,
    T5ForConditionalGeneration,
)

from radsum.errors import RadsumError
from radsum.training.loop import Training
from radsum.training.spec import RESULT_FILE, SPEC_FILE, TrainSpec

PIECES = 400
GPT2_POSITIONS = 96  # Fewer than the longest sample reports need.
HALVES = {
    "d_model": WIDTH,
    **dict.fromkeys(["encoder_layers", "decoder_layers"], 1),
    **dict.fromkeys(["encoder_attention_heads", "decoder_attention_heads"], 2),
    **dict.fromkeys(["encoder_ffn_dim", "decoder_ffn_dim"], 2 * WIDTH),
}
# Like Gemma's, it refuses a system turn, and ends a turn with a token of its own.
CHAT_TEMPLATE = (
    "{% for turn in messages %}"
    "{% if turn.role == 'system' %}{{ raise_exception('No system turn.') }}{% endif %}"
    "{{ '<turn>' + turn.role + '\\n' + turn.content + '<end_of_turn>\\n' }}{% endfor %}"
)

_byte_level = cache(byte_level_tokenizer)


@cache
def _sentencepiece_model():
    """As T5's, it has no piece for "<"."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*texts(), "abcdefghijklmnopqrstuvwxyz 0123456789"]),
        model_writer=model,
        vocab_size=PIECES,
        character_coverage=1,
        num_threads=1,
        minloglevel=2,
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
    )
    return model.getvalue()


def _gpt2_tokenizer(**options):
    """It has no pad token."""
    model = json.loads(_byte_level().backend_tokenizer.to_str())["model"]
    specials = dict.fromkeys(["bos_token", "eos_token", "unk_token"], "</s>")
    return GPT2Tokenizer(model["vocab"], [*map(tuple, model["merges"])], **specials, **options)


def tiny_t5(folder):
    """As Flan-T5, its head is not tied. Its tokenizer is only a SentencePiece file."""
    torch.manual_seed(0)
    shape = {"d_model": WIDTH, "d_kv": 16, "d_ff": 2 * WIDTH, "num_layers": 1, "num_heads": 2}
    config = T5Config(
        vocab_size=PIECES + 100,
        feed_forward_proj="gated-gelu",
        tie_word_embeddings=False,
        decoder_start_token_id=0,
        task_specific_params={"summarization": {"prefix": "summarize: "}},
        **shape,
    )
    model = T5ForConditionalGeneration(config)
    model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight) / 8)
    model.save_pretrained(folder)
    (folder / "spiece.model").write_bytes(_sentencepiece_model())
    return folder


def tiny_pegasus(folder):
    pieces = sentencepiece.SentencePieceProcessor(model_proto=_sentencepiece_model())
    vocab = [(pieces.id_to_piece(index), pieces.get_score(index)) for index in range(PIECES)]
    tokenizer = PegasusTokenizer(vocab=vocab, offset=2)
    config = PegasusConfig(vocab_size=len(tokenizer), scale_embedding=True, **HALVES)
    return save(PegasusForConditionalGeneration, config, tokenizer, folder)


def tiny_led(folder):
    config = LEDConfig(
        vocab_size=len(_byte_level()),
        attention_window=16,
        max_encoder_position_embeddings=512,
        max_decoder_position_embeddings=128,
        **HALVES,
    )
    return save(LEDForConditionalGeneration, config, _byte_level(), folder)


def tiny_llama(folder):
    tokenizer = _gpt2_tokenizer(extra_special_tokens=["<turn>", "<end_of_turn>"])
    tokenizer.chat_template = CHAT_TEMPLATE
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=WIDTH,
        intermediate_size=2 * WIDTH,
        num_hidden_layers=1,
        num_attention_heads=4,
        num_key_value_heads=2,
        initializer_range=0.2,  # LoRA leaves the head as it is, so it must tell tokens apart.
    )
    return save(LlamaForCausalLM, config, tokenizer, folder)


def tiny_gpt2(folder):
    tokenizer = _gpt2_tokenizer()
    config = GPT2Config(
        vocab_size=len(tokenizer), n_positions=GPT2_POSITIONS, n_embd=WIDTH, n_layer=1, n_head=2
    )
    return save(GPT2LMHeadModel, config, tokenizer, folder)


FAMILIES = {
    "t5": tiny_t5,
    "pegasus": tiny_pegasus,
    "led": tiny_led,
    "llama": tiny_llama,
    "gpt2": tiny_gpt2,
}


def _stop_and_resume(folder):
    def stop_at_second_step(values, step):
        if step == 2 and "loss" in values:
            signal.raise_signal(signal.SIGTERM)

    os.environ["RADSUM_WORKSPACE"] = str(folder / "workspace")
    spec = TrainSpec.model_validate_json((folder / SPEC_FILE).read_text())
    try:
        Training(spec, folder, stop_at_second_step, distributed=True).run()
    except RadsumError:
        torch.distributed.barrier()
        fitted = Training(spec, folder, lambda values, step: None, distributed=True).run()
        if os.environ["RANK"] == "0":
            (folder / RESULT_FILE).write_text(fitted.model_dump_json())


if __name__ == "__main__":
    for job in sys.argv[1:]:
        _stop_and_resume(Path(job))
    torch.distributed.barrier()
    os._exit(0)  # Gloo's threads can abort the interpreter while it shuts down.
