"""What an earlier release wrote opens with the same scores."""

import csv
import json
import shutil

import pytest

from crsbench.bench import check, compare, export_sheet, read_ratings, report, run
from crsbench.metrics.costs import PROFILE
from support import FIXTURES, lines


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FIXTURES / "format-1", tmp_path / "old")


@pytest.fixture
def second(tmp_path):
    return shutil.copytree(FIXTURES / "format-2", tmp_path / "second")


@pytest.mark.parametrize("version", [1, 2])
def test_runs_judgements_and_a_profile_give_the_same_scores_intervals_and_tests(version, tmp_path):
    def key(row):
        return tuple(row.get(field) or "" for field in ("label", "dataset", "task", "simulator", "protocol", "metric"))

    old = shutil.copytree(FIXTURES / f"format-{version}", tmp_path / "old")
    with (old / "scores.csv").open(encoding="utf-8") as file:
        expected = {key(row): row for row in csv.DictReader(file)}
    found = {key(row): row for row in report(old / "runs").rows}
    assert {name for name in found if "context-gain" not in name} == expected.keys()
    for name, row in expected.items():
        fields = {"seeds", "n", "mean", "low", "high", "p"}
        if row["metric"] in {metric.name for metric in PROFILE}:
            fields.remove("n")  # it is now the number of requests
        if row["dataset"] == "washer-shop":
            fields.remove("p")  # its `mentions` had nothing to learn from, and is no longer tested against
        for field in fields:
            assert found[name][field] == (pytest.approx(float(row[field])) if row[field] else None), (name, field)


def test_the_other_commands_open_the_runs(old, tmp_path):
    shown = lines(next(old.glob("runs/*/respond/dcrs*/demonstrations.jsonl")))[0]
    assert shown["id"] in report(old / "runs", tasks="respond").render("html")
    assert compare("dcrs", "outside", folder=old / "runs").rows
    export_sheet(tmp_path / "sheet.csv", tmp_path / "key.json", folder=old / "runs", dialogues=2)
    assert (
        json.loads((tmp_path / "key.json").read_bytes())["rows"] == json.loads((old / "key.json").read_bytes())["rows"]
    )


def test_the_baseline_passes_its_runs_and_keeps_its_rules(old):
    verdict = check(old / "baseline.json", old / "runs")
    assert (verdict.passed, len(verdict.rows)) == (True, 89)
    assert len(check(old / "baseline.json", old / "runs", update=True).rows) == 92  # with context-gain


def test_a_finished_run_is_not_made_again(old):
    before = {path: json.loads(path.read_bytes())["started"] for path in (old / "runs").rglob("run.json")}
    assert run("recent,constant", limit=6, out=old / "runs").failures == []
    assert {path: json.loads(path.read_bytes())["started"] for path in (old / "runs").rglob("run.json")} == before
    assert check(old / "baseline.json", old / "runs").passed


def test_the_rating_key_gives_the_same_ratings(old):
    rows = read_ratings(old / "key.json", [old / "rater-1.csv", old / "rater-2.csv"]).rows
    assert rows == [pytest.approx(row) for row in json.loads((old / "ratings.json").read_bytes())]


def test_a_format_2_baseline_passes_its_runs_and_keeps_its_rules(second):
    for update in (False, True):
        verdict = check(second / "baseline.json", second / "runs", update=update)
        checked = {row["what"] for row in verdict.rows}
        assert verdict.passed
        assert {"em[lang=en] floor", "p95 budget", "judged-relevance-wins", "judged-overall", "success@10"} <= checked


def test_format_2_runs_keep_their_fields_and_talks(second):
    rows = report(second / "runs", datasets="washer-shop", systems="http", metrics="em", by="lang").rows
    assert {row["slice"]: row["mean"] for row in rows} == {"de": 0, "en": 1}
    assert "None of those, thanks." in report(second / "runs", tasks="converse").render("html")
