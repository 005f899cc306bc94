"""Generation with a local chat model: in batches, with the prompts' common start computed and stored once."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, DynamicCache

from ....datasets import InputError
from ....datasets.common.digest import digest
from ....datasets.reasoning import without_reasoning
from ...hardware import Hardware
from ...neural.hub import load_whole, missing, pinned
from ...neural.runtime import prepare
from ..messages import Reply, Request
from .chat_template import ChatTemplate
from .shared_prefix import ATTENTION, Layers, Reading, Writing

# Architectures whose attention is plain causal attention in every layer, when they have no sliding window.
_SHAREABLE = ("llama", "mistral", "qwen2", "qwen3")
_READ_AT_ONCE = 512
_CLOSING_TOKENS = 12
_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}


class _Row:
    """One reply as it is written. It has its own random stream, so its batch does not change what is sampled."""

    def __init__(self, request: Request, prompt: list[int], opened: str, tokenizer: Any, ends: set[int]) -> None:
        """`opened` is the mark with which the prompt has opened a block of reasoning, if it has."""
        self.request, self.prompt, self._opened, self._tokenizer, self._ends = request, prompt, opened, tokenizer, ends
        self.tokens: list[int] = []
        self._ended = False
        self._random = torch.Generator().manual_seed(int(digest(request.seed, prompt)[:15], 16))

    def add(self, logits: Tensor) -> bool:
        """Choose the next token, and say whether more are wanted."""
        if not logits.max().isfinite():
            raise InputError("The model's output is not a number. If it runs in fp16, use --precision bf16 or fp32.")
        if temperature := self.request.temperature:
            token = int(torch.multinomial((logits / temperature).softmax(-1), 1, generator=self._random))
        else:
            token = int(logits.argmax())
        self.tokens.append(token)
        self._ended = token in self._ends or self._has_closed()
        return not self._ended and len(self.tokens) < self.request.max_tokens

    def reply(self) -> Reply:
        return Reply(self._text(), not self._ended, len(self.prompt), len(self.tokens))

    def _has_closed(self) -> bool:
        """A draft inside the reasoning may hold the closing text too, and must not end the reply."""
        closing = self.request.closing
        if not closing or closing not in self._tokenizer.decode(self.tokens[-_CLOSING_TOKENS:]):
            return False
        return closing in without_reasoning(self._text()).text

    def _text(self) -> str:
        """Special tokens are dropped, unless the reply has reasoning, whose marks may be such tokens."""
        whole = self._opened + self._tokenizer.decode([token for token in self.tokens if token not in self._ends])
        if without_reasoning(whole).had_reasoning:
            return str(whole)
        return str(self._tokenizer.decode(self.tokens, skip_special_tokens=True))


class ChatModel:
    def __init__(self, name: str, hardware: Hardware) -> None:
        prepare()
        try:
            config = AutoConfig.from_pretrained(**pinned(name))
            self.batches = config.model_type in _SHAREABLE and not getattr(config, "sliding_window", None)
            """Other architectures answer one prompt at a time, with transformers' own cache."""
            self._tokenizer: Any = AutoTokenizer.from_pretrained(**pinned(name))
            self.template = ChatTemplate(name, self._tokenizer)
            self._model: Any = load_whole(
                AutoModelForCausalLM,
                name,
                dtype=_TYPES[hardware.precision],
                attn_implementation=ATTENTION if self.batches else None,
            )
        except (OSError, ValueError) as error:
            raise missing(name, error) from error
        self._too_large = f"hf:{name} does not fit in the memory of {hardware.device} in {hardware.precision}."
        if hardware.precision == "fp32":
            self._too_large += " --precision fp16 halves it."
        try:
            self._model.to(hardware.device).eval()
        except torch.OutOfMemoryError as error:
            raise InputError(self._too_large) from error
        self.window: int = config.get_text_config().max_position_embeddings
        ends = self._model.generation_config.eos_token_id
        self._ends = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._prefix: list[int] = []
        self._shared: Layers = []

    @torch.inference_mode()
    def generate(self, prompts: Sequence[list[int]], requests: Sequence[Request]) -> list[Reply]:
        rows = [
            _Row(request, prompt, self.template.open_mark(prompt), self._tokenizer, self._ends)
            for request, prompt in zip(requests, prompts, strict=True)
        ]
        try:
            if self.batches:
                self._together(rows)
            else:
                for row in rows:
                    self._alone(row)
        except torch.OutOfMemoryError as error:
            raise InputError(f"{self._too_large} A lower --concurrency needs less.") from error
        return [row.reply() for row in rows]

    def _together(self, rows: list[_Row]) -> None:
        self._share(rows[0].prompt[: _common([row.prompt[:-1] for row in rows])])
        start, active, own = len(self._prefix), [], []
        for row in rows:
            reading = Reading(self._shared)
            if row.add(self._read(row.prompt, start, reading)):
                active.append(row)
                own.append(reading.after(start))
        if not active:
            return
        writing = Writing(self._shared, own)
        own.clear()
        while active:
            positions = [[len(row.prompt) + len(row.tokens) - 1] for row in active]
            logits = self._forward([row.tokens[-1:] for row in active], positions, writing)
            going = [place for place, row in enumerate(active) if row.add(logits[place])]
            active = [active[place] for place in going]
            writing.advance(going)

    def _share(self, prefix: list[int]) -> None:
        """Make `prefix` the shared one, keeping what it has in common with the last."""
        kept = _common([prefix, self._prefix])
        reading = Reading([(keys[:, :, :kept], values[:, :, :kept]) for keys, values in self._shared if kept])
        if kept < len(prefix):
            self._read(prefix, kept, reading)
        self._prefix, self._shared = prefix, reading.layers

    def _read(self, tokens: list[int], start: int, reading: Reading) -> Tensor:
        """Feed `tokens[start:]`, and return the logits that follow them."""
        for at in range(start, len(tokens), _READ_AT_ONCE):
            part = tokens[at : at + _READ_AT_ONCE]
            logits = self._forward([part], [list(range(at, at + len(part)))], reading)
        return logits[0]

    def _forward(self, tokens: list[list[int]], positions: list[list[int]], memory: Reading | Writing) -> Tensor:
        ids, places = (torch.tensor(rows, device=self._model.device) for rows in (tokens, positions))
        output = self._model(input_ids=ids, position_ids=places, use_cache=False, logits_to_keep=1, memory=memory)
        logits: Tensor = output.logits[:, -1].float().cpu()
        return logits

    def _alone(self, row: _Row) -> None:
        tokens, cache = row.prompt, DynamicCache(config=self._model.config)
        while True:
            output = self._model(torch.tensor([tokens], device=self._model.device), cache=cache, logits_to_keep=1)
            if not row.add(output.logits[0, -1].float().cpu()):
                return
            tokens = row.tokens[-1:]


def _common(rows: Sequence[list[int]]) -> int:
    """The length of the rows' common start."""
    differing = (place for place, column in enumerate(zip(*rows, strict=False)) if len(set(column)) > 1)
    return next(differing, min(map(len, rows)))
