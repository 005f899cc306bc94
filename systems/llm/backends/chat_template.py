"""Turns a request into a local model's prompt, by the model's own chat template."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from jinja2 import TemplateError

from ....datasets import InputError
from ....datasets.reasoning import closing_mark, without_reasoning
from ..messages import Message, Request

_LAST_TOKENS = 8
"""Enough tokens to hold a mark with which a template opens the model's reasoning."""


class ChatTemplate:
    def __init__(self, model: str, tokenizer: Any) -> None:
        if not tokenizer.chat_template:
            raise InputError(f"The model '{model}' has no chat template. Use an instruction-tuned one.")
        self._model, self.tokenizer = model, tokenizer
        self._source: str = tokenizer.get_chat_template()

    def prompt(self, request: Request) -> list[int]:
        """The tokens up to where the model starts to write."""
        if not self._takes_system:
            request = request.without_system()
        try:
            tokens = self.encode(self._render(request.messages, self._variables(request)))
        except TemplateError as error:
            raise InputError(f"The chat template of '{self._model}' does not take the prompt: {error}") from error
        if request.effort == "none" and (opened := self.open_mark(tokens)):  # it has no switch for thinking
            tokens += self.encode(f"\n{closing_mark(opened)}\n\n")
        return tokens

    def open_mark(self, prompt: Sequence[int]) -> str:
        """The mark with which the prompt's end opens a block of reasoning, or else empty."""
        end = self.tokenizer.decode(prompt[-_LAST_TOKENS:])
        mark = without_reasoning(end).open_mark
        return mark if end.rstrip().endswith(mark) else ""

    def may_think(self, request: Request) -> bool:
        return request.effort != "none" and re.search("think|reasoning", self._source, re.IGNORECASE) is not None

    @cached_property
    def _takes_system(self) -> bool:
        """Whether the template shows a system message. Some refuse one, and some drop it silently."""
        probe = [Message("system", "first-of-two"), Message("user", "second-of-two")]
        try:
            return probe[0].content in self._render(probe, {})
        except TemplateError:
            return False

    def _variables(self, request: Request) -> dict[str, Any]:
        """Templates differ in what they call the switch for thinking, and pass over the names that they lack."""
        variables: dict[str, Any] = {}
        if request.effort:
            thinks = request.effort != "none"
            variables = {"enable_thinking": thinks, "thinking": thinks, "reasoning_effort": request.effort}
        fields = request.extra_fields
        fields |= fields.pop("chat_template_kwargs", {})
        for name in fields:
            if not re.search(rf"\b{re.escape(name)}\b", self._source):
                raise InputError(
                    f"request_fields: a local model takes only its chat template's variables, and that of "
                    f"'{self._model}' has no '{name}'."
                )
        return variables | fields

    def _render(self, messages: Sequence[Message], variables: dict[str, Any]) -> str:
        chat = [{"role": role, "content": self._as_text(content)} for role, content in messages]
        return str(self.tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False, **variables))

    def _as_text(self, content: str) -> str:
        """The content with a space inside each of the model's control tokens, so that it cannot start a message."""
        for token in self._control_tokens:
            content = content.replace(token, f"{token[0]} {token[1:]}")
        return content

    @cached_property
    def _control_tokens(self) -> list[str]:
        return [token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special]

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))
