"""LLM systems and back ends that are written with the public names alone."""

import json
import os
import re

import pytest

from crsbench.bench import check, profile, report, run
from crsbench.bench.config.run_config import configure
from crsbench.bench.run.dry_run import dry_run_lines
from crsbench.datasets import InputError, examples
from support import EXAMPLES, asked, bench, install, lines, make, means, only

RESPONDER = f"{EXAMPLES}/llm_responder.py:LLMResponder"

SYSTEMS = """
import json
from pathlib import Path

from crsbench.systems import Extraction, Ranking, Response
from crsbench.systems.llm import LLMSystem, Message

class Ranks(LLMSystem):
    tasks = ("recommend",)
    ranking_depth = 2

    def prompt(self, query):
        return [Message("user", query.id)]

    def parse(self, query, reply):
        return Ranking(json.loads(reply))

class Twice(LLMSystem):
    tasks = ("extract",)
    prompts_folder = Path(__file__).parent

    def script(self, query):
        first = yield self.ask(self.render("ask", [{"text": "<b>", "reply": "ok"}], text=query.id))
        if first is None:
            return None
        second = yield self.ask(first, str.upper)
        return Extraction({"os": second}, details={"first": first})

class Nothing(LLMSystem):
    tasks = ("respond",)
"""
TEMPLATE = """
{% block instructions %}Be brief.{% endblock %}
{% block question %}About {{ text }}{% endblock %}
{% block answer %}{{ reply }}{% endblock %}
"""
BACKEND = """
from crsbench.systems.llm import Backend, CallError, Reply

class Echo(Backend):
    has_system_role = False

    def secrets(self):
        return ["hunter2"]

    def call(self, request):
        return f"{self.model} {request.messages[0].role} Enjoy"
"""


@pytest.fixture
def systems(tmp_path):
    (tmp_path / "ask.j2").write_text(TEMPLATE)
    (path := tmp_path / "systems.py").write_text(SYSTEMS)
    return path


@pytest.fixture
def backend(tmp_path, empty_cache):
    (path := tmp_path / "back end.py").write_text(BACKEND)
    return path


def test_the_example_reports_its_calls_tokens_and_cost_and_is_cached(server, out, tmp_path):
    assert len((EXAMPLES / "llm_responder.py").read_text().splitlines()) < 25
    server.model = lambda messages: "<think>no</think>recommender: Try <movie>.\nseeker: more"
    options = {"llm": server.llm(), "limit": 4, "out": out, "quiet": True}
    result = run(RESPONDER, **options)
    predictions = lines(only(out, "LLMResponder*") / "predictions.jsonl")
    assert {line["text"] for line in predictions} == {"Try <movie>."}
    read = sum(map(server.count, server.asked)) / len(server.asked)
    assert len(server.asked) == len(predictions)
    assert [means(result, name) for name in ("calls", "tokens-in", "tokens-out")] == [
        {"LLMResponder": pytest.approx(value)} for value in (1, read, 7)
    ]
    assert "tokens in" in str(result)
    assert check(tmp_path / "baseline.json", out, update=True, budget="calls=0.5").failures[0].endswith("budget is 0.5")

    run(RESPONDER, **options | {"out": tmp_path / "again"})
    assert len(server.asked) == len(predictions)
    (row,) = profile(RESPONDER, requests=2, warmup=0, batch_sizes="1", price_out=1000, **options).rows
    assert row["cost"] == pytest.approx(1000 * 7 * 1000 / 1e6)


def test_limits_and_the_dry_run_hold(server, out):
    server.model = lambda messages: "Hello"
    dry = bench("run", "--systems", RESPONDER, "--llm", server.llm(), "--limit", 4, "--out", out, "--dry-run").stdout
    assert server.asked == []
    assert "--max-calls 2" in run(RESPONDER, llm=server.llm(), limit=4, max_calls=2, out=out).failures[0]
    assert run(RESPONDER, llm=server.llm(), limit=4, out=out).failures == []
    assert f"In all: at most {len(server.asked)} calls" in dry


def test_a_recommender_has_usage_and_a_bad_reply_is_an_empty_ranking(server, systems, demo, out):
    offers = [e for e in examples(demo.splits["test"], "recommend") if e.query.speaker == "recommender"]
    replies = {e.query.id: json.dumps(e.targets) for e in offers[10:]}
    server.model = lambda messages: replies.get(messages[0][1], "no JSON")
    result = run(f"{systems}:Ranks", llm=server.llm(), out=out)
    assert means(result, "recall@1")["Ranks"] == pytest.approx(1 - 10 / len(offers))
    assert means(result, "bad-replies") == {"Ranks": pytest.approx(10 / len(offers))}
    assert "replies were unreadable or truncated, and count as empty" in str(result)


