"""`run` and `report`, called from Python."""

import json
import shutil

import pytest

from crsbench.bench import report, run
from crsbench.bench.config.run_config import configure
from crsbench.bench.run import job_runner
from crsbench.bench.run.run import execute
from crsbench.datasets import InputError
from crsbench.systems import Ranking, Usage
from crsbench.systems.models.trivial import Constant, Recent
from support import Watcher, means, only


def test_baselines_are_run_beside_and_stored_runs_report_the_same(out, tmp_path):
    result = run("recent", seeds=2, out=out)
    assert means(result, "recall@10").keys() == {"popularity", "recent"}
    assert {(row["seeds"], row["protocol"]) for row in result.rows} == {(2, "standard"), (2, "paper"), (2, "novel")}
    assert report(shutil.move(out, tmp_path / "moved")).rows == result.rows


def test_a_finished_run_is_reused_unless_fresh(out, monkeypatch):
    first = run("constant", out=out)
    monkeypatch.setattr(Constant, "predict", lambda self, queries: 1 / 0)
    assert run("constant", out=out).rows == first.rows
    assert "ZeroDivisionError" in run("constant", out=out, fresh=True).failures[0]


def test_a_stopped_run_resumes_at_a_whole_batch(out, tmp_path, monkeypatch):
    monkeypatch.setattr(job_runner, "BATCH", 20)
    with pytest.raises(KeyboardInterrupt):
        execute(configure(None, systems="recent", out=out), Watcher(stop=("recent: predicting", 3)))
    assert "unfinished" in report(out).failures[0]
    assert means(report(out), "recall@1").keys() == {"popularity"}

    stored = only(out, "recent*/predictions.jsonl")
    stored.write_bytes(stored.read_bytes()[:-30])
    watcher = Watcher()
    execute(configure(None, systems="recent", out=out), watcher)
    whole = Watcher()
    execute(configure(None, systems="recent", out=tmp_path / "whole"), whole)
    assert watcher.steps["recent: predicting"] == whole.steps["recent: predicting"][2:]
    assert stored.read_bytes() == only(tmp_path / "whole", "recent*/predictions.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (lambda items: Ranking(items[0]), "one text, not a list"),
        (lambda items: Ranking(items, usage=Usage(calls=-1)), "calls=-1, which is no amount"),
        (lambda items: Ranking(items[:1] + items), "repeats an item"),
        (lambda items: Ranking(["x", *items]), "'x' is not in the catalogue"),
        (lambda items: Ranking(items, [float("nan")]), "NaN"),
        (lambda items: items, "not a Ranking"),
    ],
)
def test_one_failed_run_does_not_stop_the_others(out, monkeypatch, broken, cause):
    with monkeypatch.context() as patch:
        patch.setattr(Recent, "predict", lambda self, queries: [broken(self.ranked) for _ in queries])
        result = run("recent,constant", out=out)
    assert {row["label"] for row in result.rows} == {"popularity", "constant"}
    assert cause in result.failures[0]
    assert cause in str(report(out))
    assert run("recent,constant", out=out).failures == []


def test_a_sweep_varies_only_the_systems_that_have_the_setting(out):
    result = run("constant,popularity", sweep={"text": ["Enjoy <movie>!", "No."]}, out=out)
    scores = means(result, "rouge-l")
    assert scores["constant [text=Enjoy <movie>!]"] > scores["constant [text=No.]"] == 0
    assert len(list(out.glob("*/*/popularity*"))) == 1


def test_unlike_examples_get_tables_of_their_own(out):
    for options in ({}, {"split": "valid"}, {"limit": 5}):
        run("constant", out=out, **options)
    rows = [row for split in ("test", "valid") for row in report(out, protocol="standard", split=split).rows]
    assert len({row["signature"] for row in rows}) == len({row["n"] for row in rows}) == 3
    assert str(report(out)).count("signature:") == 2  # the validation run is in no test table


def test_runs_of_another_system_version_are_left_out(out, monkeypatch):
    run("constant", out=out)
    monkeypatch.setattr(Constant, "version", 2)
    run("constant", out=out, seeds=2)
    rows = [row for row in report(out, protocol="paper").rows if row["metric"] == "bleu-2"]
    assert [row["seeds"] for row in rows] == [2]
    assert "other versions of its code, prompts, models or data, are left out" in str(report(out))


def test_a_config_file_as_people_save_it_and_flags_over_it(out, tmp_path):
    config = tmp_path / "study.toml"
    config.write_bytes(
        b'\xef\xbb\xbfSystems = "Constant"\r\nseeds = "3"\r\nsplit = "Valid"\r\n[set.constant]\r\ntext = "Hi"'
    )
    row = run(config=config, seeds=2, out=out).rows[0]
    assert (row["label"], row["seeds"], row["split"]) == ("constant [text=Hi]", 2, "valid")


def test_damaged_predictions_give_no_score(out):
    run("constant", out=out)
    stored = only(out, "*/predictions.jsonl")
    stored.write_text("".join(stored.read_text().splitlines(keepends=True)[1:]))
    with pytest.raises(InputError, match="damaged"):
        report(out)


def test_a_newer_format_is_refused(out):
    run("constant", out=out)
    only(out, "*/run.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="format version 99"):
        report(out)


def test_a_file_that_is_not_the_pinned_one_is_in_record_and_reports(real, data_dir, out, tmp_path):
    real("inspired")
    shutil.copytree(data_dir / "inspired", tmp_path / "inspired", copy_function=shutil.copyfile)
    run("popularity", datasets="inspired", out=out, data_dir=tmp_path)
    train = tmp_path / "inspired" / "train_data_dbpedia.jsonl"
    train.write_bytes(train.read_bytes().partition(b"\n")[2])
    note = "train_data_dbpedia.jsonl differs from the pinned file"
    assert note in run("popularity", datasets="inspired", out=out, data_dir=tmp_path).rows[0]["notes"][0]
    assert sum(note in str(json.loads(path.read_text())["data_notes"]) for path in out.rglob("run.json")) == 2
    assert note in str(report(out))
    assert "not all trained on the same data" in str(report(out, all_versions=True))


def test_a_learned_system_beats_popularity_on_the_demos_novel_items(out):
    brief = {"layers": 1, "context_tokens": 12, "training": {"epochs": 1, "lr": 3e-3}}
    result = run("dcrs", tasks="recommend", set={"retriever.layers": 1, "recommender": brief}, out=out)
    scores = {label.split()[0]: mean for label, mean in means(result, "recall@10", "novel").items()}
    assert scores["dcrs"] > 2 * scores["popularity"]


def test_smoke_on_redial(real, out):
    real("redial")
    result = run("dcrs,unicrs", datasets="redial", preset="smoke", limit=10, out=out)
    assert result.failures == []
    assert means(result, "recall@1").keys() & means(result, "bleu-2").keys() == {"dcrs", "unicrs"}
