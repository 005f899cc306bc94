"""The check fails closed: what is stale, unanswered, unjudged or new and wrong never passes it."""

import json
import random
import shutil
from xml.etree import ElementTree

import pytest

from crsbench.bench import check, judge, report, run, score
from crsbench.datasets import InputError
from crsbench.systems.llm.backends import retrying
from services import scripted_service
from support import FIXTURES, bench, means, write_lines


def right(request):
    return {"filters": {"price": request["messages"][0]["content"]}}


def wrong(request):
    return {"filters": {}}


class Shop:
    """Chats that each name a price, and a service that is asked about them. The first eight are German."""

    def __init__(self, folder, service):
        self.data, self.out, self.baseline, self.service = folder / "d", folder / "out", folder / "b.json", service
        self.data.mkdir()
        (self.data / "filters.csv").write_text("key,type\nprice,number\n")
        self.write(20)

    def write(self, chats, fields=lambda number: {}):
        records = [
            {"id": f"c{n}", "lang": "de" if n < 8 else "en", "messages": [{"role": "user", "content": str(n)}]}
            | {"filters": {"price": n}}
            | fields(n)
            for n in range(chats)
        ]
        write_lines(self.data / "dialogues.jsonl", records)

    def run(self, answer, changes=(), **options):
        self.service.answer = answer
        settings = {"url": self.service.url, **dict(changes)}
        return run("http", datasets=self.data, tasks="extract", set=settings, out=self.out, quiet=True, **options)

    def check(self, **options):
        return check(self.baseline, self.out, **options)

    def accept(self, answer=right, changes=(), seeds=1, **rules):
        self.run(answer, changes, seeds=seeds)
        assert self.check(update=True, systems="http", **rules).passed

    def failed(self, **options):
        return {row["what"] for row in self.check(**options).rows if row["outcome"] == "failed"}


@pytest.fixture
def shop(tmp_path, empty_cache, monkeypatch):
    monkeypatch.setattr(retrying, "FIRST_WAIT", 0.001)
    with scripted_service(right) as service:
        yield Shop(tmp_path, service)


def wrong_in(numbers, answer=wrong):
    return lambda request: answer(request) if int(request["id"][1:]) in numbers else right(request)


def test_the_run_made_last_is_judged_whatever_its_label(shop):
    shop.accept(changes={"version": "1"})
    shop.run(wrong, {"version": "2"})
    verdict = shop.check()
    assert "em: 1.0000 to 0.0000" in verdict.failures[0]
    assert "made last: http [version=2]" in str(verdict)
    shop.run(right, label="mended")
    assert shop.check().passed
    assert shop.check(update=True, systems="http", floor="em=0.9").passed
    assert [line["label"] for line in json.loads(shop.baseline.read_bytes())["expected"]] == ["mended"]


def test_a_row_that_the_baseline_left_out_on_purpose_stands_for_none_of_its_lines(shop):
    for _ in range(2):
        shop.run(right, label="ours")
        shop.run(wrong, label="theirs")
        verdict = shop.check() if shop.baseline.exists() else shop.check(update=True, systems="ours")
        assert (verdict.passed, "Not checked: theirs" in str(verdict)) == (True, True)


def test_yesterdays_seeds_of_a_service_do_not_stand_beside_todays(shop):
    shop.accept(seeds=3)
    shop.run(wrong)
    assert "missing (seed 1, 2)" in shop.check().failures[0]
    assert means(report(shop.out), "em")["http"] == 0


def test_each_seed_calls_a_service_again_also_when_its_answers_are_kept(shop):
    shop.run(right, {"version": "1", "request": "{id: id, messages: messages}"}, seeds=3)
    assert len(shop.service.requests) == 60


def test_other_headers_make_a_pinned_service_answer_again(shop, monkeypatch):
    for model, answer, em in (("old", right, 1), ("new", wrong, 0), ("old", wrong, 1)):
        monkeypatch.setenv("BENCH_HTTP_HEADERS", f"X-Model: {model}")
        assert means(shop.run(answer, {"version": "1"}), "em")["http [version=1]"] == em


