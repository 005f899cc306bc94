"""One contract for both remote back ends, through their real clients."""

import re

import pytest

from crsbench.bench import report, run
from crsbench.bench.run import job_runner
from crsbench.core.errors import Stopped
from crsbench.datasets import InputError
from crsbench.systems.llm.messages import Failure, Limits, Message, Request
from crsbench.systems.llm.service import Call, Service
from crsbench.systems.progress import Progress
from servers import KEY, serving, tokens, transcript
from support import asked, bench, lines, only


@pytest.fixture(params=["openai", "bedrock"])
def llm(request, server):
    return server.llm(request.param)


@pytest.fixture
def ask(server, llm):
    server.model = lambda messages: f"echo {messages[-1][1]}"

    def asked(*texts, llm=llm, seed=0, temperature=0.0, **limits):
        requests = [Request((Message("system", "s"), Message("user", t)), 50, temperature, seed) for t in texts]
        return Service(Limits(**limits)).complete([Call(llm, request) for request in requests], Progress(), "")

    return asked


def test_replies_come_in_order_with_their_tokens_and_up_to_the_limit_at_once(ask, server):
    server.delay = 0.1
    replies = ask(*"abcdefghijklm", concurrency=4)
    assert [reply.text for reply in replies] == [f"echo {letter}" for letter in "abcdefghijklm"]
    assert {(r.tokens_in, r.tokens_out, r.truncated, r.timing) for r in replies} == {
        (8, 7, False, "up to 4 concurrent")
    }
    assert server.most_active == 4


@pytest.mark.parametrize("fault", [429, 408, 500, 503, "hang", "drop", "garbage"])
def test_a_passing_fault_is_retried(ask, server, fault):
    server.faults = [fault]
    assert ask("a", timeout=1)[0].text == "echo a"
    assert len(server.asked) == 2


def test_retries_are_bounded_in_one_layer_and_a_failure_is_not_cached(ask, server):
    server.faults = [500] * 3
    assert isinstance(ask("a", retries=2)[0], Failure)
    assert len(server.asked) == 3
    assert ask("a")[0].text == "echo a"


def test_latency_leaves_out_the_wait_and_a_cached_reply_keeps_it(ask, server):
    server.faults, server.retry_after, server.delay = [429], 1.5, 0.05
    (first,) = ask("a")
    assert 0.05 <= first.seconds < 1.5
    assert ask("a") == [first]
    assert len(server.asked) == 2


def test_the_cache_tells_apart_all_that_can_change_a_reply(ask, server, llm):
    for options in ({}, {"seed": 1}, {"temperature": 0.5}, {"temperature": None}, {"llm": llm.replace("scr", "x")}, {}):
        ask("a", **options)
    assert ["temperature" in str(body) for body in server.bodies] == [True, True, True, False, True]
    with serving(lambda messages: "another") as other:
        assert ask("a", llm=other.llm(llm.partition(":")[0]))[0].text == "another"


@pytest.mark.parametrize(("status", "remedy"), [(401, "credentials"), (403, "credentials"), (404, "model's name")])
def test_bad_credentials_or_an_unknown_model_stop_at_the_first_call(
    server, llm, out, capsys, empty_cache, status, remedy
):
    server.reject = lambda body: status
    result = run("nl2api,operatorllm", llm=llm, out=out)
    assert len(server.asked + server.probes) == 1
    assert [remedy in failure and "refused key [key]" in failure for failure in result.failures] == [True, True]
    stored = [path.read_bytes() for folder in (out, empty_cache) for path in folder.rglob("*") if path.is_file()]
    assert KEY not in f"{stored} {result} {capsys.readouterr()}"


def test_a_prompt_that_is_too_long_fails_alone(ask, server):
    server.faults = [None, (400, "Input is too long for requested model")]
    assert [isinstance(reply, Failure) for reply in ask("a", "b", "c", concurrency=1)] == [False, True, False]


def test_a_service_that_is_down_is_not_asked_for_every_example(ask, server):
    server.fault = lambda messages: 503
    with pytest.raises(Stopped, match="in a row"):
        ask(*map(str, range(200)), retries=0)
    assert len(server.asked) < 60


def test_a_truncated_reply_is_an_empty_prediction_and_is_counted(server, llm, out):
    server.faults = ["cut"]
    result = run("nl2api", llm=llm, limit=4, out=out)
    assert lines(only(out, "nl2api-*/predictions.jsonl"))[0]["filters"] == {}
    assert (asked(result, "em"), asked(result, "bad-replies")) == ({"nl2api": 0.75}, {"nl2api": 0.25})
    assert "1 of 4 replies were unreadable or truncated" in str(result)


def test_a_service_failure_is_no_wrong_answer_and_only_it_is_retried(server, llm, out, laptops, monkeypatch):
    monkeypatch.setattr(job_runner, "BATCH", 8)
    server.fault = lambda messages: 500 if transcript(laptops.splits["test"][10].turns) in messages[-1][1] else None
    result = run("nl2api", llm=llm, retries=1, out=out)
    assert asked(result, "em") == {}
    assert "1 example got no reply" in result.failures[0]
    assert "stopped" in str(report(out))
    server.fault, before = lambda messages: None, len(server.asked)
    assert asked(run("nl2api", llm=llm, out=out), "em") == {"nl2api": 1}
    assert len(server.asked) == before + 1


@pytest.mark.parametrize("limit", [{"max_calls": 7}, {"max_tokens": 7000}])
def test_a_limit_stops_cleanly_and_the_run_goes_on_later(server, llm, out, limit):
    result = run("nl2api", llm=llm, limit=20, out=out, **limit)
    assert "run it again to go on" in result.failures[0]
    assert (
        len(server.asked) == 7
        if "max_calls" in limit
        else 0 < sum(tokens(messages) + 7 for messages in server.asked) <= 7000
    )
    assert asked(run("nl2api", llm=llm, limit=20, out=out), "em") == {"nl2api": 1}
    assert len(server.asked) == 20


def test_a_server_that_wants_the_newer_length_field_gets_it(server, out):
    server.faults = [(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")]
    assert run("nl2api", llm=server.llm(), limit=2, out=out).failures == []
    assert ["max_completion_tokens" in body for body in server.bodies] == [False, True, True]


def test_a_dry_run_counts_the_calls_and_sends_none(server, out):
    command = ("run", "--systems", "pearl,nl2api-2s,operatorllm", "--llm", server.llm(), "--limit", 4, "--out", out)
    command += ("--set", "attempts=32")
    (planned,) = re.findall(r"In all: at most (\d+) calls, about [\d,]+ tokens in", bench(*command, "--dry-run").stdout)
    assert (server.asked, out.exists()) == ([], False)
    run("pearl,nl2api-2s,operatorllm", llm=server.llm(), limit=4, set={"attempts": 32}, out=out)
    assert 0.9 * int(planned) <= len(server.asked) <= int(planned)


def test_two_llms_are_two_rows(server, out):
    for model in ("one", "two"):
        run("nl2api", llm=server.llm(model=model), limit=2, out=out)
    assert [*asked(report(out), "em")] == ["nl2api (openai:one)", "nl2api (openai:two)"]


@pytest.mark.parametrize("llm", [f"openai:m@http://me:{KEY}@127.0.0.1:1", f"openai:m@http://127.0.0.1:1?key={KEY}"])
def test_a_key_in_an_address_is_refused_and_not_repeated(llm, out):
    with pytest.raises(InputError, match="Put keys in the environment") as raised:
        run("nl2api", llm=llm, out=out)
    assert KEY not in str(raised.value)
