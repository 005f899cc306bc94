"""The default local model's speed on the CPU. Each measurement is meant for a process of its own."""

import time

from crsbench.systems.hardware import Hardware
from crsbench.systems.llm.backends.chat_model import ChatModel
from crsbench.systems.llm.messages import Message, Request
from crsbench.systems.llm.models import SMALL_LLM


def timed(function, *arguments):
    started = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - started, result


def load(precision):
    return ChatModel(SMALL_LLM.removeprefix("hf:"), Hardware("cpu", precision))


def loading_seconds(precision):
    return timed(load, precision)[0]


def figures(precision):
    """Seconds to load, and tokens a second: reading 512, writing for one prompt, and writing for 16."""
    loading, model = timed(load, precision)

    def reading(first):
        return 512 / timed(model.score, list(range(first, first + 512)), ["A"])[0]

    def writing(rows):
        def written(tokens):
            requests = [Request((Message("user", "Count from 1 to 100."),), tokens, 0.0, 0)] * rows
            seconds, replies = timed(model.generate, list(map(model.template.prompt, requests)), requests)
            return seconds, sum(reply.tokens_out for reply in replies)

        _, (short, few), (long, many) = written(2), written(1), written(33)  # the first reads the shared prompt
        return (many - few) / (long - short)

    return loading, max(map(reading, (1000, 2000))), writing(1), writing(16)