def test_an_unanswered_dialogue_counts_as_wrong_and_is_never_gone(shop):
    shop.write(20, lambda n: {"filters": {}} if n == 7 else {})
    shop.accept(wrong_in({7}), floor="em[lang=de]=0.9")
    result = shop.run(wrong_in(range(1, 8), lambda _: (500, "")), {"max_unanswered": 0.4}, retries=0)
    assert means(result, "em")["http"] == pytest.approx(13 / 20)
    assert {"em", "f1", "fed", "em[lang=de] floor", "error-rate"} == shop.failed()
    assert "gone" not in str(shop.check())


@pytest.mark.parametrize(("retried", "failed"), [(range(1), set()), (range(9), {"error-rate"})])
def test_an_error_rate_far_above_the_baselines_fails_although_retries_answer(shop, retried, failed):
    shop.accept()
    seen = set()
    shop.run(wrong_in(retried, lambda r: right(r) if r["id"] in seen else seen.add(r["id"]) or (503, "busy")))
    assert shop.failed() == failed
    assert "error-rate: 0.0000 to" in str(shop.check())
    assert shop.check(budget="error-rate=0.5").passed


@pytest.mark.parametrize(("chats", "answer", "passes"), [(96, wrong, False), (23, wrong, False), (96, right, True)])
def test_new_dialogues_that_do_far_worse_fail(shop, chats, answer, passes):
    shop.accept()
    shop.write(chats)
    shop.run(wrong_in(range(20, chats), answer))
    assert shop.failed() == (set() if passes else {"em of new dialogues", "f1 of new dialogues"})


def test_relabelling_the_dialogues_that_broke_hides_nothing(shop):
    shop.accept()
    shop.write(20, lambda n: {"filters": {"price": 99}} if n < 6 else {})
    shop.run(right)
    assert "em of new dialogues" in shop.failed()


def test_a_pass_says_what_fell_and_what_would_have_failed(shop):
    shop.accept(tolerance=["em=0.1", "f1=0.1", "fed=0.1"])
    shop.run(wrong_in({3}))
    done = bench("check", shop.baseline, shop.out)
    assert done.returncode == 0
    assert "em: 1.0000 to 0.9500, within the tolerance of 0.1" in done.stdout
    assert "would fail on any drop beyond: em 0.1000" in done.stdout


def test_seeds_measure_the_noise_that_a_failure_with_one_seed_asks_about(shop):
    def flaky(day):
        return lambda r: (wrong if random.Random(f"{day} {r['id']} {r['seed']}").random() < 0.3 else right)(r)

    shop.accept()
    shop.run(flaky(0))
    assert "with more seeds" in str(shop.check())
    shop.accept(flaky(1), seeds=3)
    shop.run(flaky(2), seeds=3)
    (row,) = [row for row in shop.check().rows if row["what"] == "em"]
    spread = (2 * 0.3 * 0.7 / 60) ** 0.5
    assert (row["outcome"], row["allowed_drop"]) == ("passed", pytest.approx(2.75 * spread, rel=0.4))


@pytest.mark.parametrize(
    ("field", "rule"), [({"Must-Pass": "yes"}, None), ({"tier": "Gold"}, "tier=gold"), ({"vip": True}, "vip")]
)
def test_a_marked_dialogue_must_be_right_whatever_the_tolerance(shop, field, rule):
    shop.write(20, lambda n: field if n == 5 else {})
    shop.accept(tolerance=1, must_pass=rule)
    shop.run(wrong_in({4}))
    assert shop.check().passed
    shop.run(lambda request: wrong_in({5})(request) if request["seed"] else right(request), seeds=2)
    assert shop.check().failures == ["http · d · extract · standard · must-pass: wrong in 1 of 1 marked dialogue (c5)"]


@pytest.mark.parametrize(
    ("rule", "cause"), [("lang=fr", "no dialogue has"), ("lang", "neither true"), ("x", "Unknown")]
)
def test_a_mark_that_fits_no_dialogue_fails(shop, rule, cause):
    shop.accept()
    assert cause in shop.check(must_pass=rule).failures[0]


def test_an_update_keeps_the_choice_of_systems_and_metrics(shop):
    shop.accept(metrics="precision,recall")
    for version in (3, 2):
        stored = json.loads(shop.baseline.read_bytes()) | {"format_version": version}
        shop.baseline.write_text(json.dumps({k: v for k, v in stored.items() if version > 2 or k != "selection"}))
        shop.check(update=True)
        (line,) = json.loads(shop.baseline.read_bytes())["expected"]
        assert (line["system"], [*line["scores"]]) == ("http", ["precision", "recall"])