def test_a_script_makes_several_calls_from_templates(server, systems, out):
    server.model = lambda messages: "linux"
    config = configure(None, systems=f"{systems}:Twice", llm=server.llm(), limit=1, out=out)
    assert "In all: at least 1 calls" in "\n".join(dry_run_lines(config))
    assert asked(run(f"{systems}:Twice", llm=server.llm(), limit=1, out=out), "calls") == {"Twice": 2}
    assert [text for _, text in server.asked[0]][:3] == ["Be brief.", "About &lt;b&gt;", "ok"]
    (line,) = lines(only(out, "Twice*") / "predictions.jsonl")
    assert (line["filters"], line["details"]["first"]) == ({"os": ["linux"]}, "linux")
    systems.with_name("ask.j2").write_text(TEMPLATE.replace("brief", "kind"))
    run(f"{systems}:Twice", llm=server.llm(), limit=1, out=out)
    assert server.asked[-1][0] == ("system", "Be kind.")


def test_a_system_that_is_not_whole_is_refused_before_any_run(systems, out):
    with pytest.raises(InputError, match="needs the methods prompt and parse"):
        run(f"{systems}:Nothing", llm="openai:m@http://127.0.0.1:1", out=out)
    systems.write_text(SYSTEMS + "    from crsbench.systems import Settings as settings_type")
    with pytest.raises(InputError, match="must be a subclass of LLMSettings"):
        run(f"{systems}:Nothing", out=out)


def test_a_back_end_in_a_file_is_asked_again_after_an_edit(backend, out):
    for word in ("Enjoy", "Goodbye"):
        backend.write_text(BACKEND.replace("Enjoy", word))
        result = run(RESPONDER, llm=f"{backend}:Echo:big:v2", limit=1, out=out)
        rows = report(out, systems="LLMResponder", per_example=True).rows
        assert {row["prediction"] for row in rows} == {f"big:v2 user {word}"}
    assert means(result, "tokens-in")["LLMResponder"] > 20
    assert "The token counts are estimates" in str(result)


def test_a_back_end_as_an_entry_point(tmp_path, out):
    site = install(tmp_path / "site", "crsbench.backends", "echo", BACKEND, "their_llm:Echo")
    environment = os.environ | {"PYTHONPATH": str(site)}
    assert "their_llm:Echo" in bench("list", "backends", env=environment).stdout
    done = bench("run", "--systems", RESPONDER, "--llm", "echo", "--limit", 1, "--out", out, env=environment)
    assert (done.returncode, "llm echo" in done.stdout) == (0, True)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("raise CallError('no hunter2', 401)", r"no \[key\]. Check the credentials"),
        ("raise CallError('busy', 503, 0.001)", "got no reply"),
        ("raise KeyError('hunter2')", r"KeyError: '\[key\]'"),
        ("return None", "must return a text, or a Reply"),
    ],
)
def test_a_back_ends_failure_is_never_scored(backend, out, body, message, server):
    backend.write_text(BACKEND + "\n    def call(self, request):\n        " + body)
    result = run(RESPONDER, llm=f"{backend}:Echo", limit=1, retries=1, out=out)
    assert re.search(message, result.failures[0])
    assert "LLMResponder" not in means(result, "bleu-2")
    assert "hunter2" not in (only(out, "LLMResponder*") / "run.json").read_text()


@pytest.mark.parametrize(
    ("name", "message"),
    [("{file}", "Name the class too"), ("{file}:Ecko", "Did you mean 'Echo'"), ("{file}:Reply", "not a subclass")],
)
def test_a_wrong_back_end_is_refused_before_any_run(backend, name, message):
    with pytest.raises(InputError, match=message):
        make("nl2api", {"llm": name.format(file=backend)})


def test_the_example_back_end_serves_a_built_in_system_with_retries(server, out):
    server.faults = [503, "drop", None, "cut"]
    llm = server.llm(f"{EXAMPLES}/ollama_backend.py:Ollama", "llama3.2:3b")
    result = run("nl2api", llm=llm, limit=5, concurrency=1, out=out)
    assert (asked(result, "em"), asked(result, "bad-replies")) == ({"nl2api": 0.8}, {"nl2api": 0.2})
    assert (len(server.bodies), server.bodies[0]["model"], server.bodies[0]["stream"]) == (7, "llama3.2:3b", False)
