"""Makes a base model's prompt from its tokenizer, chat template and position limits."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import TemplateError

from ....errors import InputError
from ....inference.backends.general.prompt import PROMPT_FILE, Prompt
from ..pretrained import auto_tokenizer

_INSTRUCTION = "Write the impression for these radiology findings."
_SOURCE, _TARGET = "SOURCETEXT", "TARGETTEXT"
_UNLIMITED = 1 << 20  # T5's positions are relative.
_LEAST_ROOM = 8


def prompt_for(folder: Path, config: Any) -> Prompt:
    """A model that radsum has trained keeps the prompt that it learned."""
    if (folder / PROMPT_FILE).is_file():
        return Prompt.read(folder)
    tokenizer = auto_tokenizer(folder)
    end = tokenizer.sep_token_id if tokenizer.eos_token_id is None else tokenizer.eos_token_id
    if end is None:
        raise InputError(f"The tokenizer in {folder} has no end token.")
    before, after = _added_tokens(tokenizer, "text")
    start: list[int] = []
    if config.is_encoder_decoder:
        prefix = getattr(config, "task_specific_params", None) or {}
        before += _encode(tokenizer, prefix.get("summarization", {}).get("prefix", ""))
        opening, closing = _added_tokens(tokenizer, "text_target")
        # mBART names no start token: it starts from the language code that ends its targets.
        first = getattr(config, "decoder_start_token_id", None)
        start = [[end, *closing][-1] if first is None else first, *opening]
        source_room = _positions(config, "encoder") - len(before) - len(after)
        target_room = _positions(config, "decoder") - len(start)
    else:
        if chat := _chat(tokenizer):
            before, after, closing = (_encode(tokenizer, part) for part in chat)
            added = tokenizer.added_tokens_decoder
            end = next((token for token in closing if token in added and added[token].special), end)
        else:
            before += _encode(tokenizer, "Findings:")
            after = _encode(tokenizer, "\nImpression:")
        # The text and the impression share the positions.
        room = _positions(config.get_text_config(), "decoder") - len(before) - len(after)
        source_room, target_room = room - room // 3, room // 3
    if min(source_room, target_room) < _LEAST_ROOM:
        raise InputError(f"The model in {folder} has too few positions for a report.")
    return Prompt(
        before=tuple(before),
        after=tuple(after),
        decoder_start=tuple(start),
        end=end,
        source_room=source_room,
        target_room=target_room,
    )


def _encode(tokenizer: Any, text: str) -> list[int]:
    """Without a last space, since the text that follows brings its own."""
    return list(tokenizer.encode(text.rstrip(" "), add_special_tokens=False))


def _added_tokens(tokenizer: Any, role: str) -> tuple[list[int], list[int]]:
    """What the tokenizer puts before and after a text."""
    encoded = tokenizer(**{role: "a"}, return_special_tokens_mask=True)
    tokens, added = encoded["input_ids"], encoded["special_tokens_mask"]
    return tokens[: added.index(0)], tokens[len(added) - added[::-1].index(0) :]


def _chat(tokenizer: Any) -> tuple[str, str, str] | None:
    """The template's text before the report, between it and the impression, and after both."""
    answer = {"role": "assistant", "content": _TARGET}
    instructed = [{"role": "system", "content": _INSTRUCTION}, {"role": "user", "content": _SOURCE}]
    without_system = [{"role": "user", "content": f"{_INSTRUCTION}\n{_SOURCE}"}]
    for turns in (instructed, without_system) if tokenizer.chat_template else ():
        with suppress(TemplateError):  # Some templates refuse a system turn, and some drop it.
            text = tokenizer.apply_chat_template([*turns, answer], tokenize=False)
            if all(text.count(part) == 1 for part in (_INSTRUCTION, _SOURCE, _TARGET)):
                before, rest = text.split(_SOURCE)
                between, after = rest.split(_TARGET)
                return before, between, after
    return None


def _positions(config: Any, half: str) -> int:
    names = f"max_{half}_position_embeddings", "max_position_embeddings", "max_seq_len"
    return next(filter(None, (getattr(config, name, None) for name in names)), _UNLIMITED)
