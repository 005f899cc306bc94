"""A running service as a system, and latency under load."""

import itertools
import json
import time

import pytest

from crsbench.bench import profile, report, run
from crsbench.bench.config.run_config import configure
from crsbench.bench.run.run import execute
from crsbench.datasets import InputError, examples, filter_examples
from crsbench.datasets.filters import grouped
from crsbench.systems.llm.backends import retrying
from crsbench.systems.progress import Progress
from services import example_service, scripted_service
from support import EXAMPLES, lines, means, only

SECRET = "dummy-secret-7d21"


@pytest.fixture
def service(laptops, monkeypatch, empty_cache, mentions_model):
    """It answers rightly on demo-laptops."""
    monkeypatch.setattr(retrying, "FIRST_WAIT", 0.001)
    monkeypatch.setattr("crsbench.systems.models.mentions.training.learn", mentions_model)
    labels = {query.id: grouped(answer.filters) for query, answer in filter_examples(laptops.splits["test"])}
    with scripted_service(lambda request: {"filters": labels[request["id"]]}) as served:
        served.labels = labels
        yield served


def ask(service, out, changes=(), tasks="extract", **options):
    return run("http", tasks=tasks, set={"url": service.url, **dict(changes)}, out=out, **options)


def test_the_example_service_does_every_task(out):
    with example_service() as url:
        result = run("http", datasets=["demo-movies", EXAMPLES / "washer-shop"], set={"url": url}, limit=20, out=out)
    assert result.failures == []
    assert {row["task"] for row in result.rows if row["system"] == "http"} == {"recommend", "respond", "extract"}
    assert means(result, "em")["http"] == 1


def test_another_shape_of_request_and_reply(service, demo, out):
    titles = {item.id: item.title for item in demo.catalogue}
    targets = {each.query.id: each.targets for each in examples(demo.splits["test"], "recommend")}
    service.answer = lambda body: {"data": {"hits": [{"name": titles[id]} for id in targets[body["trace"]]]}}
    request = "{trace: id, history: messages[].{who: role, said: content}, k: depth, shop: 'north'}"
    changes = {"request": request, "reply": "data.hits[].name", "depth": 10}
    result = ask(service, out, changes, "recommend", limit=3)
    assert means(result, "recall@10") | {"http [depth=10]": 1} == means(result, "recall@10")
    first = service.requests[0]
    assert (first["k"], first["shop"], [*first["history"][0]]) == (10, "north", ["who", "said"])


def test_a_streamed_response_is_joined(service, out):
    service.answer = lambda request: iter([{"text": "Hello"}, {"other": 1}, {"text": " there."}])
    ask(service, out, tasks="respond", limit=1)
    line = lines(only(out, "http*") / "predictions.jsonl")[0]
    assert line["text"] == "Hello there."
    assert 0 < line["usage"]["first_token"] < line["usage"]["seconds"]


@pytest.mark.parametrize(
    "headers", [f"Authorization: Bearer {SECRET}", json.dumps({"authorization": f"Bearer {SECRET}"})]
)
def test_headers_come_from_the_environment_and_are_never_stored(service, out, monkeypatch, empty_cache, headers):
    monkeypatch.setenv("BENCH_HTTP_HEADERS", headers)
    ask(service, out, {"version": "1"}, limit=2)
    assert service.headers[0]["authorization"] == f"Bearer {SECRET}"
    service.answer = lambda request: (401, f"Bad key {SECRET}")
    (failure,) = ask(service, out, limit=5).failures
    assert ("Check the headers" in failure, len(service.requests)) == (True, 3)
    stored = [path.read_bytes() for folder in (out, empty_cache) for path in folder.rglob("*") if path.is_file()]
    assert not any(SECRET.encode() in content for content in [failure.encode(), *stored])


def test_a_service_is_asked_again_unless_its_version_is_pinned(service, out):
    right = service.answer
    for changes, again in (({}, True), ({"version": "7"}, False)):
        service.answer = right
        ask(service, out, changes, limit=4)
        service.answer = lambda request: {"filters": {}}
        result = ask(service, out, changes, limit=4)
        assert (next(iter(means(result, "f1").values())) == 0) == again
        assert any(line.startswith("http") for line in result.reused) != again
    service.requests.clear()
    ask(service, out, {"version": "7"}, limit=6)
    assert len(service.requests) == 2


