"""What transformers and peft alone make of a trained folder, to compare radsum with."""

import numpy as np
import torch
from peft import AutoPeftModelForCausalLM
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from radsum.inference.backends.general.prompt import Prompt
from radsum.inference.backends.generator import SHARED_TOKENS_FILE


class Stock:
    def __init__(self, folder):
        self.tokenizer, self.prompt = AutoTokenizer.from_pretrained(folder), Prompt.read(folder)
        self.is_causal = not AutoConfig.from_pretrained(folder).is_encoder_decoder
        kind = AutoModelForCausalLM if self.is_causal else AutoModelForSeq2SeqLM
        if (folder / "adapter_config.json").exists():
            kind = AutoPeftModelForCausalLM
        self.model = kind.from_pretrained(folder, dtype=torch.float32).eval()

    def encode(self, text):
        return self.tokenizer.encode(f" {text}", add_special_tokens=False)

    def inputs(self, text, written=()):
        source = self.prompt.around(self.encode(text))
        if self.is_causal:
            return {"input_ids": torch.tensor([[*source, *written]])}
        inputs = {
            "input_ids": torch.tensor([source]),
            "decoder_input_ids": torch.tensor([[*self.prompt.decoder_start, *written]]),
        }
        if self.model.config.model_type == "led":
            inputs["global_attention_mask"] = torch.eye(1, len(source), dtype=torch.int64)
        return inputs

    @torch.no_grad()
    def loss(self, pairs):
        """For each token of the impressions, one unpadded example at a time."""
        losses = []
        for findings, impression in pairs:
            target = self.encode(impression)[: self.prompt.target_room]
            labels = torch.tensor([*target, self.prompt.end])
            logits = self.model(**self.inputs(findings, target)).logits[0, -len(labels) :]
            losses += torch.nn.functional.cross_entropy(logits, labels, reduction="none").tolist()
        return float(np.mean(losses))

    def generate(self, text, exported, settings):
        """The best beam, among the tokens that the export allows; None if the limit cut it."""
        cases = [self.encode(each) for each in (text, text.lower(), text.title())]
        allowed = {self.prompt.end, *np.load(exported / SHARED_TOKENS_FILE).tolist()}.union(*cases)
        banned = set(range(self.model.config.vocab_size)) - (
            allowed - {self.tokenizer.unk_token_id}
        )
        inputs = self.inputs(text)
        tokens = self.model.generate(
            **inputs,
            attention_mask=torch.ones_like(inputs["input_ids"]),
            max_new_tokens=settings.max_tokens,
            num_beams=settings.beams,
            length_penalty=settings.length_penalty,
            early_stopping=True,
            suppress_tokens=sorted(banned - {self.prompt.end}),
            renormalize_logits=True,
            eos_token_id=self.prompt.end,
            pad_token_id=self.prompt.end,
        )[0, inputs.get("decoder_input_ids", inputs["input_ids"]).shape[1] :]
        return self.tokenizer.decode(tokens[:-1]).strip() if tokens[-1] == self.prompt.end else None

    def assert_same_drafts(self, decoded, texts, exported, settings):
        expected = [self.generate(text, exported, settings) for text in texts]
        assert any(expected)
        for beams, text in zip(decoded, expected, strict=True):
            assert text is None or beams[0].text == text
