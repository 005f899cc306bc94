"""`bench serve`, as callers meet it."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3

from crsbench.bench import load_model, run, save
from crsbench.bench.serving.batching import Batcher
from services import served
from support import ROOT, bench, lines

PLUG_INS = ROOT / "tests" / "sensitive.py"
HELLO = [{"role": "user", "content": "I loved the amber easel."}]
NO_LINKS = {"speaker": "seeker", "masked": "Hi", "items": [], "entities": []}


def linked(**turn):
    links = {"dialogue": "d", "speaker": "recommender", "turns": [NO_LINKS | turn]}
    return {"task": "recommend", "messages": HELLO, "linked": links}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    for name in ("Sensitive", "Writing"):
        save(f"{PLUG_INS}:{name}", datasets="demo-movies", output=folder / name, quiet=True)
    return {name: folder / name for name in ("Sensitive", "Writing")}


@pytest.fixture(scope="module")
def urls(folders):
    with served(*folders.values(), "--allow-code", "--max-bytes", 20_000) as url:
        yield {"Sensitive": url, "Writing": f"{url}/v2"}


def post(url, request, **headers):
    body = request if isinstance(request, bytes) else json.dumps(request)
    reply = urllib3.request("POST", url, body=body, headers={"Content-Type": "application/json", **headers})
    return reply.status, reply.json()


def assert_same_runs(name, url, out, **options):
    """Each stored prediction, and each score under each protocol."""
    changes = {"url": url, "seeker_turns": True}
    result = run([f"{PLUG_INS}:{name}", "http"], label=["http=http"], set=changes, out=out, quiet=True, **options)
    assert result.failures == []
    scores = {name: {}, "http": {}}
    for row in result.rows:
        if row["label"] in scores and row["metric"] not in ("calls", "latency", "seconds", "error-rate"):
            scores[row["label"]][row["task"], row["protocol"], row["metric"]] = row["mean"]
    assert any(scores[name].values())
    assert scores["http"] == scores[name]
    for folder in out.glob("*/*/http-*"):
        (own,) = folder.parent.glob(f"*{name}*")
        ours, theirs = (
            [line | {"usage": None} for line in lines(each / "predictions.jsonl")] for each in (own, folder)
        )
        assert theirs == ours


@pytest.mark.parametrize("name", ["Sensitive", "Writing"])
def test_scoring_through_http_gives_the_scores_of_the_run(name, urls, out):
    assert_same_runs(name, urls[name], out, datasets="demo-movies", limit=15)


@pytest.mark.usefixtures("server")
def test_so_does_an_extractor(tmp_path, out):
    save(f"{PLUG_INS}:Sensitive", datasets="demo-laptops", output=tmp_path / "model", quiet=True)
    with served(tmp_path / "model", "--allow-code") as url:
        assert_same_runs("Sensitive", url, out, datasets="demo-laptops", limit=8)
        assert post(url, {"messages": HELLO}) == (200, {"filters": load_model(tmp_path / "model", True).extract(HELLO)})


def test_plain_messages_get_what_the_model_gives_in_python(urls, folders):
    model, url = load_model(folders["Sensitive"], allow_code=True), urls["Sensitive"]
    for word in "abcd":
        messages = [*HELLO, {"role": "user", "content": word}]
        items, text = model.recommend(messages, 3), model.respond(messages)
        assert text.startswith("Have you seen") or text.endswith(f" or {items[0]['title']}.")
        assert post(url, {"task": "recommend", "messages": messages, "depth": 3}) == (200, {"items": items})
        assert post(url, {"task": "respond", "messages": messages}) == (200, {"text": text})
        found = {"items": [{"id": "m067", "title": "The Amber Easel"}], "entities": []}
        assert post(url, {"messages": messages, "depth": 3}) == (200, {"items": items, "text": text, "found": found})


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        (b"Hello", 400, "JSON object"),
        (b"\xff\xfe\xfd", 400, "JSON object"),
        pytest.param(b"[" * 19_000, 400, "JSON object", id="deep"),
        (HELLO, 400, "JSON object"),
        ({}, 400, "messages"),
        ({"messages": []}, 400, "no message"),
        ({"messages": "Hello"}, 400, "must be a list"),
        ({"messages": [{"role": "pilot", "content": "Hi"}]}, 400, "pilot"),
        ({"messages": HELLO, "task": "extract"}, 400, "recommend and respond only"),
        ({"messages": HELLO, "depth": 0}, 400, "depth"),
        ({"messages": HELLO, "k": 101}, 400, "100"),
        ({"messages": HELLO, "depth": True}, 400, "depth"),
        (linked(items=["m999"]), 400, "m999"),
        (linked(entities=["Atlantis"]), 400, "Atlantis"),
        (linked() | {"messages": HELLO * 2}, 400, "one for each"),
        (linked() | {"task": None}, 400, "needs a `task`"),
        ({"messages": HELLO * 500}, 413, "20,000 bytes"),
        ({"messages": [{"role": "user", "content": "crash"}]}, 500, "log has the cause"),
    ],
)
def test_a_bad_request_gets_its_cause(urls, request_, status, cause):
    got, reply = post(urls["Sensitive"], request_)
    assert got == status
    assert cause in reply["error"]


def test_a_request_that_does_not_give_its_size_has_the_same_limit(urls):
    parts = (b" " * 5000 for _ in range(5))
    headers = {"Content-Type": "application/json"}
    assert urllib3.request("POST", urls["Sensitive"], body=parts, headers=headers).status == 413


def test_the_manuals_request_without_links_serves_both_tasks(urls, out):
    changes = {"url": urls["Sensitive"], "request": "{task: task, depth: depth, messages: messages}"}
    result = run("http", set=changes, datasets="demo-movies", tasks="recommend,respond", limit=2, out=out, quiet=True)
    assert result.failures == []


def test_half_an_emoji_is_answered(urls):
    request = linked() | {"task": "respond", "messages": [{"role": "user", "content": "say \ud83c"}]}
    assert post(urls["Sensitive"], request)[1]["text"] == "say \ufffd after 1"


def test_it_is_healthy_and_for_this_machine_only(urls):
    url = urls["Sensitive"]
    health = urllib3.request("GET", f"{url}/health").json()
    assert url.startswith("http://127.0.0.1:")
    assert health["status"] == "ok"
    assert [(model["name"], model["path"]) for model in health["models"]] == [("Sensitive", "/"), ("Writing", "/v2")]
    assert urllib3.request("GET", url, headers={"Host": "shop.example"}).status == 400
    assert post(url, {"messages": HELLO}, **{"Content-Type": "text/plain"})[0] == 415


def test_callers_together_get_what_each_gets_alone(urls):
    texts = ["crash" if number % 7 == 3 else f"Something new, number {number % 20}" for number in range(32)]
    requests = [{"messages": [{"role": "user", "content": text}]} for text in texts] + [{"messages": []}]
    alone = [post(urls["Sensitive"], request) for request in requests]
    with ThreadPoolExecutor(len(requests)) as callers:
        assert list(callers.map(lambda request: post(urls["Sensitive"], request), requests)) == alone
    assert {status for status, _ in alone} == {200, 400, 500}


def test_those_who_wait_share_a_batch_and_a_bad_one_fails_alone():
    batches, busy = [], threading.Event()

    def inverses(numbers):
        batches.append(numbers)
        return [1 / number for number in numbers]

    with ThreadPoolExecutor(1) as worker:
        worker.submit(busy.wait)
        batcher = Batcher(inverses, 4, worker)
        answers = {number: batcher.ask(number) for number in (1, 2, 4, 5, 8, 0, 10, 3)}
        assert answers.pop(3).cancel()
        busy.set()
    assert batches[:2] == [[1, 2, 4, 5], [8, 0, 10]]
    assert isinstance(answers.pop(0).exception(), ZeroDivisionError)
    assert [answer.result() for answer in answers.values()] == [1, 0.5, 0.25, 0.2, 0.125, 0.1]


def test_it_does_not_start_on_a_taken_port_or_with_code_that_is_not_allowed(urls, folders):
    for port, cause in ((urls["Sensitive"].rpartition(":")[2], "--port"), (0, "--allow-code")):
        refused = bench("serve", folders["Sensitive"], "--port", port)
        assert (refused.returncode, refused.stdout) == (2, "")
        assert cause in refused.stderr
