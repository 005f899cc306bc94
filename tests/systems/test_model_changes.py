"""Stored replies and runs are used only while the service has the model that gave them."""

import random
import time
from itertools import count, cycle

import pytest

from crsbench.bench import judge, report, run
from crsbench.bench.config.run_config import configure
from crsbench.bench.run.dry_run import dry_run_lines
from crsbench.core.stages import StageCache
from crsbench.systems.llm.backends import model_list
from crsbench.systems.llm.served import ServedModel
from support import EXAMPLES, asked, means

LIMIT = 3


@pytest.fixture
def em(server, out):
    def scored(llm=None):
        result = run("nl2api", llm=llm or server.llm(), limit=LIMIT, out=out)
        assert (result.failures, asked(report(out), "em")) == ([], asked(result, "em"))
        return asked(result, "em")["nl2api"]

    return scored


def swap(server):
    server.model = lambda messages: '{"filters": []}'


@pytest.mark.parametrize("fact", ["model", "system_fingerprint", "created", "root"])
def test_another_model_gives_new_calls_and_the_first_ones_replies_wait_for_its_return(server, em, fact):
    def describe(number):
        if fact in ("created", "root"):
            server.listed = lambda: [{"id": "other", fact: time.time()}, {"id": "scripted:latest", fact: number}]
        else:
            server.says = lambda: {fact: f"v{number}"}

    describe(1)
    assert em() == 1
    server.probes.clear()
    assert (em(), len(server.asked), len(server.probes)) == (1, LIMIT, 1)
    describe(2)
    swap(server)
    assert (em(), len(server.asked)) == (0, 2 * LIMIT)
    describe(1)
    assert (em(), len(server.asked)) == (1, 2 * LIMIT)


def test_a_plug_in_can_say_which_model_it_has(server, em):
    llm = server.llm(f"{EXAMPLES / 'ollama_backend.py'}:Ollama")
    assert (em(llm), em(llm), len(server.asked)) == (1, 1, LIMIT)
    server.tags["scripted:latest"] = "another digest"
    swap(server)
    assert em(llm) == 0


@pytest.mark.parametrize("fingerprints", [cycle("abc"), count()], ids=["rotating", "never the same"])
def test_fingerprints_that_vary_all_the_time_leave_the_cache_working(server, em, fingerprints):
    name = "first"
    server.says = lambda: {"model": name, "system_fingerprint": f"fp_{next(fingerprints)}"}
    assert (em(), em(), em(), len(server.asked)) == (1, 1, 1, LIMIT)
    name = "second"
    swap(server)
    assert em() == 0


def test_a_random_choice_among_a_few_fingerprints_seldom_passes_for_a_change(tmp_path):
    rng, names = random.Random(0), []
    for letters in ["abcd"] * 100 + ["wxyz"] * 100:
        model = ServedModel(lambda letters=letters: {"fingerprint": rng.choice(letters)}, "m", StageCache(tmp_path))
        names.append(model.identify().name)
    before, after = set(names[:100]), set(names[100:])
    assert (len(before) <= 2, len(after) <= 2, before & after) == (True, True, set())


def test_a_list_that_is_stamped_with_the_time_of_the_request_leaves_the_cache_working(server, em, monkeypatch):
    monkeypatch.setattr(model_list, "_TICK", 0.11)
    root, started = "/models/a", time.time()
    server.listed = lambda: [{"id": "scripted", "root": root, "created": int(started + 10 * (time.time() - started))}]
    assert (em(), em(), len(server.asked)) == (1, 1, LIMIT)
    root = "/models/b"
    swap(server)
    assert em() == 0


def test_a_model_that_was_made_a_moment_ago_is_told_from_the_last(server, em, monkeypatch):
    monkeypatch.setattr(model_list, "_TICK", 0)
    made = int(time.time()) - 1
    server.listed = lambda: [{"id": "scripted", "created": made}]
    assert em() == 1
    made += 1
    swap(server)
    assert em() == 0


def test_a_server_that_is_down_lets_nothing_stored_pass(server, em, out):
    assert em() == 1
    server.reject = lambda body: "drop"
    result = run("nl2api", llm=server.llm(), limit=LIMIT, retries=0, out=out)
    assert (asked(result, "em"), asked(report(out), "em")) == ({}, {})
    assert "got no reply" in result.failures[0]
    server.reject = lambda body: None
    server.asked.clear()
    assert (em(), server.asked) == (1, [])


@pytest.mark.parametrize("refusal", ["drop", (400, "unexpected prompt")])
def test_a_server_that_answers_all_but_the_probe_is_asked_anew_each_time(server, out, refusal):
    server.reject = lambda body: "Reply with OK" in str(body["messages"]) and refusal
    first = run("nl2api", llm=server.llm(), limit=LIMIT, retries=0, seeds=2, out=out)
    assert asked(first, "em") == {"nl2api": 1} and "did not say which model" in str(first)
    swap(server)
    assert asked(run("nl2api", llm=server.llm(), limit=LIMIT, retries=0, out=out), "em") == {"nl2api": 0}
    assert asked(report(out), "em") == {"nl2api": 0}


def test_a_change_during_a_run_stops_it_and_its_replies_are_not_kept(server, em, out):
    right = server.model
    server.says = lambda: {"model": "second" if len(server.asked) > 1 else "first"}
    server.model = lambda messages: "{}" if len(server.asked) > 1 else right(messages)
    result = run("nl2api", llm=server.llm(), limit=LIMIT, out=out)
    assert (asked(result, "em"), "changed during the run" in result.failures[0]) == ({}, True)
    server.says, server.model = lambda: {"model": "first"}, right
    assert em() == 1


def test_a_reasoning_model_that_cannot_answer_in_a_few_tokens_is_given_more(server, em):
    spent = 400, "Could not finish the message because max_tokens or model output limit was reached."
    server.reject = lambda body: body["max_tokens"] < 100 and spent
    assert em() == 1


def test_a_dry_run_sends_nothing_and_goes_by_the_model_that_was_seen_last(server, em, out):
    config = configure(None, systems="nl2api", llm=server.llm(), limit=LIMIT, out=out)
    assert f"at most {LIMIT} calls" in str([*dry_run_lines(config)])
    assert (server.probes, server.listings) == ([], 0)
    em()
    sent = len(server.probes), server.listings
    assert all(line.endswith("done") for line in dry_run_lines(config))
    assert (len(server.probes), server.listings) == sent


def test_another_judge_behind_the_same_name_rates_anew(server, out):
    def rating():
        return means(judge(out, llm=server.llm(), quiet=True), "judged-relevance")["constant"]

    run("constant", limit=2, out=out)
    server.model, server.says = lambda messages: "5", lambda: {"system_fingerprint": "fp_1"}
    assert rating() == 5
    calls, server.model = len(server.asked), lambda messages: "2"
    assert (rating(), len(server.asked)) == (5, calls)
    server.says = lambda: {"system_fingerprint": "fp_2"}
    assert rating() == 2
