import json
import random
import shutil
from xml.etree import ElementTree

import pytest

from crsbench.bench import check, report, run
from crsbench.datasets import InputError
from crsbench.systems import Response
from crsbench.systems.models.trivial import Constant
from support import altered, bench, invent, lines, means, only


@pytest.fixture
def baseline(study, tmp_path):
    assert check(tmp_path / "baseline.json", study, update=True).passed
    return tmp_path / "baseline.json"


def with_strong(out, share, seeds=3, **fields):
    for path in list(out.rglob("run.json")):
        if json.loads(path.read_text())["system"] == "strong":
            shutil.rmtree(path.parent)
    invent(out, "strong", share, seeds, **fields)
    return out


def failed(verdict):
    return {(row["run"].split(" · ")[0], row["what"]) for row in verdict.rows if row["outcome"] == "failed"}


def test_a_rerun_passes_and_a_planted_drop_of_a_tenth_on_redial_fails(real, out, tmp_path):
    real("redial")
    baseline = tmp_path / "baseline.json"
    run("popularity", datasets="redial", out=out)
    check(baseline, out, update=True, systems="popularity")
    assert baseline.stat().st_size < 100_000
    run("popularity", datasets="redial", out=tmp_path / "again")
    assert check(baseline, tmp_path / "again").passed

    source = only(out, "popularity*")
    top = lines(source / "predictions.jsonl")[0]["items"][:10]
    hits = [
        (e["id"], t)
        for e in lines(source / "labels.jsonl")
        for t in e["targets"]
        if t in top and e["speaker"] == "recommender"
    ]
    lost = set(random.Random(0).sample(hits, round(len(hits) / 10)))

    def demote(label, prediction):
        prediction["items"][:20] = sorted(prediction["items"][:20], key=lambda item: (label["id"], item) in lost)

    worse = altered(source, tmp_path / "worse", demote)
    assert means(report(worse), "recall@10")["popularity"] == pytest.approx(0.9 * 0.0578, rel=0.01)
    assert ("popularity", "recall@10") in failed(check(baseline, worse))


def test_a_drop_fails_only_when_beyond_the_tolerance(baseline, runs):
    assert check(baseline, with_strong(runs, 0.9), tolerance=["distinct-2=1", "distinct-3=1", "distinct-4=1"]).passed
    assert {("strong", "recall@10"), ("strong", "bleu-2")} <= failed(check(baseline, with_strong(runs, 0.3)))
    assert check(baseline, runs, tolerance="strong:*=90%").passed
    assert ("strong", "recall@10") not in failed(check(baseline, runs, tolerance={"R@10": 0.6}))


def test_one_lost_hit_of_a_deterministic_system_fails_unless_it_is_tolerated(study, tmp_path):
    check(tmp_path / "b.json", only(study, "popularity*"), update=True)
    lost = []

    def lose_one(label, prediction):
        if not lost and label["speaker"] == "recommender" and prediction["items"][0] in label["targets"]:
            lost.append(prediction["items"].reverse())

    verdict = check(tmp_path / "b.json", altered(only(study, "popularity*"), tmp_path / "new", lose_one))
    assert ("popularity", "recall@1") in failed(verdict)
    assert check(tmp_path / "b.json", tmp_path / "new", tolerance=0.02).passed


def test_a_run_with_other_settings_is_checked_in_the_old_ones_place(baseline, runs):
    assert ("strong", "recall@1") in failed(check(baseline, with_strong(runs, 0.1, label="strong [k=1]")))


def test_the_run_last_asked_for_counts(out, tmp_path, monkeypatch):
    run("constant", out=out)
    check(tmp_path / "b.json", out, update=True)
    with monkeypatch.context() as patch:
        patch.setattr(Constant, "version", 2)
        patch.setattr(Constant, "predict", lambda self, queries: [Response("")] * len(queries))
        run("constant", out=out)
        assert ("constant", "rouge-l") in failed(check(tmp_path / "b.json", out))
    run("constant", out=out)
    assert check(tmp_path / "b.json", out).passed