def test_a_call_that_fails_once_is_tried_again_and_counted(service, out):
    right, seen = service.answer, set()
    service.answer = lambda r: right(r) if r["id"] in seen else seen.add(r["id"]) or (503, "busy")
    result = ask(service, out, limit=4)
    assert [means(result, metric)["http"] for metric in ("em", "error-rate", "calls")] == [1, 0.5, 2]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda: (500, "boom"), "status 500: boom"),
        (lambda: (422, "too long"), "status 422"),
        (lambda: (200, "<html>"), "not JSON"),
        (lambda: {"error": "no"}, "nothing at filters"),
        (lambda: {"filters": ["os"]}, "no object from keys"),
        (lambda: time.sleep(1.5) or {"filters": {}}, "no reply within 1 s"),
    ],
)
def test_a_failed_call_stops_the_scoring_or_counts_against_the_run(service, out, fault, cause):
    right = service.answer
    service.answer = lambda request: fault() if request["id"] == "test-7" else right(request)
    options = {"retries": 0, "timeout": 1}
    result = ask(service, out, **options)
    assert "http" not in means(result, "em")
    assert all(part in result.failures[0] for part in ("1 of 30 examples", "3.3%", cause))
    ask(service, out, {"max_unanswered": 0.05}, **options)
    (row,) = [row for row in report(out, protocol="standard").rows if (row["label"], row["metric"]) == ("http", "em")]
    assert (row["mean"], row["n"]) == (pytest.approx(29 / 30), 30)
    assert means(report(out), "error-rate") == {"http": pytest.approx(1 / 30)}


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [((404, ""), "Check the address"), ((307, ""), "no redirect"), ({"slots": {}}, "fields slots")],
)
def test_a_wrong_address_or_mapping_costs_one_request(service, out, answer, remedy):
    service.answer = lambda request: answer
    assert remedy in ask(service, out).failures[0]
    assert len(service.requests) == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({}, "Add --set url=VALUE"),
        ({"url": f"http://me:{SECRET}@127.0.0.1/"}, "no user, password or query"),
        ({"url": "127.0.0.1:80"}, "starts with http://"),
        ({"url": "http://127.0.0.1", "reply": "a[["}, "no JMESPath expression"),
    ],
)
def test_bad_settings_are_refused_before_any_call(out, changes, message):
    with pytest.raises(InputError, match=message) as error:
        run("http", tasks="extract", set=changes, out=out)
    assert SECRET not in str(error.value)


def test_a_flag_that_has_no_effect_says_so(service, out):
    said, progress = [], Progress()
    progress.note = said.append
    options = {"systems": "constant,http", "tasks": "respond", "set": {"url": service.url}, "limit": 1, "out": out}
    service.answer = lambda request: {"text": ""}
    execute(configure(None, concurrency=16, max_tokens=9, **options), progress)
    assert [line.partition(":")[0] for line in said if "no effect" in line] == [
        "--concurrency has no effect on constant",
        "--max-tokens has no effect on constant, http",
    ]


def test_each_level_of_load_has_that_many_clients_and_counts_errors(service, out, tmp_path):
    options = {"tasks": "extract", "set": {"url": service.url}, "limit": 8, "out": out}
    run("http", **options)
    right, number, active, most = service.answer, itertools.count(), set(), []

    def answer(request):
        active.add(own := next(number))
        most.append(len(active))
        time.sleep(0.02)
        active.remove(own)
        return (503, "busy") if own > 15 and own % 5 == 0 else right(request)

    service.answer = answer
    result = profile("http", clients="1,4", requests=10, batch_sizes=[1], figures=tmp_path / "figures", **options)
    assert [(row["clients"], row["requests"]) for row in result.rows] == [(1, 10), (4, 40)]
    assert max(most) == 4
    assert all(0.1 <= row["error-rate"] <= 0.3 and 20 <= row["p50"] <= row["p99"] for row in result.rows)
    assert (tmp_path / "figures" / "load.png").exists()
    assert any(file.name.endswith("-load.png") for file in report(out).figures(tmp_path))


@pytest.mark.parametrize("streams", [True, False])
def test_an_llm_under_load_has_a_time_to_first_token_if_it_streams(server, out, streams):
    server.streams = streams
    options = {"requests": 2, "warmup": 0, "batch_sizes": [1], "limit": 2, "out": out}
    (row,) = profile("nl2api", llm=server.llm(), clients=[3], **options).rows
    assert (row["requests"], row["errors"]) == (30, 0)
    assert 0 < row["first-token"] < row["p50"] if streams else row["first-token"] is None
