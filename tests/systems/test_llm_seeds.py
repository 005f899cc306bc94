"""Each seed makes its own calls, so that several seeds measure how much an LLM's replies vary."""

from collections import Counter

import pytest

from crsbench.bench import run
from support import EXAMPLES

NO_SEED = 400, 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'


@pytest.mark.parametrize("backend", ["openai", "bedrock", f"{EXAMPLES / 'ollama_backend.py'}:Ollama"])
def test_equal_prompts_are_sent_again_for_each_seed_where_the_service_takes_none(server, out, backend):
    server.reject = lambda body: "seed" in body and NO_SEED
    for _ in range(2):
        assert run("nl2api", llm=server.llm(backend), seeds=3, limit=2, out=out).failures == []
    assert [*Counter(map(str, server.asked)).values()] == [3, 3]


@pytest.mark.parametrize(
    "options",
    [
        {"systems": "nl2api-2s"},
        {"systems": "operatorllm"},
        {"systems": "pearl"},
        {"systems": "llm"},
        {"systems": "llm-rerank", "set": {"base": "popularity", "candidates": 12}},
        {"systems": f"{EXAMPLES / 'llm_responder.py'}:LLMResponder"},
        {"systems": "llm", "tasks": "converse", "simulator": "llm", "rounds": 2},
    ],
    ids=lambda options: f"{options['systems'].rpartition(':')[2]} {options.get('tasks', '')}",
)
def test_every_system_makes_as_many_calls_for_a_second_seed(server, out, options):
    server.model = lambda messages: "<response>A comedy.</response>"
    run(llm=server.llm(), preset="smoke", seeds=2, limit=1, concurrency=1, out=out, **options)
    calls = Counter(body["seed"] for body in server.bodies)
    assert calls[0] == calls[1] > 0