def test_a_missing_incomplete_or_unlike_run_fails(baseline, runs, tmp_path):
    assert "missing (seed 2)" in check(baseline, with_strong(runs, 0.7, seeds=2)).failures[0]
    assert "unfinished" in check(baseline, with_strong(runs, 0.7, status="running")).failures[0]
    assert not check(baseline, tmp_path / "nowhere").passed
    run("recent", limit=5, out=tmp_path / "few")
    assert "limit:none against limit:5" in str(check(baseline, tmp_path / "few"))
    with pytest.raises(InputError, match="needs complete runs"):
        check(baseline, runs, update=True)


def test_floors_are_stored_and_survive_an_update(baseline, study):
    assert check(baseline, study, update=True, floor="strong:recall@10=0.5").passed
    check(baseline, study, update=True)
    assert json.loads(baseline.read_bytes())["rules"]["floor"] == {"strong:recall@10": "0.5"}
    assert failed(check(baseline, study, floor="strong:recall@10=0.99")) == {("strong", "recall@10 floor")}


def test_fed_is_worse_when_higher_and_tokens_have_budgets(server, tmp_path):
    options = {"llm": server.llm(), "limit": 12, "fresh": True}
    run("nl2api", out=tmp_path / "old", **options)
    check(tmp_path / "b.json", tmp_path / "old", update=True, floor="nl2api:fed=0.5")
    server.model = lambda messages: "{}"
    run("nl2api", out=tmp_path / "new", **options)
    assert {what for _, what in failed(check(tmp_path / "b.json", tmp_path / "new", budget="tokens-in=99"))} == {
        "em",
        "f1",
        "fed",
        "fed floor",
        "tokens-in budget",
    }


def test_a_relative_budget_needs_like_hardware_and_an_absolute_one_holds_on_any(out, tmp_path):
    def profiled(p95, cpu):
        about = {"hardware": {"cpu": cpu}, "requests": 9, "metrics": {"p95": p95}, "throughput": {}, "shares": {}}
        (only(out, "constant*") / "profile.json").write_text(json.dumps({"format_version": 1, "tokens": {}, **about}))

    def outcome(**rules):
        return check(tmp_path / "b.json", out, **rules).rows[-1]["outcome"]

    run("constant", out=out)
    profiled(10, "one")
    assert outcome(update=True, budget="p95=20%") == "passed"
    profiled(13, "one")
    assert (outcome(), outcome(budget="p95=14"), outcome(budget="p95=12")) == ("failed", "passed", "failed")
    profiled(9, "another")
    assert (outcome(), outcome(budget="p95=14"), outcome(budget="p95=8")) == ("failed", "passed", "failed")
    (only(out, "constant*") / "profile.json").unlink()
    assert outcome() == "failed"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"floor": "strnog:recall@10=0.1"}, "fits nothing"),
        ({"floor": "0.1"}, "needs a metric"),
        ({"budget": "p95=5"}, "bench profile"),
        ({"budget": "recall@1=5"}, "takes a floor"),
        ({"tolerance": "a little"}, "no amount"),
        ({"tolerance": "nan"}, "no amount"),
    ],
)
def test_a_rule_that_could_never_fail_is_refused(baseline, study, rules, message):
    with pytest.raises(InputError, match=message):
        check(baseline, study, **rules)


def test_the_baseline_is_versioned_repeatable_and_holds_no_dialogue(baseline, study, demo):
    text = baseline.read_text()
    check(baseline, study, update=True)
    assert baseline.read_text() == text
    assert not any(turn.text in text for dialogue in demo.splits["test"] for turn in dialogue.turns)
    baseline.write_text(text.replace('"format_version": 3', '"format_version": 4'))
    with pytest.raises(InputError, match="format version 4"):
        check(baseline, study, update=True)


def test_the_command_exits_1_and_writes_junit_and_a_summary(baseline, runs, tmp_path):
    assert bench("check", baseline, runs).returncode == 0
    done = bench(
        "check", baseline, with_strong(runs, 0.2), "--junit", tmp_path / "j.xml", "--summary", tmp_path / "s.md"
    )
    root = ElementTree.parse(tmp_path / "j.xml").getroot()
    assert done.returncode == 1
    assert len(root.findall(".//failure")) == int(root.get("failures")) == done.stdout.count("FAILED") > 0
    assert (tmp_path / "s.md").read_text(encoding="utf-8").startswith("## The check failed")
