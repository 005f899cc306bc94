"""Tells a model's reasoning from its answer."""

import re
from typing import NamedTuple

_NAMES = ("think", "thinking", "thought", "thoughts", "reason", "reasoning", "reflection", "analysis", "scratchpad")
_CLOSERS = {
    **{f"<{name}>": f"</{name}>" for name in (*_NAMES, "seed:think")},
    **{f"[{name}]": f"[/{name}]" for name in _NAMES},
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|start_thinking|>": "<|end_thinking|>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
    "here is my thought process:": "here is my response:",
}
"""The mark that ends a block of reasoning, by the mark that opens it."""
_LONE_CLOSERS = (*_CLOSERS.values(), "assistantfinal")  # the last is gpt-oss's, with its special tokens dropped
_MARK = re.compile("|".join(map(re.escape, [*_CLOSERS, *_LONE_CLOSERS])), re.IGNORECASE | re.ASCII)


class Answer(NamedTuple):
    text: str
    """All that is not reasoning."""
    had_reasoning: bool
    open_mark: str
    """The mark that opened a block that never closes, or else empty."""


def without_reasoning(text: str) -> Answer:
    """Take out each block of reasoning.

    A closing mark with no opening one ends a block that the chat template opened, so all before it is reasoning.
    So is all after an opening mark that is never closed.
    """
    kept: list[str] = []
    start, open_mark, had_reasoning = 0, "", False
    for match in _MARK.finditer(text):
        mark, had_reasoning = match[0].lower(), True
        if open_mark:
            if mark == _CLOSERS[open_mark.lower()]:
                start, open_mark = match.end(), ""
        elif mark in _CLOSERS:
            kept.append(text[start : match.start()])
            open_mark = match[0]
        else:
            kept, start = [], match.end()
    if not open_mark:
        kept.append(text[start:])
    return Answer(" ".join(kept).strip() if had_reasoning else text, had_reasoning, open_mark)


def closing_mark(open_mark: str) -> str:
    """The mark that ends the block that `open_mark` opens, in the same case."""
    closer = _CLOSERS[open_mark.lower()]
    return closer.upper() if open_mark.isupper() else closer


def may_open_reasoning(text: str) -> bool:
    """Whether a reply that starts with `text` may go on to open a block of reasoning with its first words."""
    start = text.lstrip().lower()
    return any(mark.startswith(start) for mark in _CLOSERS)
