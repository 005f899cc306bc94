"""A reply to a prompt that the server has cut is never scored, and a whole prompt is never taken for a cut one."""

import random

import pytest

from crsbench.bench import run
from crsbench.core.errors import Stopped
from crsbench.systems.llm.backends.errors import CallError
from crsbench.systems.llm.backends.prompt_length import FEW_WORDS, CutDetector
from crsbench.systems.llm.messages import Limits, Message, Reply, Request
from crsbench.systems.llm.service import Call, Service
from crsbench.systems.progress import Progress
from servers import Oracle, tokens
from support import asked

WINDOW = 4096


def whole(messages):
    """A token for each word, so that a text can have any number of characters in one."""
    return sum(len(text.split()) + 5 for _, text in messages)


def dropping(messages):
    """As Ollama does: the oldest messages go, but for the instructions and the last. Then tokens go."""
    messages = list(messages)
    while whole(messages) > WINDOW and len(messages) > 2:
        del messages[1]
    return min(whole(messages), WINDOW)


def clipping(messages):
    return min(whole(messages), WINDOW)


def chat(sizes, word):
    roles = ["system", *["user", "assistant"] * len(sizes)]
    return Request(tuple(Message(role, f"{word} " * size) for role, size in zip(roles, sizes, strict=False)), 9, 0, 0)


@pytest.mark.parametrize("reads", [dropping, clipping])
@pytest.mark.parametrize("seed", range(5))
def test_just_the_cut_prompts_are_found_whatever_their_characters_for_a_token(reads, seed):
    def send(request):
        return Reply("", tokens_in=reads(request.messages))

    rng, detector, found = random.Random(seed), CutDetector(send), set()
    for _ in range(100):
        most = rng.choice([100, 600, 3000])
        sizes = [rng.randint(1, most) for _ in range(rng.choice([2, 4, 12]))]
        request = chat(sizes, rng.choice(["7", "word", "considerations", "語"]))
        if not WINDOW - FEW_WORDS < whole(request.messages) <= WINDOW:
            was_cut = detector.was_cut(request, send(request), send)
            assert was_cut == (whole(request.messages) > WINDOW)
            found.add(was_cut)
    assert found == {True, False}


def test_a_server_that_cuts_to_half_its_window_is_found_out():
    def send(request):
        return Reply("", tokens_in=count if (count := whole(request.messages)) <= WINDOW else WINDOW // 2)

    detector, requests = CutDetector(send), [chat([50, size], "word") for size in (1800, 3000, 4200)]
    assert [detector.was_cut(request, send(request), send) for request in requests] == [False, False, True]


def test_a_server_that_refuses_a_longer_prompt_has_cut_none():
    def send(request):
        raise CallError("This model's maximum context length is 4096 tokens.", 400)

    assert not CutDetector(send).was_cut(chat([90, 4000], "word"), Reply("", tokens_in=4090), send)


@pytest.mark.parametrize("word", ["7", "considerations"])
def test_5002_tokens_that_were_cut_to_4058_give_no_reply(server, word):
    server.model, server.count = lambda messages: "Yes", dropping
    request = chat([100, 467, 467, 1900, 1900, 138], word)
    assert (whole(request.messages), dropping(request.messages)) == (5002, 4058)
    with pytest.raises(Stopped, match="read 4,058 tokens"):
        Service(Limits()).complete([Call(server.llm(), request)], Progress(), "")


@pytest.mark.parametrize("backend", ["openai", "bedrock"])
def test_a_cut_prompt_stops_its_run_alone_and_is_not_cached(server, backend, out, empty_cache):
    server.count, llm = lambda messages: min(tokens(messages), 800), server.llm(backend)
    result = run("nl2api-icl", llm=llm, limit=8, out=out)
    assert (asked(result, "em"), len(server.asked), [*empty_cache.glob("stages/replies/*/*")]) == ({}, 1, [])
    for words in ("read 800 tokens", "OLLAMA_CONTEXT_LENGTH", "--set check_prompt_length=false"):
        assert words in result.failures[0]
    assert asked(run("nl2api-icl,nl2api", llm=llm, limit=8, out=out), "em") == {"nl2api": 1}


def test_going_on_is_noted_and_its_replies_do_not_serve_a_checked_run(server, out):
    server.count = lambda messages: 12
    result = run("nl2api-icl", llm=server.llm(), limit=2, set={"check_prompt_length": "false"}, out=out)
    assert (result.failures, "not checked that the server read" in str(result)) == ([], True)
    assert run("nl2api-icl", llm=server.llm(), limit=2, out=out).failures


def test_on_real_prompts_ollamas_default_window_is_caught_and_a_wide_one_costs_few_probes(real, server, out):
    server.model = Oracle(real("multiwoz-h").splits["test"])
    options = {"datasets": "multiwoz-h", "llm": server.llm(), "limit": 16, "out": out}
    server.count = lambda messages: min(tokens(messages), 4090)
    systems = "pearl-static,nl2api-icl,nl2api-cot"
    assert ["cut the prompt" in failure for failure in run(systems, **options).failures] == [True] * 3
    server.count, server.probes = tokens, []
    assert run(systems, **options).failures == []
    assert sum(len(messages) > 1 for messages in server.probes) <= 4
