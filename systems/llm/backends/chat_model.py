"""A local chat model: it writes in batches, with the prompts' common start computed and stored once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from ....core.stages import StageCache
from ....datasets import InputError
from ...hardware import Hardware
from ...neural.hub import load_whole, missing, pinned
from ...neural.runtime import is_out_of_memory, prepare
from ..messages import Reply, Request
from .chat_template import ChatTemplate
from .draft import Draft, require_numbers
from .grammar import Grammars
from .int8 import load_int8
from .plain_attention import switch_to_shared_prefix
from .shared_prefix import Branching, Layers, Reading, Writing, forward

_READ_AT_ONCE = 512
TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}


class ChatModel:
    def __init__(self, name: str, hardware: Hardware) -> None:
        prepare()
        precision = hardware.llm_precision
        try:
            self.template = ChatTemplate(name, AutoTokenizer.from_pretrained(**pinned(name)))
            if precision == "int8":
                self._model: Any = load_int8(name, hardware.memory or StageCache())
            else:
                self._model = load_whole(AutoModelForCausalLM, name, dtype=TYPES[precision])
        except (OSError, ValueError) as error:
            raise missing(name, error) from error
        self._name = name
        self._too_large = f"hf:{name} does not fit in the memory of {hardware.device} in {precision}."
        if precision == "fp32":
            self._too_large += " --precision fp16 halves it."
        with _if_memory_is_full(self._too_large):
            self._model.to(hardware.device).eval()
        self.batches = switch_to_shared_prefix(self._model)
        """Whether it can write in batches. If not, it answers one prompt at a time, with transformers' cache."""
        self.window: int = self._model.config.get_text_config().max_position_embeddings
        ends = self._model.generation_config.eos_token_id
        self._ends = {self.template.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])} - {None}
        self._prefix: list[int] = []
        self._shared: Layers = []

    def generate(self, prompts: Sequence[list[int]], requests: Sequence[Request]) -> list[Reply]:
        """Write a reply to each prompt."""
        drafts = []
        for request, prompt in zip(requests, prompts, strict=True):
            constraint = self._grammars.constraint(request.schema) if request.schema else None
            drafts.append(Draft(request, prompt, self.template, self._ends, constraint))
        with self._computing():
            if self.batches:
                self._together(drafts)
            else:
                for draft in drafts:
                    self._alone(draft)
        return [draft.reply() for draft in drafts]

    def score(self, prompt: list[int], options: Sequence[str]) -> Reply:
        """The likeliest option as the reply, with the probability that the reply starts with each."""
        encoded = [self.template.encode(option) for option in options]
        with self._computing():
            logits = self._branches(prompt, encoded) if self.batches else self._one_by_one(prompt, encoded)
        probabilities = []
        for tokens, predicted in zip(encoded, logits, strict=True):
            require_numbers(predicted)
            probabilities.append(float(predicted.log_softmax(-1)[range(len(tokens)), tokens].double().sum().exp()))
        best = probabilities.index(max(probabilities))
        read = len(prompt) + sum(len(tokens) - 1 for tokens in encoded)
        return Reply(options[best], False, read, 1, probabilities=tuple(probabilities))

    @cached_property
    def _grammars(self) -> Grammars:
        size = self._model.config.get_text_config().vocab_size
        return Grammars(self._name, self.template.tokenizer, size, self._ends)

    @contextmanager
    def _computing(self) -> Iterator[None]:
        with _if_memory_is_full(f"{self._too_large} A lower --concurrency needs less."), torch.inference_mode():
            yield

    def _together(self, drafts: list[Draft]) -> None:
        self._share(drafts[0].prompt[: common_start([draft.prompt[:-1] for draft in drafts])])
        start, active = len(self._prefix), sorted(drafts, key=lambda draft: draft.prompt)  # neighbours share the most
        writing = Writing(self._shared, [len(draft.prompt) - start for draft in active], self._model.device)
        going = self._read_into(writing, active)
        while active := [active[row] for row in writing.keep(going)]:
            positions = [[len(draft.prompt) + len(draft.tokens) - 1] for draft in active]
            logits = forward(self._model, [draft.tokens[-1:] for draft in active], positions, writing)
            going = [row for row, draft in enumerate(active) if draft.add(logits[row, -1])]
            writing.advance()

    def _read_into(self, writing: Writing, drafts: Sequence[Draft]) -> list[int]:
        """Read each prompt after the shared prefix, and return the rows whose replies go on after their first token."""
        reading, previous, going = Reading(self._shared), self._prefix, []
        for row, draft in enumerate(drafts):
            kept = common_start([draft.prompt[:-1], previous])
            reading, previous = reading.up_to(kept), draft.prompt
            if draft.add(self._read(draft.prompt, kept, reading)):
                writing.fill(row, reading.after(len(self._prefix)))
                going.append(row)
        return going

    def _branches(self, prompt: list[int], options: Sequence[list[int]]) -> list[Tensor]:
        """For each option, the logits [its tokens, vocabulary] before each of its tokens.

        The prompt stays as the shared prefix, since the next one often asks something else about the same dialogue.
        """
        first = self._share(prompt, reread_last=True)
        lengths = [len(tokens) - 1 for tokens in options]
        if not any(lengths):
            return [first[None] for _ in options]
        fed = [token for tokens in options for token in tokens[:-1]]
        positions = [len(prompt) + place for length in lengths for place in range(length)]
        later = forward(self._model, [fed], [positions], Branching(self._shared, lengths), last=len(fed))[0]
        ends = accumulate(lengths)
        return [torch.cat([first[None], later[end - length : end]]) for end, length in zip(ends, lengths, strict=True)]

    def _one_by_one(self, prompt: list[int], options: Sequence[list[int]]) -> list[Tensor]:
        """As `_branches`, for a model that cannot share a prefix."""
        by_start: dict[tuple[int, ...], Tensor] = {}
        for start in dict.fromkeys(tuple(tokens[:-1]) for tokens in options):
            ids = torch.tensor([[*prompt, *start]], device=self._model.device)
            logits = self._model(ids, use_cache=False, logits_to_keep=len(start) + 1).logits
            by_start[start] = logits[0, -len(start) - 1 :].float().cpu()
        return [by_start[tuple(tokens[:-1])] for tokens in options]

    def _share(self, prefix: list[int], *, reread_last: bool = False) -> Tensor:
        """Make `prefix` the shared one, keeping what it has in common with the last.

        Returns the logits that follow it, which are empty if all of it was kept. `reread_last` rules that out.
        """
        kept = common_start([prefix[:-1] if reread_last else prefix, self._prefix])
        reading = Reading(self._shared).up_to(kept)
        logits = self._read(prefix, kept, reading) if kept < len(prefix) else torch.empty(0)
        self._prefix, self._shared = prefix, reading.layers
        return logits

    def _read(self, tokens: list[int], start: int, reading: Reading) -> Tensor:
        """Feed `tokens[start:]`, and return the logits that follow them."""
        for at in range(start, len(tokens), _READ_AT_ONCE):
            part = tokens[at : at + _READ_AT_ONCE]
            logits = forward(self._model, [part], [list(range(at, at + len(part)))], reading)
        return logits[0, -1]

    def _alone(self, draft: Draft) -> None:
        tokens, cache = draft.prompt, DynamicCache(config=self._model.config)
        while True:
            output = self._model(torch.tensor([tokens], device=self._model.device), cache=cache, logits_to_keep=1)
            if not draft.add(output.logits[0, -1].float().cpu()):
                return
            tokens = draft.tokens[-1:]


@contextmanager
def _if_memory_is_full(advice: str) -> Iterator[None]:
    """Raises `InputError` with the advice if the device runs out of memory in this block."""
    try:
        yield
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise InputError(advice) from error
        raise


def common_start(rows: Sequence[list[int]]) -> int:
    """The length of the rows' common start."""
    differing = (place for place, column in enumerate(zip(*rows, strict=False)) if len(set(column)) > 1)
    return next(differing, min(map(len, rows)))