def test_an_update_that_breaks_a_rule_or_loses_a_line_leaves_the_baseline_alone(shop, tmp_path):
    shop.accept(floor="em=0.9")
    before = shop.baseline.read_bytes()
    shop.run(wrong)
    assert (shop.failed(update=True), shop.baseline.read_bytes()) == ({"em floor"}, before)

    old = shutil.copytree(FIXTURES / "format-2", tmp_path / "old")
    for path in old.glob("runs/*/converse/*/judgements.json"):
        path.unlink()
    with pytest.raises(InputError, match="has judged-overall"):
        check(old / "baseline.json", old / "runs", update=True)
    shutil.rmtree(old / "runs" / "demo-movies" / "converse")
    with pytest.raises(InputError, match="has no such run"):
        check(old / "baseline.json", old / "runs", update=True)


def test_junit_has_the_reason_as_text_and_is_valid_with_any_name(shop):
    shop.accept()
    root = ElementTree.fromstring(shop.check(floor="em[lang=d\x01e]=0.5").render("junit"))
    (failure,) = root.iter("failure")
    assert failure.text == failure.get("message") != ""


@pytest.fixture
def responses(tmp_path, out):
    """Scores a system's replies to 20 chats."""
    (tmp_path / "d").mkdir()
    turns = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "Hello"}]
    write_lines(tmp_path / "d" / "dialogues.jsonl", [{"id": f"c{n}", "messages": turns} for n in range(20)])

    def scored(name, reply):
        file = write_lines(tmp_path / "r.jsonl", [{"id": f"c{n}:1", "text": f"{reply(n)} {n}"} for n in range(20)])
        score(file, dataset=tmp_path / "d", task="respond", name=name, out=out)

    return scored


def test_replies_that_a_judge_will_not_rate_get_the_lowest_rating(responses, server, out, tmp_path):
    responses("m", lambda n: "RUDE" if n < 4 else "kind")
    server.model = lambda messages: "I will not rate this." if "RUDE" in messages[-1][1] else "5"
    result = judge(out, llm=server.llm(), systems="m")
    assert means(result, "judged-relevance") == {"m": pytest.approx((16 * 5 + 4 * 1) / 20)}
    assert not check(tmp_path / "b.json", out, update=True, systems="m", floor="judged-relevance=4.9").passed


def test_wins_are_blank_once_the_rival_has_other_responses(responses, server, out, tmp_path):
    responses("a", lambda n: "GOOD")
    responses("b", lambda n: "BAD")
    server.model = lambda messages: "A" if "GOOD" in messages[-1][1].partition("B went on")[0] else "B"
    judge(out, llm=server.llm(), systems="a", versus="b")
    assert means(report(out), "judged-relevance-wins")["a"] == 1
    assert check(tmp_path / "b.json", out, update=True, systems="a").passed
    responses("b", lambda n: "BEST")
    for options in ({}, {"by": "turn"}):
        assert "a" not in means(report(out, **options), "judged-relevance-wins")
    assert "b has other responses now" in check(tmp_path / "b.json", out).failures[0]


def test_a_mark_that_the_log_has_lost_fails_until_the_baseline_takes_that_in(shop):
    shop.write(20, lambda n: {"must_pass": n == 1})
    shop.accept()
    shop.write(20)
    shop.run(right)
    assert shop.failed() == {"must-pass"}
    assert shop.check(update=True).passed and shop.failed() == set()


def test_an_update_says_what_it_makes_worse(shop):
    shop.accept()
    shop.run(wrong_in({3}))
    assert "em 1.0000 to 0.9500" in str(shop.check(update=True))
    assert "worse" not in str(shop.check(update=True)).replace(str(shop.baseline), "")


def test_no_answer_scores_no_better_than_a_wrong_one(shop):
    shop.write(20, lambda n: {"filters": {}} if n == 1 else {})
    failing = shop.run(wrong_in({1, 2}, lambda request: (400, "no")), {"max_unanswered": 0.2})
    mistaken = shop.run(wrong_in({1, 2}, lambda request: {"filters": {"price": 999}}))
    for metric in ("em", "f1"):
        assert means(failing, metric)["http"] == means(mistaken, metric)["http"]
    assert means(failing, "fed")["http"] >= means(mistaken, "fed")["http"]
